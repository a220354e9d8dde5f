#include <fmt/format.h>

#include <cctype>
#include <headrace/point_reader.hpp>
#include <headrace/points/reprojection.hpp>
#include <headrace/points/units.hpp>

#include "points/crs/proj_module.hpp"
#include "points/crs/units.hpp"

namespace headrace::points {
namespace {

std::string joined(const std::string& a, const std::string& b) {
  return fmt::format("{}:{}{}", a.size(), a, b);
}

std::string bytes_of(const GeoKeys& keys) {
  return joined(keys.directory, joined(keys.numbers, keys.texts));
}

/// Trims a text, and spells "epsg: 25832 + EPSG:7837" and its like as "EPSG:25832+7837". Bare
/// numbers are EPSG's codes, and a word that only fills the place of a system becomes empty.
std::string tidied(std::string_view text) {
  constexpr std::string_view blank(" \t\r\n\0", 5);
  text.remove_prefix(std::min(text.find_first_not_of(blank), text.size()));
  text = text.substr(0, text.find_last_not_of(blank) + 1);
  std::string compact;
  for (const unsigned char letter : text) {
    if (letter != ' ' && letter != ':') compact += static_cast<char>(std::toupper(letter));
  }
  for (const std::string_view word : {"UNKNOWN", "UNDEFINED", "NONE", "N/A", "0", "EPSG0"}) {
    if (compact == word) return "";
  }
  if (compact.find_first_of("0123456789") == 0) compact.insert(0, "EPSG");
  if (compact.starts_with("+INIT=")) compact.erase(0, 6);
  if (const auto second = compact.find("+EPSG"); second != std::string::npos) {
    compact.erase(second + 1, 4);
  }
  const bool is_code = compact.starts_with("EPSG") && compact.size() > 4 &&
                       compact.find_first_not_of("0123456789+", 4) == std::string::npos;
  return is_code ? fmt::format("EPSG:{}", &compact[4]) : std::string(text);
}

Crs::Unit unit_in(const KeyDirectory& keys, std::uint16_t key) {
  const KnownUnit* known = find_unit(&KnownUnit::epsg_code, keys.get(key));
  return known != nullptr ? known->unit() : Crs::Unit();
}

Crs::Unit unit_called(const std::string& name) {
  if (const KnownUnit* known = find_unit(&KnownUnit::name, name)) return known->unit();
  return {name == "unknown" ? "" : name, name == "degree" ? metres_per_degree : 0};
}

/// Returns whether the keys are EPSG codes in metres, as most are. Those need no database.
bool are_plain(const KeyDirectory& keys) {
  const int system = keys.code(geokey::projected_system);
  const int vertical = keys.get(geokey::vertical_system);
  const auto is_metre = [&](std::uint16_t key) { return unit_in(keys, key).metres == 1; };
  // Codes from 4000 are mostly geographic, and vertical ones up to 5200 name datums.
  return system >= 2000 && system / 1000 != 4 && is_metre(geokey::linear_unit) &&
         keys.get(geokey::model) <= geokey::projected_model &&
         (vertical == 0
              ? keys.get(geokey::vertical_datum) == 0 &&
                    (keys.get(geokey::vertical_unit) == 0 || is_metre(geokey::vertical_unit))
              : keys.code(geokey::vertical_system) > 5200 && is_metre(geokey::vertical_unit));
}

/// Names a system that has not been looked up, or that could not be.
std::string name_of_keys(const KeyDirectory& keys) {
  const int system = keys.code(geokey::projected_system);
  const int vertical = keys.code(geokey::vertical_system);
  if (system == 0) {
    return fmt::format("user-defined GeoTIFF keys {:x}",
                       std::hash<std::string>()(bytes_of(keys.pack())));
  }
  return vertical != 0 ? fmt::format("EPSG:{}+{}", system, vertical)
                       : fmt::format("EPSG:{}", system);
}

Crs::Properties properties_of(const std::string& system) {
  if (system.empty()) return {};
  return ask_proj(system, [&](const ProjModule& proj) { return proj.describe(system); });
}

std::string codes_of(const std::string& system) {
  if (system.empty()) return "";
  return ask_proj(system, [&](const ProjModule& proj) { return proj.codes(system); });
}

}  // namespace

Crs::Crs(std::string_view text) : text_(tidied(text)), properties_(properties_of(text_)) {}

Crs::Crs(const GeoKeys& keys) : keys_(keys) {
  const KeyDirectory directory(keys);
  if (directory.values.empty()) return;
  if (const std::string whole = are_plain(directory) ? "" : definition(); !whole.empty()) {
    properties_ = properties_of(whole);
    if (kind() != Kind::none) text_ = whole;
  } else if (directory.claims_system()) {
    text_ = name_of_keys(directory);
    properties_.kind = are_plain(directory) ? Kind::projected : Kind::unreadable;
    properties_.has_vertical = directory.code(geokey::vertical_system) != 0;
    properties_.units = directory.get(geokey::model) == geokey::geographic_model
                            ? unit_called("degree")
                            : unit_in(directory, geokey::linear_unit);
  }
  if (properties_.height_units.name.empty()) {
    properties_.height_units = unit_in(directory, geokey::vertical_unit);
  }
}

Crs Crs::of(const PointLayout& layout) {
  Crs crs(layout.geo_keys);
  if (crs.text_ != layout.coordinate_system) crs = Crs(layout.coordinate_system);
  Properties& known = crs.properties_;
  if (known.units.name.empty()) known.units = unit_called(layout.units);
  if (known.height_units.name.empty()) known.height_units = unit_called(layout.height_units);
  return crs;
}

Crs Crs::from_option(std::string_view option, std::string_view value) {
  std::string text = tidied(value);
  for (const KnownUnit& unit : known_units) {
    if (text == std::string("local:") + unit.name || (text == "local" && unit.metres == 1)) {
      text = fmt::format(R"(LOCAL_CS["Local",LOCAL_DATUM["Local",32767],)"
                         R"(UNIT["{}",{},AUTHORITY["EPSG","{}"]],AXIS["X",EAST],AXIS["Y",NORTH]])",
                         unit.epsg_name, unit.metres, unit.epsg_code);
    }
  }
  Crs crs(text);
  if (crs.kind() == Kind::unreadable ||
      (crs.kind() == Kind::none && !crs.properties_.has_vertical)) {
    throw Error(
        fmt::format("{}={:.60} is no coordinate system that PROJ knows; give a code such as "
                    "EPSG:25832 or EPSG:25832+7837, WKT, or a PROJ string",
                    option, value));
  }
  if (crs.kind() == Kind::none) {
    throw Error(
        fmt::format("{}={:.60} is only a vertical system; put the horizontal one before it, "
                    "as in EPSG:25832+7837",
                    option, value));
  }
  return crs;
}

void Crs::apply_to(PointLayout& layout) const {
  const Unit& units = properties_.units;
  const Unit& heights = properties_.height_units;
  layout.coordinate_system = text_;
  layout.geo_keys = keys_;
  layout.units = units.name.empty() ? "unknown" : units.name;
  layout.height_units = heights.name;
  const bool are_lengths = units.metres > 0 && heights.metres > 0 && units.name != "degree";
  layout.height_factor = are_lengths ? heights.metres / units.metres : 1;
}

std::string Crs::definition() const {
  if (kind() == Kind::unreadable) return "";
  if (keys_.directory.empty()) return text_;
  return ask_proj(bytes_of(keys_),
                  [&](const ProjModule& proj) { return proj.read_keys(KeyDirectory(keys_)); });
}

std::string Crs::name() const {
  const std::string system = definition();
  if (system.empty()) return fmt::format("{:.60}", text_);
  if (std::string codes = codes_of(system); !codes.empty()) return codes;
  return ask_proj(system, [&](const ProjModule& proj) { return proj.title(system); });
}

std::string Crs::wkt() const {
  if (text_.ends_with(']')) return text_;
  const std::string system = definition();
  if (system.empty()) return "";
  return ask_proj(system, [&](const ProjModule& proj) { return proj.wkt(system); });
}

Crs::Encoding Crs::geo_keys() const {
  KeyDirectory keys(keys_);
  keys.values.erase(geokey::raster_type);
  const bool is_plain = are_plain(keys) && !properties_.has_vertical;
  const std::string system = is_plain ? "" : definition();
  bool is_complete = !keys.values.empty() || text_.empty();
  if (!system.empty()) {
    std::tie(is_complete, keys) =
        ask_proj(joined(system, bytes_of(keys_)), [&](const ProjModule& proj) {
          const bool holds_all = proj.write_keys(system, keys);
          return std::pair(holds_all, keys);
        });
  } else if (const KnownUnit* unit = find_unit(&KnownUnit::name, properties_.units.name)) {
    keys.values.emplace(geokey::linear_unit, unit->epsg_code);
  }
  if (keys.values.empty()) return {{}, is_complete};
  keys.values.emplace(geokey::model,
                      keys.claims_system() ? geokey::projected_model : geokey::user_defined);
  keys.values[geokey::raster_type] = geokey::pixel_is_area;
  return {keys.pack(), is_complete};
}

bool Crs::agrees_horizontally(const Crs& other) const {
  if (kind() == Kind::none || other.kind() == Kind::none) return true;
  if (text_ == other.text_) return properties_.units.name == other.properties_.units.name;
  const std::string a = definition();
  const std::string b = other.definition();
  return !a.empty() && !b.empty() &&
         ask_proj(joined(a, b), [&](const ProjModule& proj) { return proj.same_horizontal(a, b); });
}

bool Crs::agrees_vertically(const Crs& other) const {
  if (!properties_.has_vertical || !other.properties_.has_vertical) return true;
  if (!text_.empty() && text_ == other.text_) return true;
  const std::string a = definition();
  const std::string b = other.definition();
  return !a.empty() && !b.empty() &&
         ask_proj(joined(a, b), [&](const ProjModule& proj) { return proj.same_vertical(a, b); });
}

Crs Crs::with_heights_of(const Crs& other) const {
  const Properties& heights = other.properties_;
  const bool has_heights = heights.has_vertical || !heights.height_units.name.empty();
  if (!has_heights || kind() == Kind::geocentric || heights.kind == Kind::geocentric) return *this;
  const std::string a = definition();
  const std::string b = other.definition();
  Crs both =
      a.empty() || b.empty()
          ? *this
          : Crs(ask_proj(joined(a, b), [&](const ProjModule& proj) { return proj.combine(a, b); }));
  both.properties_.height_units = heights.height_units;
  return both;
}

const Reprojection& Reprojection::between(const Crs& from, const Crs& to) {
  if (from.kind() == Crs::Kind::none) {
    throw Error("it states no coordinate system to reproject from; --set assume_crs= gives it one");
  }
  for (const Crs* crs : {&from, &to}) {
    if (crs->kind() == Crs::Kind::local || crs->definition().empty()) {
      throw Error(
          fmt::format("nothing says where on Earth \"{}\" lies, so it cannot be reprojected; "
                      "--set assume_crs= replaces a file's coordinate system",
                      crs->name()));
    }
  }
  const std::string a = from.definition();
  const std::string b = to.definition();
  return *ask_proj(joined(a, b), [&](const ProjModule& proj) { return proj.reprojection(a, b); });
}

std::string crs_identifier(const std::string& system) {
  const std::string codes = codes_of(Crs(system).definition());
  return codes.empty() ? system : codes;
}

double metre_in(const PointLayout& layout, double if_unknown) {
  // Only the coordinate system knows the length of a rare unit, such as Clarke's foot.
  const KnownUnit* known = find_unit(&KnownUnit::name, layout.units);
  const double metres =
      known != nullptr ? known->metres : Crs::of(layout).properties().units.metres;
  return metres > 0 ? 1 / metres : if_unknown;
}

}  // namespace headrace::points

std::string headrace::units_of_wkt(std::string_view wkt) {
  PointLayout layout;
  points::Crs(wkt).apply_to(layout);
  return layout.units;
}
