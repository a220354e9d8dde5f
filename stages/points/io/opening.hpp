// Opens a point file with the reader of whichever plugin knows its format.
#pragma once

#include <headrace/context.hpp>
#include <headrace/point_reader.hpp>

namespace headrace::points {

inline const Format& point_format_of(const Environment& environment,
                                     const std::filesystem::path& file) {
  if (const Format* format = environment.find_format(file, "points")) return *format;
  const RandomFile throws_if_empty(file);
  throw Error("not in any point format that Headrace reads");
}

inline std::unique_ptr<PointReader> open_points(const Environment& environment,
                                                const std::filesystem::path& file, bool salvage) {
  return std::unique_ptr<PointReader>(&dynamic_cast<PointReader&>(
      *point_format_of(environment, file).open(file, salvage).release()));
}

}  // namespace headrace::points
