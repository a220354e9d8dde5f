#pragma once

#include <fmt/core.h>

#include <ostream>
#include <span>

namespace headrace::points {

/// As a NumPy array of rows. T is a floating-point type or a signed integer.
template <class T>
void write_npy(std::ostream& out, std::span<const T> values, std::size_t columns) {
  const std::string header =
      fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({}, {}), }}",
                  std::is_integral_v<T> ? 'i' : 'f', sizeof(T), values.size() / columns, columns);
  // With the ten bytes before it, the header fills 128.
  out.write("\x93NUMPY\x01\x00\x76\x00", 10) << fmt::format("{:117}\n", header);
  out.write(reinterpret_cast<const char*>(values.data()),
            static_cast<std::streamsize>(values.size_bytes()));
}

}  // namespace headrace::points
