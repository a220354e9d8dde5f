// This header words counts for messages. Unlike fmt, it works in code that nvcc compiles.
#pragma once

#include <cstdint>
#include <headrace/portable.hpp>
#include <string>
#include <string_view>

namespace headrace {

/// Returns a text such as "12,345".
HEADRACE_API std::string with_commas(std::uint64_t number);

/// Returns a text such as "1 outlier" or "12,345 outliers".
HEADRACE_API std::string counted(std::uint64_t count, std::string_view noun);

}  // namespace headrace
