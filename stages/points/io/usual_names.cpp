// Recognises the many spellings of field names and units.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <headrace/point_reader.hpp>
#include <map>
#include <set>

namespace headrace {
namespace {

/// Returns a name's letters and digits in lower case, without any unit in brackets.
std::string normalised_name(std::string_view name) {
  std::string kept;
  for (const unsigned char letter : name.substr(0, name.find_first_of("(["))) {
    if (std::isalnum(letter) != 0 || letter >= 0x80) {
      kept += static_cast<char>(std::tolower(letter));
    }
  }
  return kept.starts_with("scalar") ? kept.substr(6) : kept;  // CloudCompare adds that prefix.
}

/// Maps each normalised spelling to the usual name.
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
    names[normalised_name(name)] = name;
  }
  return names;
}

}  // namespace

bool give_usual_names(PointLayout& layout) {
  static const auto usual = usual_names();
  std::set<std::string> taken;
  std::vector<bool> named(layout.fields.size());
  // A field that is called z gets that name before one that is called Z, and that before height.
  for (const int laxness : {0, 1, 2}) {
    for (std::size_t i = 0; i < named.size(); ++i) {
      std::string& name = layout.fields[i].name;
      const auto found = usual.find(normalised_name(name));
      if (named[i] || found == usual.end() || (laxness == 0 && name != found->second) ||
          (laxness == 1 && normalised_name(found->second) != found->first)) {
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
  const std::string name = normalised_name(wkt.substr(unit + 5, wkt.find(',', unit) - unit - 5));
  if (name.starts_with("met") || name == "m") return "metre";
  if (name.find("foot") == std::string::npos && name.find("feet") == std::string::npos) {
    return "unknown";
  }
  return name.find("us") != std::string::npos ? "us-survey-foot" : "foot";
}

}  // namespace headrace
