// Recognises the many spellings of field names.
#include "points/io/usual_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <headrace/table/plain_name.hpp>
#include <map>
#include <set>

namespace headrace {
namespace {

/// A file's x and y come from one family. The first family that has both is taken.
enum class AxisFamily : std::uint8_t { cartesian, compass, geographic, vertical };

struct AxisSpelling {
  int axis;
  AxisFamily family;
  int rank;  ///< Of several names for one axis, the one with the lowest rank is taken.
};

constexpr int orthometric_rank = 10;
constexpr int initial_rank = 20;  ///< A single letter may mean much else, as N does a number.
constexpr int ellipsoidal_rank = 30;

std::optional<AxisSpelling> find_spelling(std::string_view word) {
  using enum AxisFamily;
  static const std::vector<std::pair<AxisSpelling, std::vector<std::string_view>>> spellings = {
      {{0, cartesian, 1}, {"x"}},
      {{1, cartesian, 1}, {"y"}},
      {{0, cartesian, 3}, {"px", "tx"}},
      {{1, cartesian, 3}, {"py", "ty"}},
      {{0, compass, 1}, {"easting", "eastings", "rechtswert", "ostwert"}},
      {{1, compass, 1}, {"northing", "northings", "hochwert", "nordwert"}},
      {{0, compass, 3}, {"east", "est", "este", "ost", "rechts"}},
      {{1, compass, 3}, {"north", "nord", "norte", "hoch"}},
      {{0, compass, initial_rank}, {"e"}},
      {{1, compass, initial_rank}, {"n"}},
      {{0, geographic, 1}, {"longitude"}},
      {{1, geographic, 1}, {"latitude"}},
      {{0, geographic, 3}, {"lon", "long", "lng", "longitud"}},
      {{1, geographic, 3}, {"lat", "latitud"}},
      {{2, vertical, 1}, {"z"}},
      {{2, vertical, 3}, {"pz", "tz"}},
      {{2, vertical, orthometric_rank},
       {"elevation", "elev", "rl", "reducedlevel", "ortho", "orthometric", "msl", "ahd", "cota"}},
      {{2, vertical, 12}, {"altitude", "alt"}},
      {{2, vertical, 14}, {"height", "hgt", "ht", "höhe", "hoehe", "hohe", "altura"}},
      {{2, vertical, initial_rank}, {"h"}},
      {{2, vertical, 24}, {"level", "el", "elv"}},
      {{2, vertical, ellipsoidal_rank}, {"hae"}}};
  for (const auto& [spelling, words] : spellings) {
    if (std::ranges::count(words, word) > 0) return spelling;
  }
  return std::nullopt;
}

/// Removes one word that leaves the axis what it is, as in POINT_X or x_m. Any other word makes it
/// something else, as in sigma_x or Antenna Height. Returns false if there is none to remove.
bool drop_qualifier(std::string_view& name) {
  for (const std::string_view word :
       {"point",     "pt",      "position",    "pose",   "pos",    "coordinate", "coord",
        "location",  "field",   "grid",        "local",  "ground", "map",        "projected",
        "proj",      "utm",     "world",       "global", "gps",    "gnss",       "wgs84",
        "cartesian", "decimal", "orthometric", "ortho",  "msl",    "navd88",     "ellipsoidal",
        "ellipsoid", "ellips",  "ellip",       "ell"}) {
    if (!name.starts_with(word) && !name.ends_with(word)) continue;
    name = name.substr(name.starts_with(word) ? word.size() : 0, name.size() - word.size());
    return true;
  }
  for (const std::string_view unit :
       {"m", "metres", "meters", "usft", "ftus", "ft", "feet", "degrees", "deg", "dd"}) {
    if (!name.ends_with(unit)) continue;
    name.remove_suffix(unit.size());
    return true;
  }
  return false;
}

/// Recognises an axis among other words. In Northing_X it is the word that counts.
std::optional<AxisSpelling> find_qualified(std::string_view name) {
  while (drop_qualifier(name)) {
    if (const auto found = find_spelling(name)) return found;
  }
  if (name.size() < 4) return std::nullopt;
  if (name.find_first_of("xyz") == 0) return find_spelling(name.substr(1));
  name.remove_suffix(name.find_last_of("xyz") == name.size() - 1 ? 1 : 0);
  return find_spelling(name);
}

std::optional<AxisSpelling> axis_spelling(std::string_view name) {
  const std::string word = normalised_name(name);
  const std::size_t bracket = name.find_first_of("([");
  const std::string remark = bracket < name.size() ? normalised_name(name.substr(bracket + 1)) : "";
  if (word == "x" || word == "y") {  // Surveyors write X (North) where x points north.
    if (const auto found = find_spelling(remark); found && found->axis < 2) return found;
  }
  auto found = find_spelling(word);
  const bool is_qualified = !found;
  if (is_qualified) found = find_qualified(word);
  if (!found) return found;
  // Geodesists write h for the ellipsoidal height, and H for the orthometric one.
  if (is_qualified || (word == "h" && name.starts_with('h'))) ++found->rank;
  if (name == "x" || name == "y" || name == "z") found->rank = 0;
  const auto mentions = [&](const char* part) {
    return found->axis == 2 && (word + remark).find(part) != std::string::npos;
  };
  if (mentions("ortho") || mentions("msl") || mentions("navd")) found->rank = orthometric_rank;
  if (mentions("ell") || mentions("wgs84") || mentions("hae")) found->rank = ellipsoidal_rank;
  return found;
}

/// Holds the best of the columns that may be one axis.
struct AxisClaim {
  void add(std::size_t index, int its_rank) {
    if (its_rank == rank) rival = index;
    if (its_rank < rank) *this = {index, std::nullopt, its_rank};
  }

  std::optional<std::size_t> column;
  std::optional<std::size_t> rival;
  int rank = INT32_MAX;
};

/// Maps each normalised spelling of an attribute other than an axis to the usual name.
std::map<std::string, std::string> attribute_spellings() {
  std::map<std::string, std::string> names = {
      {"r", "red"},  {"diffusered", "red"},   {"g", "green"},     {"diffusegreen", "green"},
      {"b", "blue"}, {"diffuseblue", "blue"}, {"i", "intensity"}, {"class", "classification"}};
  for (const char* name : {"red",
                           "green",
                           "blue",
                           "intensity",
                           "classification",
                           "nir",
                           "gps_time",
                           "return_number",
                           "number_of_returns",
                           "scan_direction_flag",
                           "edge_of_flight_line",
                           "user_data",
                           "point_source_id",
                           "scan_angle",
                           "yaw",
                           "pitch",
                           "roll",
                           "dx",
                           "dy",
                           "dz"}) {
    names[normalised_name(name)] = name;
  }
  // These are the names that PDAL and CloudCompare give to the rest of LAS's fields.
  for (const char* name : {"withheld", "synthetic", "key_point", "overlap"}) {
    names[normalised_name(name)] = names[normalised_name(name) + "flag"] = name;
  }
  names["scanchannel"] = names["scannerchannel"] = "scanner_channel";
  names["scananglerank"] = "scan_angle";
  names["infrared"] = names["nearinfrared"] = "nir";
  return names;
}

/// Returns the name that each field should have, which is empty if it should keep its own.
std::vector<std::string> wanted_names(const std::vector<std::string>& names,
                                      const AxisColumns& axes) {
  std::vector<std::string> wanted(names.size());
  std::ranges::transform(names, wanted.begin(), usual_name);
  const auto has = [&](const char* name) { return std::ranges::count(wanted, name) > 0; };
  const bool has_colour = has("red") && has("green") && has("blue");
  const bool has_j = std::ranges::count(names, "j", normalised_name) > 0;
  for (std::size_t i = 0; i < names.size(); ++i) {
    // A lone r may be a radius, and an i beside j or before the axes is an index.
    const bool is_initial = normalised_name(names[i]).size() == 1;
    const bool is_index = has_j || i < axes.columns[0];
    if (wanted[i].size() == 1 ||
        (is_initial && (wanted[i] == "intensity" ? is_index : !has_colour))) {
      wanted[i].clear();
    }
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (const auto column = axes.columns[axis]) wanted[*column] = "xyz"[axis];
  }
  return wanted;
}

}  // namespace

std::string normalised_name(std::string_view name) {
  const std::string kept = plain_name(name.substr(0, name.find_first_of("([")));
  return kept.starts_with("scalar") ? kept.substr(6) : kept;  // CloudCompare adds that prefix.
}

std::string usual_name(std::string_view name) {
  static const auto attributes = attribute_spellings();
  if (const auto found = attributes.find(normalised_name(name)); found != attributes.end()) {
    return found->second;
  }
  const auto spelling = axis_spelling(name);
  return spelling ? std::string(1, "xyz"[spelling->axis]) : "";
}

AxisColumns find_axes(std::span<const std::string> names) {
  std::array<std::array<AxisClaim, 3>, 4> claims;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (const auto found = axis_spelling(names[i])) {
      claims[static_cast<std::size_t>(found->family)][found->axis].add(i, found->rank);
    }
  }
  const auto& [cartesian, compass, geographic, vertical] = claims;
  const auto is_pair = [](const auto& pair) { return pair[0].column && pair[1].column; };
  auto pair = is_pair(cartesian) ? cartesian : (is_pair(compass) ? compass : geographic);
  AxisColumns axes;
  axes.are_degrees = is_pair(pair) && pair[0].column == geographic[0].column;
  const bool is_mixed = !is_pair(pair);
  for (int axis = 0; axis < 2; ++axis) {
    if (is_mixed) pair[axis] = compass[axis].rank < initial_rank ? compass[axis] : cartesian[axis];
    // X and Y beside Easting and Northing may be geocentric, local or in degrees.
    if (is_pair(cartesian) && is_pair(compass) && pair[axis].rank > 0) {
      pair[axis].rival = compass[axis].column;
    }
  }
  if (!is_pair(pair)) pair = {};
  pair[2] = vertical[2];
  for (int axis = 0; axis < 3; ++axis) {
    axes.columns[axis] = pair[axis].column;
    axes.rivals[axis] = pair[axis].rival;
  }
  return axes;
}

bool give_usual_names(PointLayout& layout) {
  std::vector<std::string> names;
  for (Field& field : layout.fields) {
    // Stages would take the index of a text for the number that its name promises.
    if (field.texts && !field.name.empty() && usual_name(field.name) == field.name) {
      field.name += "_text";
    }
    names.push_back(field.texts ? "" : field.name);
  }
  const AxisColumns axes = find_axes(names);
  if (axes.are_degrees) layout.units = "degree";
  const std::vector<std::string> wanted = wanted_names(names, axes);
  std::set<std::string> taken;
  std::vector<bool> named(names.size());
  // A field that is called red gets that name before one that is called Red, and that before r.
  for (const int laxness : {0, 1, 2}) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (named[i] || wanted[i].empty() || (laxness == 0 && names[i] != wanted[i]) ||
          (laxness == 1 && normalised_name(names[i]) != normalised_name(wanted[i]))) {
        continue;
      }
      named[i] = taken.insert(wanted[i]).second;
      if (named[i]) layout.fields[i].name = wanted[i];
    }
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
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

}  // namespace headrace
