// What points must meet to be one cloud, or to be measured against another.
#pragma once

#include <algorithm>
#include <headrace/error.hpp>
#include <headrace/points/cloud.hpp>
#include <headrace/points/layout.hpp>
#include <optional>

namespace headrace::points {

/// EPSG:code where WKT ends by naming one, so that it equals the same system in GeoTIFF keys.
inline std::string identity_of(const std::string& system) {
  const std::size_t name = system.rfind("\"EPSG\",");
  if (name == std::string::npos || std::count(system.begin() + name, system.end(), ']') != 2) {
    return system;
  }
  std::string code = system.substr(name + 7);
  std::erase_if(code, [](char letter) { return letter < '0' || letter > '9'; });
  return "EPSG:" + code;
}

/// The two clouds' units, or else their coordinate systems, if both are known and they differ.
inline std::optional<std::pair<std::string, std::string>> clash_of(const PointLayout& a,
                                                                   const PointLayout& b) {
  if (a.units != b.units && a.units != "unknown" && b.units != "unknown") {
    return std::pair(a.units, b.units);
  }
  std::pair systems(identity_of(a.coordinate_system), identity_of(b.coordinate_system));
  if (systems.first.empty() || systems.second.empty() || systems.first == systems.second) {
    return std::nullopt;
  }
  return systems;
}

/// Rows are numbered in 32 bits, and the last number stands for none.
inline void require_countable(std::uint64_t points) {
  if (points >= UINT32_MAX) throw Error("a cloud has at most 4,294,967,294 points");
}

/// Of a cloud or of coordinates.
template <class Points>
void require_lengths(const Points& points, const std::string& whose = "the") {
  if (points.layout && points.layout->units == "degree") {
    throw Error(whose + " coordinates are in degrees; project them to a unit of length first");
  }
}

/// That distances from `points` to `others`, which the message calls `name`, mean something.
template <class Points>
void require_comparable(const Points& points, const Points& others, const std::string& name) {
  require_lengths(points);
  require_lengths(others, name + "'s");
  if (!points.layout || !others.layout) return;
  if (const auto clash = clash_of(*points.layout, *others.layout)) {
    throw Error("it is in " + clash->first.substr(0, 60) + ", and " + name + " in " +
                clash->second.substr(0, 60));
  }
}

/// The same for coordinates, whose axes must match too.
inline void require_same_axes(const Coordinates& points, const Coordinates& others,
                              const std::string& name) {
  if (points.dimensions != others.dimensions) {
    throw Error("it has " + std::to_string(points.dimensions) + " dimensions, and " + name + " " +
                std::to_string(others.dimensions));
  }
  require_comparable(points, others, name);
  if (!points.layout || !others.layout) return;
  const auto names = [](const Coordinates& of) {
    std::vector<std::string> all(of.dimensions);
    for (int i = 0; i < of.dimensions; ++i) all[i] = of.layout->fields.at(i).name;
    return all;
  };
  if (names(points) != names(others) && std::ranges::is_permutation(names(points), names(others))) {
    throw Error("its columns are in another order than those of " + name +
                "; name them with --set columns=NAME,NAME");
  }
}

}  // namespace headrace::points
