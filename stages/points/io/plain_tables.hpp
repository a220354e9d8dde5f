// Opens text and NumPy files as plain tables, which may have as few as two columns. The columns
// keep their names and order.
#pragma once

#include <headrace/point_reader.hpp>

namespace headrace::points {

std::unique_ptr<PointReader> open_text_table(const std::filesystem::path& file, bool salvage);
std::unique_ptr<PointReader> open_npy_table(const std::filesystem::path& file, bool salvage);

}  // namespace headrace::points
