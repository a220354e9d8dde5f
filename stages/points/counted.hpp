// Words a count for the log. Stages that nvcc compiles call this, because they cannot include fmt.
#pragma once

#include <cstdint>
#include <headrace/portable.hpp>
#include <string>

namespace headrace::points {

/// Returns a text such as "1 outlier" or "12,345 outliers".
HEADRACE_API std::string counted(std::uint64_t count, const std::string& noun);

}  // namespace headrace::points
