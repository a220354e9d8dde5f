// Parses a scan's coordinate system, as far as a GeoTIFF needs it.
#pragma once

#include <algorithm>
#include <charconv>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::terrain {

struct CoordinateSystem {
  int projected = 0;  ///< Each of these two is an EPSG code that fits a GeoKey, or 0.
  int vertical = 0;
  std::string text;  ///< This is the WKT for GDAL, if the codes do not say everything.
};

/// Returns the first number in a text if a GeoKey can hold it, and otherwise 0.
inline int code_in(std::string_view text) {
  constexpr int user_defined = 32767;
  text.remove_prefix(std::min(text.find_first_of("0123456789"), text.size()));
  int code = 0;
  std::from_chars(text.data(), text.data() + text.size(), code);
  return code < user_defined ? code : 0;
}

/// A piece of WKT, version 1 or 2: KEYWORD[part,part].
struct Wkt {
  bool is(std::string_view keyword) const {
    return text.starts_with(keyword) && text.find_first_of(" [") == keyword.size();
  }

  std::vector<Wkt> parts() const {
    std::vector<Wkt> found;
    std::size_t start = 0;
    int depth = 0;
    bool is_quoted = false;
    for (std::size_t i = 0; i < text.size(); ++i) {
      if (text[i] == '"') is_quoted = !is_quoted;
      if (is_quoted) continue;
      if (depth == 1 && (text[i] == ',' || text[i] == ']')) {
        start = text.find_first_not_of(" \t\r\n", start);
        found.push_back({text.substr(start, i - start)});
        start = i + 1;
      }
      if (text[i] == '[' && depth++ == 0) start = i + 1;
      if (text[i] == ']' && --depth == 0) break;
    }
    return found;
  }

  /// Returns this element's own code, and not that of a datum or a unit within it. It is 0 if there
  /// is none.
  int epsg_code() const {
    for (const Wkt& part : parts()) {
      const std::vector<Wkt> words = part.parts();
      if ((part.is("AUTHORITY") || part.is("ID")) && words.size() > 1 &&
          words[0].text == "\"EPSG\"") {
        return code_in(words[1].text);
      }
    }
    return 0;
  }

  int projected_code() const { return is("PROJCS") || is("PROJCRS") ? epsg_code() : 0; }

  std::string_view text;
};

/// Parses `PointLayout::coordinate_system`. The result is empty if the text describes no map.
inline CoordinateSystem coordinate_system_of(std::string_view text) {
  if (text.starts_with("EPSG:")) {
    const std::string_view codes = text.substr(0, text.find(','));
    if (code_in(codes) == 0) return {};
    return {code_in(codes), code_in(codes.substr(std::min(codes.find('+'), codes.size()))), ""};
  }
  const Wkt whole{text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size()))};
  const std::vector<Wkt> parts = whole.parts();
  const bool is_geocentric = whole.is("GEOCCS") || whole.is("GEODCRS");
  if (parts.empty() || is_geocentric) return {};
  if (whole.projected_code() != 0) return {whole.projected_code(), 0, ""};
  CoordinateSystem system;
  if ((whole.is("COMPD_CS") || whole.is("COMPOUNDCRS")) && parts.size() > 2) {
    system = {parts[1].projected_code(), parts[2].epsg_code(), ""};
  }
  if (system.projected == 0 || system.vertical == 0) system.text = whole.text;
  return system;
}

}  // namespace headrace::terrain
