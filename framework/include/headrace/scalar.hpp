// This header names the types of number that buffers and files hold.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <headrace/portable.hpp>

namespace headrace {

/// Reads a `T` from an address that need not be aligned.
template <class T>
HEADRACE_ANYWHERE T load_unaligned(const std::byte* from) {
  T value;
  memcpy(&value, from, sizeof(T));
  return value;
}

enum class Scalar : std::uint8_t {
  uint8,
  int8,
  uint16,
  int16,
  uint32,
  int32,
  uint64,
  int64,
  float32,
  float64
};

/// Calls `visitor` with a zero of the C++ type that `scalar` names.
template <class Visitor>
constexpr auto visit(Scalar scalar, Visitor&& visitor) {
  switch (scalar) {
    case Scalar::uint8: return visitor(std::uint8_t{});
    case Scalar::int8: return visitor(std::int8_t{});
    case Scalar::uint16: return visitor(std::uint16_t{});
    case Scalar::int16: return visitor(std::int16_t{});
    case Scalar::int32: return visitor(std::int32_t{});
    case Scalar::uint32: return visitor(std::uint32_t{});
    case Scalar::uint64: return visitor(std::uint64_t{});
    case Scalar::int64: return visitor(std::int64_t{});
    case Scalar::float32: return visitor(float{});
    case Scalar::float64: break;
  }
  return visitor(double{});
}

/// Returns the size of one number in bytes.
constexpr std::size_t size_of(Scalar scalar) {
  return visit(scalar, [](auto zero) { return sizeof(zero); });
}

}  // namespace headrace
