#pragma once

#include <headrace/context.hpp>
#include <headrace/point_reader.hpp>

namespace headrace::points {

/// Runs `work`, and if `named`, puts the file's name before any error.
template <class Work>
auto naming(const std::filesystem::path& file, bool named, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    if (!named) throw;
    throw Error(file.string() + ": " + error.what());
  }
}

inline std::unique_ptr<PointReader> open_points(const Context& context,
                                                const std::filesystem::path& file, bool salvage) {
  const Format* format = context.find_format(file, "points");
  if (format == nullptr) {
    const RandomFile refuses_if_empty(file);
    throw Error("not in any point format that Headrace reads");
  }
  return std::unique_ptr<PointReader>(
      &dynamic_cast<PointReader&>(*format->open(file, salvage).release()));
}

}  // namespace headrace::points
