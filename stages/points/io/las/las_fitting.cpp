// Fits points of any layout into LAS 1.4: a grid for the coordinates, standard fields for what
// they can hold, and extra bytes for the rest.
#include <fmt/format.h>

#include <set>

#include "points/io/las/las_writer.hpp"
#include "points/io/recode.hpp"

namespace headrace::points::las {
namespace {

bool fits(const Slot& slot, const Spread& spread) {
  if (slot.is_real()) return true;
  if (slot.bits != 0) return spread.is_whole_within(0, (1U << slot.bits) - 1);
  // Only the scan angle is scaled, and LAS's own rule is to round to it.
  if (slot.is_scaled()) {
    return spread.decimals <= Spread::most_decimals && spread.low >= -180 && spread.high <= 180;
  }
  return visit(slot.scalar, [&](auto zero) {
    using Limits = std::numeric_limits<decltype(zero)>;
    return spread.is_whole_within(static_cast<double>(Limits::lowest()),
                                  static_cast<double>(Limits::max()));
  });
}

class Fitting {
 public:
  Fitting(const PointLayout& source, const Survey& survey)
      : from(source), source_(source), survey_(survey) {
    // GeoTIFF keys may only stand beside the older formats.
    const auto* origin = dynamic_cast<const Envelope*>(source.extras.get());
    const bool is_old = origin != nullptr && origin->format() < 6;
    const auto has = [&](const char* name) { return source.find(name) != nullptr ? 1 : 0; };
    const int format =
        is_old ? has("gps_time") + 2 * has("red") : (has("nir") != 0 ? 8 : 6 + has("red"));
    standard_ = standard_layout(format);
    std::string& header = envelope.header = std::string(newest_header_size, '\0');
    header.replace(0, 4, "LASF")
        .replace(at::minor_version - 1, 2, "\1\4")
        .replace(at::software, 8, "Headrace");
    put_number<std::uint16_t>(header, at::header_size, newest_header_size);
    put_number<std::uint8_t>(header, at::format, format);
    for (int axis = 0; axis < 3; ++axis) choose_grid(axis);
    for (std::size_t i = 3; i < source.fields.size(); ++i) place(i);
    if (standard_.stride + extra_size_ > most_record_bytes) {
      throw Error("a LAS point cannot hold so many attributes");
    }
    put_number<std::uint16_t>(header, at::stride, standard_.stride + extra_size_);
    if (!descriptions_.empty()) {
      envelope.records.push_back(Record::make("LASF_Spec", 4, descriptions_));
    }
    add_coordinate_system(origin);
    if (!source.stations.empty()) lost.emplace_back("the stations' poses");
    // A point with no return number is the first of one.
    for (const char* name : {"return_number", "number_of_returns"}) {
      if (has(name) == 0) from.fields.push_back({name, {Scalar::uint8, 0, 0, 0, 0, 1}});
    }
  }

  Envelope envelope;
  PointLayout from;  ///< The source's records, under the names and scales that LAS wants.
  std::vector<std::string> lost;

 private:
  /// The coarsest decimal grid that holds every coordinate, from millimetres down, or the finest
  /// that 32 bits allow.
  void choose_grid(int axis) {
    const Spread& spread = survey_.fields[axis];
    const double middle = survey_.count > 0 ? std::round(spread.low / 2 + spread.high / 2) : 0;
    const double reach = survey_.count > 0 ? max(spread.high - middle, middle - spread.low) : 0;
    int decimals = clamp(spread.decimals, 3, Spread::most_decimals);
    while (reach * std::pow(10.0, decimals) >= INT32_MAX) --decimals;
    const double scale = 1 / std::pow(10.0, decimals);
    if (decimals < spread.decimals) {
      lost.push_back(fmt::format("{} more finely than {}", source_.fields[axis].name, scale));
    }
    put_number(envelope.header, at::scale + 8 * axis, scale);
    put_number(envelope.header, at::offset + 8 * axis, middle);
  }

  void place(std::size_t index) {
    const Field& field = source_.fields[index];
    const Spread& spread = survey_.fields[index];
    const Field* home = standard_.find(field.name);
    const bool is_unit_colour = is_colour(field.name) && colours_are_fractions();
    if (home != nullptr && fits(home->slot, spread) && !is_unit_colour) {
      if (is_colour(field.name) && all_colours_are_bytes()) from.fields[index].slot.scale = 257;
      return;
    }
    std::string name = (home != nullptr ? "source_" + field.name : field.name).substr(0, 32);
    for (int number = 2;
         name.empty() || standard_.find(name) != nullptr || !names_.insert(name).second; ++number) {
      name = fmt::format("{:.28}_{}", field.name, number);
    }
    if (home == nullptr && name != field.name) lost.push_back("the whole name of " + field.name);
    from.fields[index].name = name;
    const Scalar scalar = fitting_scalar(field, spread);
    std::string description(description_size, '\0');
    description[2] =
        static_cast<char>(std::ranges::find(extra_types, scalar) - extra_types.begin() + 1);
    descriptions_ += description.replace(4, name.size(), name);
    extra_size_ += size_of(scalar);
    if (home != nullptr && (is_colour(field.name) || field.name == "intensity")) {
      stretch(field, spread);
    }
  }

  bool colours_are_fractions() const {
    bool has_fractions = false;
    for (std::size_t i = 0; i < source_.fields.size(); ++i) {
      const Field& field = source_.fields[i];
      if (!is_colour(field.name)) continue;
      if (!field.slot.is_real() || survey_.fields[i].high > 1) return false;
      has_fractions = has_fractions || !field.untyped || survey_.fields[i].decimals > 0;
    }
    return has_fractions;
  }

  /// LAS wants colour at 16 bits. A LAS source's is left as it was.
  bool all_colours_are_bytes() const {
    for (std::size_t i = 0; i < source_.fields.size(); ++i) {
      const Field& field = source_.fields[i];
      if (is_colour(field.name) && fitting_scalar(field, survey_.fields[i]) != Scalar::uint8) {
        return false;
      }
    }
    return true;
  }

  /// Viewers look in the standard field, so it gets the values too, spread over its 16 bits.
  void stretch(Field field, const Spread& spread) {
    const double low = min(spread.low, 0.0);
    const double factor = UINT16_MAX / (max(spread.high, 1.0) - low);
    if (!std::isfinite(factor) || factor == 0) return;
    field.slot.add = (field.slot.add - low) * factor;
    field.slot.scale *= factor;
    from.fields.push_back(std::move(field));
  }

  void add_coordinate_system(const Envelope* origin) {
    constexpr std::uint16_t gps_time_kind = 1;
    constexpr std::uint16_t uses_wkt = 16;
    std::uint16_t encoding = uses_wkt;
    if (origin != nullptr) {
      encoding =
          number_at<std::uint16_t>(origin->header, at::encoding) & (uses_wkt | gps_time_kind);
      for (const auto* records : {&origin->records, &origin->late_records}) {
        for (const Record& record : *records) {
          if (record.is_projection()) {
            envelope.records.push_back(Record::make(record.owner(), record.id(), record.payload()));
          }
        }
      }
    } else if (source_.coordinate_system.find('[') != std::string::npos) {
      envelope.records.push_back(
          Record::make("LASF_Projection", 2112, source_.coordinate_system + '\0'));
    } else if (source_.units == "degree" && source_.coordinate_system.empty()) {
      lost.emplace_back("that x and y are degrees, without a coordinate system");
    } else if (!source_.coordinate_system.empty()) {
      lost.push_back(
          fmt::format("the coordinate system {:.40}, which is not WKT", source_.coordinate_system));
    }
    put_number(envelope.header, at::encoding, encoding);
  }

  const PointLayout& source_;
  const Survey& survey_;
  PointLayout standard_;
  std::set<std::string> names_;
  std::string descriptions_;
  std::size_t extra_size_ = 0;
};

}  // namespace

std::unique_ptr<PointWriter> write_fitted(const PointOutput& output, const Survey& survey,
                                          bool compress) {
  const Fitting fitting(output.layout, survey);
  warn_of_loss(output.context, "LAS", fitting.lost);
  return recoding(fitting.from, fitting.envelope.layout(),
                  write_in(output.out, fitting.envelope, compress));
}

}  // namespace headrace::points::las
