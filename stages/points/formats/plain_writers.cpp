// PLY, PCD and CSV.
#include <fmt/format.h>
#include <fmt/ostream.h>
#include <strings.h>

#include <algorithm>
#include <optional>

#include "points/camera.hpp"
#include "points/formats/writers.hpp"
#include "points/recode.hpp"

namespace headrace::points {
namespace {

struct RawWriter final : PointWriter {
  explicit RawWriter(std::ostream& its_out) : out(its_out) {}
  void write(std::span<const std::byte> records) override {
    out.write(reinterpret_cast<const char*>(records.data()), std::ssize(records));
  }
  std::ostream& out;
};

struct RecodingWriter final : PointWriter {
  RecodingWriter(const PointLayout& from, const PointLayout& to, Writer its_next)
      : recode(from, to),
        from_stride(from.stride),
        to_stride(to.stride),
        next(std::move(its_next)) {}

  void write(std::span<const std::byte> records) override {
    const std::size_t count = records.size() / from_stride;
    recoded.resize(count * to_stride);
    recode(records.data(), recoded.data(), count);
    next->write(recoded);
  }
  void finish() override { next->finish(); }

  Recoder recode;
  std::size_t from_stride;
  std::size_t to_stride;
  Writer next;
  std::vector<std::byte> recoded;
};

std::string one_word(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char letter) { return letter <= ' '; }, '_');
  return name;
}

/// One for each field, different in any case, since other readers ignore case.
std::vector<std::string> stored_names(const PointLayout& layout) {
  std::vector<std::string> names;
  for (const Field& field : layout.fields) {
    std::string name = field.name;
    const auto clashes = [&](const std::string& other) {
      return strcasecmp(one_word(other).c_str(), one_word(name).c_str()) == 0;
    };
    while (std::ranges::any_of(names, clashes)) name += "_extra";
    names.push_back(name);
  }
  return names;
}

/// Quoted where need be, and kept from being a formula in a spreadsheet.
std::string csv_name(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char letter) { return letter < ' ' || letter == '"'; }, '_');
  if (name.find_first_of("=+-@") == 0) name.insert(0, 1, '\'');
  return name.find(',') != std::string::npos ? fmt::format("\"{}\"", name) : name;
}

/// The decimals of a grid such as 0.01 from 500000.0, or nothing for one that has no end.
std::optional<int> grid_decimals(const Slot& slot) {
  Spread spread;
  for (const double value : {slot.scale, slot.add}) spread.include(value, false);
  return spread.decimals <= 9 && !slot.is_real() ? std::optional(spread.decimals) : std::nullopt;
}

class CsvWriter final : public PointWriter {
 public:
  CsvWriter(std::ostream& out, const PointLayout& layout) : out_(out), stride_(layout.stride) {
    std::vector<std::string> names = stored_names(layout);
    if (layout.units == "degree") std::tie(names[0], names[1]) = std::pair("longitude", "latitude");
    for (const Field& field : layout.fields) {
      out << (columns_.empty() ? "" : ",") << csv_name(names[columns_.size()]);
      columns_.emplace_back(field.slot, grid_decimals(field.slot));
    }
    out << '\n';
  }

  void write(std::span<const std::byte> records) override {
    fmt::memory_buffer text;
    for (std::size_t at = 0; at < records.size(); at += stride_) {
      for (const auto& [slot, decimals] : columns_) append(text, slot, decimals, &records[at]);
      text[text.size() - 1] = '\n';
    }
    out_.write(text.data(), static_cast<std::streamsize>(text.size()));
  }

 private:
  static void append(fmt::memory_buffer& text, const Slot& slot, std::optional<int> decimals,
                     const std::byte* record) {
    const fmt::appender end(text);
    if (slot.is_scaled() && decimals) {
      fmt::format_to(end, "{:.{}f},", slot.read(record), *decimals);
    } else if (slot.is_scaled() || slot.bits != 0) {
      fmt::format_to(end, "{},", slot.read(record));
    } else {
      visit(slot.scalar, [&](auto zero) {
        fmt::format_to(end, "{},", load_unaligned<decltype(zero)>(record + slot.offset));
      });
    }
  }

  std::ostream& out_;
  std::size_t stride_;
  std::vector<std::pair<Slot, std::optional<int>>> columns_;
};

std::vector<std::string> surroundings_of(const PointLayout& layout, std::size_t keeps_stations,
                                         bool keeps_degrees = false) {
  std::vector<std::string> lost;
  if (!layout.coordinate_system.empty()) lost.emplace_back("the coordinate system");
  if (layout.coordinate_system.empty() && layout.units == "degree" && !keeps_degrees) {
    lost.emplace_back("that x and y are degrees");
  }
  if (layout.stations.size() > keeps_stations) lost.emplace_back("the stations' poses");
  return lost;
}

Scalar scalar_for(const PointLayout& layout, const Survey& survey, std::size_t index) {
  const Field& field = layout.fields[index];
  if (index >= 3) return fitting_scalar(field, survey.fields[index]);
  return plain_scalar(field.slot) == Scalar::float32 ? Scalar::float32 : Scalar::float64;
}

/// Position, and then the quaternion w, x, y, z.
std::string viewpoint_of(const PointLayout& layout) {
  const Pose pose = layout.stations.size() == 1 ? layout.stations[0] : Pose();
  const auto [cy, sy] = cosine_and_sine(pose.rotation[0] / 2);
  const auto [cp, sp] = cosine_and_sine(pose.rotation[1] / 2);
  const auto [cr, sr] = cosine_and_sine(pose.rotation[2] / 2);
  return fmt::format("{} {} {} {} {}", fmt::join(pose.eye, " "), cr * cp * cy + sr * sp * sy,
                     sr * cp * cy - cr * sp * sy, cr * sp * cy + sr * cp * sy,
                     cr * cp * sy - sr * sp * cy);
}

}  // namespace

Writer recoding(const PointLayout& from, const PointLayout& to, Writer next) {
  return std::make_unique<RecodingWriter>(from, to, std::move(next));
}

Scalar fitting_scalar(const Field& field, const Spread& spread) {
  if (!field.untyped) return plain_scalar(field.slot);
  if (spread.is_whole_within(0, UINT8_MAX)) return Scalar::uint8;
  if (spread.is_whole_within(0, UINT16_MAX)) return Scalar::uint16;
  return spread.is_whole_within(INT32_MIN, INT32_MAX) ? Scalar::int32 : Scalar::float64;
}

void warn_of_loss(Context& context, const std::string& format,
                  const std::vector<std::string>& lost) {
  if (!lost.empty()) {
    context.warn("not_kept", fmt::format("{} cannot hold {}", format, fmt::join(lost, ", or ")), 1);
  }
}

Writer write_csv(Context& context, std::ostream& out, const PointLayout& layout) {
  warn_of_loss(context, "CSV", surroundings_of(layout, 0, true));
  return std::make_unique<CsvWriter>(out, layout);
}

Writer write_ply(Context& context, std::ostream& out, const PointLayout& layout,
                 const Survey& survey) {
  constexpr std::array type_names = {"uchar", "char", "ushort", "short", "uint",
                                     "int",   "",     "",       "float", "double"};
  std::vector<std::string> lost = surroundings_of(layout, 0);
  out << "ply\nformat binary_little_endian 1.0\n";
  std::string system = layout.coordinate_system;
  std::ranges::replace_if(
      system, [](unsigned char letter) { return letter < ' '; }, ' ');
  if (!system.empty()) {
    out << "comment crs " << system << '\n';
    lost.front() += " except as a comment";
  }
  const std::vector<std::string> names = stored_names(layout);
  out << "element vertex " << survey.count << '\n';
  PointLayout stored;
  for (std::size_t i = 0; i < layout.fields.size(); ++i) {
    const std::string& name = layout.fields[i].name;
    Scalar scalar = scalar_for(layout, survey, i);
    if (scalar == Scalar::uint64 || scalar == Scalar::int64) {
      scalar = Scalar::float64;
      if (max(-survey.fields[i].low, survey.fields[i].high) >= 0x1p53) {
        lost.push_back("the last digits of " + name);
      }
    }
    stored.add(name, scalar);
    fmt::print(out, "property {} {}\n", type_names[static_cast<std::size_t>(scalar)],
               one_word(names[i]));
  }
  out << "end_header\n";
  warn_of_loss(context, "PLY", lost);
  return recoding(layout, stored, std::make_unique<RawWriter>(out));
}

Writer write_pcd(Context& context, std::ostream& out, const PointLayout& layout,
                 const Survey& survey) {
  const auto is_byte = [&](const char* name) {
    const Field* field = layout.find(name);
    return field != nullptr &&
           survey.fields[field - layout.fields.data()].is_whole_within(0, UINT8_MAX) &&
           (field->untyped || !field->slot.is_real());
  };
  const bool packs_colour = is_byte("red") && is_byte("green") && is_byte("blue");
  PointLayout stored;
  const std::vector<std::string> names = stored_names(layout);
  std::array<std::string, 4> lines = {"FIELDS", "SIZE", "TYPE", "COUNT"};
  const auto declare = [&](const std::string& name, Scalar scalar) {
    const char type = visit(scalar, [](auto zero) {
      return std::is_integral_v<decltype(zero)> ? (std::is_signed_v<decltype(zero)> ? 'I' : 'U')
                                                : 'F';
    });
    lines[0] += " " + one_word(name);
    lines[1] += fmt::format(" {}", size_of(scalar));
    lines[2] += fmt::format(" {}", type);
    lines[3] += " 1";
  };
  for (std::size_t i = 0; i < layout.fields.size(); ++i) {
    const std::string& name = layout.fields[i].name;
    if (!packs_colour || !is_colour(name)) {
      declare(names[i], stored.add(name, scalar_for(layout, survey, i)).slot.scalar);
    } else if (name == "red") {
      for (const char* channel : {"blue", "green", "red", ""}) stored.add(channel, Scalar::uint8);
      declare("rgb", Scalar::float32);
    }
  }
  fmt::print(out,
             "# .PCD v0.7 - Point Cloud Data file format\nVERSION 0.7\n{0}\nWIDTH {1}\nHEIGHT "
             "1\nVIEWPOINT {2}\nPOINTS {1}\nDATA binary\n",
             fmt::join(lines, "\n"), survey.count, viewpoint_of(layout));
  warn_of_loss(context, "PCD", surroundings_of(layout, 1));
  return recoding(layout, stored, std::make_unique<RawWriter>(out));
}

}  // namespace headrace::points
