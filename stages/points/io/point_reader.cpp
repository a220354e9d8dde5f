// What all point readers share, whichever plugin they are in.
#include <fmt/format.h>
#include <oneapi/tbb/combinable.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <headrace/point_reader.hpp>
#include <map>
#include <numbers>
#include <set>

namespace headrace {
namespace {

/// Lower-case letters and digits, up to a unit in brackets.
std::string essence(std::string_view name) {
  std::string kept;
  for (const unsigned char letter : name.substr(0, name.find_first_of("(["))) {
    if (std::isalnum(letter) != 0 || letter >= 0x80) {
      kept += static_cast<char>(std::tolower(letter));
    }
  }
  return kept.starts_with("scalar") ? kept.substr(6) : kept;  // CloudCompare's prefix.
}

/// From the essence of each spelling to the usual name.
std::map<std::string, std::string> usual_names() {
  const std::map<std::string, std::vector<std::string>> other_spellings = {
      {"x", {"easting", "east", "e", "lon", "longitude"}},
      {"y", {"northing", "north", "n", "lat", "latitude"}},
      {"z", {"elevation", "elev", "height", "h", "altitude", "alt"}},
      {"red", {"r", "diffusered"}},
      {"green", {"g", "diffusegreen"}},
      {"blue", {"b", "diffuseblue"}},
      {"intensity", {"i"}},
      {"classification", {"class"}}};
  std::map<std::string, std::string> names;
  for (const auto& [name, spellings] : other_spellings) {
    names[name] = name;
    for (const std::string& spelling : spellings) names[spelling] = name;
  }
  for (const char* name :
       {"nir", "gps_time", "return_number", "number_of_returns", "scan_direction_flag",
        "edge_of_flight_line", "user_data", "point_source_id", "scan_angle", "yaw", "pitch", "roll",
        "dx", "dy", "dz"}) {
    names[essence(name)] = name;
  }
  return names;
}

struct Extent {
  void add(const PointLayout& layout, std::byte* records, std::size_t size) {
    const std::size_t kept = keep_finite(layout, records, size);
    const auto slots = layout.position();
    for (std::size_t i = 0; i < kept; ++i) include(position_of(slots, records + i * layout.stride));
    count += kept;
    skipped += size - kept;
  }
  void include(const Vector& point) {
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = min(low[axis], point[axis]);
      high[axis] = max(high[axis], point[axis]);
    }
  }

  std::size_t count = 0;
  std::size_t skipped = 0;
  Vector low{HUGE_VAL, HUGE_VAL, HUGE_VAL};
  Vector high{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
};

}  // namespace

void PointReader::look_at(std::size_t piece,
                          const std::function<void(std::byte*, std::size_t)>& look) const {
  struct Sink : PointSink {
    std::byte* room(std::size_t records) override {
      bytes.resize(max(bytes.size(), records * stride));
      return bytes.data();
    }
    void commit(std::size_t records) override { look(bytes.data(), records); }

    std::size_t stride = 0;
    std::function<void(std::byte*, std::size_t)> look;
    std::vector<std::byte> bytes;
  } sink;
  sink.stride = layout.stride;
  sink.look = look;
  read(piece, sink);
}

void PointReader::settle_count(std::uint64_t promised, std::uint64_t held, bool salvage) {
  require_short_record(layout.stride);
  layout.most_points = min(promised, held);
  if (promised <= held) return;
  damage = fmt::format("the header promises {} points and the file holds {}",
                       fmt::group_digits(promised), fmt::group_digits(held));
  if (!salvage) throw Error(damage + "; --set salvage=true reads those");
}

void PointReader::settle_names() {
  require_short_record(layout.stride);
  if (give_usual_names(layout)) return;
  for (const char* axis : {"x", "y", "z"}) {
    if (layout.find(axis) == nullptr) {
      throw Error(fmt::format("the points have no {} coordinate", axis));
    }
  }
}

bool give_usual_names(PointLayout& layout) {
  static const auto usual = usual_names();
  std::set<std::string> taken;
  std::vector<bool> named(layout.fields.size());
  // A field that is called z gets that name before one that is called Z, and that before height.
  for (const int laxness : {0, 1, 2}) {
    for (std::size_t i = 0; i < named.size(); ++i) {
      std::string& name = layout.fields[i].name;
      const auto found = usual.find(essence(name));
      if (named[i] || found == usual.end() || (laxness == 0 && name != found->second) ||
          (laxness == 1 && essence(found->second) != found->first)) {
        continue;
      }
      if (!taken.insert(found->second).second) continue;
      if (found->first.starts_with("lon")) layout.units = "degree";
      name = found->second;
      named[i] = true;
    }
  }
  for (std::size_t i = 0; i < named.size(); ++i) {
    std::string& name = layout.fields[i].name;
    while (!named[i] && (name.empty() || !taken.insert(name).second)) {
      name += fmt::format("_{}", i + 1);
    }
  }
  for (const char* axis : {"z", "y", "x"}) {
    const auto found = std::ranges::find(layout.fields, axis, &Field::name);
    if (found == layout.fields.end()) return false;
    std::rotate(layout.fields.begin(), found, found + 1);
  }
  return true;
}

std::size_t keep_finite(const PointLayout& layout, std::byte* records, std::size_t count) {
  const auto slots = layout.position();
  if (std::ranges::none_of(slots, &Slot::is_real)) return count;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const Vector point = position_of(slots, records + i * layout.stride);
    if (!std::isfinite(point[0]) || !std::isfinite(point[1]) || !std::isfinite(point[2])) continue;
    if (kept != i) {
      std::memcpy(records + kept * layout.stride, records + i * layout.stride, layout.stride);
    }
    ++kept;
  }
  return kept;
}

Facts describe_points(const PointReader& reader) {
  const PointLayout& layout = reader.layout;
  Extent all;
  tbb::combinable<Extent> parts;
  tbb::parallel_for(std::size_t{0}, reader.pieces(), [&](std::size_t piece) {
    reader.look_at(piece, [&](std::byte* records, std::size_t count) {
      parts.local().add(layout, records, count);
    });
  });
  parts.combine_each([&](const Extent& part) {
    if (part.count > 0) {
      all.include(part.low);
      all.include(part.high);
    }
    all.count += part.count;
    all.skipped += part.skipped;
  });
  const auto corner = [&](const Vector& point) {
    return std::vector(point.begin(), all.count > 0 ? point.end() : point.begin());
  };
  std::vector<std::string> attributes;
  for (const Field& field : std::span(layout.fields).subspan(3)) attributes.push_back(field.name);
  return {{"count", static_cast<std::int64_t>(all.count)},
          {"skipped", static_cast<std::int64_t>(all.skipped)},
          {"min", corner(all.low)},
          {"max", corner(all.high)},
          {"units", layout.units},
          {"attributes", attributes},
          {"stations", std::ssize(layout.stations)},
          {"coordinate_system", layout.coordinate_system}};
}

std::string units_of_wkt(std::string_view wkt) {
  const std::size_t projected = min(wkt.find("PROJCS["), wkt.find("PROJCRS["));
  const bool geographic =
      wkt.find("GEOGCS[") != std::string::npos || wkt.find("GEOGCRS[") != std::string::npos;
  if (projected == std::string::npos && geographic) return "degree";
  // The horizontal unit is the last one before any vertical system.
  const std::size_t vertical =
      min(wkt.find("VERT_CS["), min(wkt.find("VERTCS["), wkt.find("VERTCRS[")));
  const std::size_t unit = wkt.substr(0, vertical).rfind("UNIT[");
  if (unit == std::string::npos) return "unknown";
  const std::string name = essence(wkt.substr(unit + 5, wkt.find(',', unit) - unit - 5));
  if (name.starts_with("met") || name == "m") return "metre";
  if (name.find("foot") == std::string::npos && name.find("feet") == std::string::npos) {
    return "unknown";
  }
  return name.find("us") != std::string::npos ? "us-survey-foot" : "foot";
}

std::array<Vector, 3> axes_of_quaternion(double w, double x, double y, double z) {
  const double norm = w * w + x * x + y * y + z * z;
  const double s = norm > 0 ? 2 / norm : 0;
  return {{{1 - s * (y * y + z * z), s * (x * y + w * z), s * (x * z - w * y)},
           {s * (x * y - w * z), 1 - s * (x * x + z * z), s * (y * z + w * x)},
           {s * (x * z + w * y), s * (y * z - w * x), 1 - s * (x * x + y * y)}}};
}

Vector angles_of(const Vector& x_axis, const Vector& y_axis, const Vector& z_axis) {
  constexpr double degrees = 180 / std::numbers::pi;
  return {degrees * std::atan2(x_axis[1], x_axis[0]),
          degrees * std::atan2(-x_axis[2], std::hypot(x_axis[0], x_axis[1])),
          degrees * std::atan2(y_axis[2] / std::hypot(y_axis[0], y_axis[1], y_axis[2]),
                               z_axis[2] / std::hypot(z_axis[0], z_axis[1], z_axis[2]))};
}

}  // namespace headrace
