#include "points/counted.hpp"

#include <fmt/format.h>

namespace headrace::points {

std::string counted(std::uint64_t count, const std::string& noun) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

}  // namespace headrace::points
