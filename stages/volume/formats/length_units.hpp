// Looks up the units of length that file headers name.
#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>

namespace headrace::volume {

/// Returns a unit's length in millimetres, or nothing if the unit is not a known length.
inline std::optional<double> length_in_mm(std::string_view unit) {
  using Entries = std::initializer_list<std::pair<std::string_view, double>>;
  // The micro sign comes as UTF-8, as Latin-1, as ImageJ's escape and as XML's character reference.
  for (const std::string_view micro : {"u", "µ", "μ", "\xB5", "\\u00B5", "\\u00b5", "\\u03BC",
                                       "&#181;", "&#xB5;", "&#xb5;", "&#956;"}) {
    if (unit.starts_with(micro) && unit.substr(micro.size()) == "m") return 1e-3;
  }
  for (const std::string_view angstrom :
       {"\u00C5", "\u212B", "\xC5", "\\u00C5", "\\u212B", "&#197;", "&#xC5;", "&#xc5;", "A"}) {
    if (unit == angstrom) return 1e-7;
  }
  for (const auto& [symbol, length] : Entries{{"fm", 1e-12},
                                              {"pm", 1e-9},
                                              {"nm", 1e-6},
                                              {"mm", 1},
                                              {"cm", 10},
                                              {"dm", 100},
                                              {"m", 1e3},
                                              {"km", 1e6},
                                              {"thou", 0.0254},
                                              {"in", 25.4},
                                              {"ft", 304.8}}) {
    if (unit == symbol) return length;
  }
  // These stems cover plurals, and both "metre" and "meter".
  for (const auto& [stem, length] : Entries{{"angstrom", 1e-7},
                                            {"Angstrom", 1e-7},
                                            {"nanomet", 1e-6},
                                            {"micro", 1e-3},
                                            {"Micro", 1e-3},
                                            {"millimet", 1},
                                            {"centimet", 10},
                                            {"met", 1e3},
                                            {"inch", 25.4}}) {
    if (unit.starts_with(stem)) return length;
  }
  return std::nullopt;
}

}  // namespace headrace::volume
