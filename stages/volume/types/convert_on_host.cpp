#include <cstring>
#include <headrace/volume/conversion.hpp>

#include "volume/types/convert_number.hpp"

namespace headrace::volume {
namespace {

template <class From, class To, class Convert>
std::uint32_t convert_each(const std::byte* __restrict__ from, std::size_t count,
                           std::byte* __restrict__ to, Convert convert) {
  std::uint32_t lost = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const To value = convert(load_unaligned<From>(from + i * sizeof(From)), lost);
    std::memcpy(to + i * sizeof(To), &value, sizeof(To));
  }
  return lost;
}

template <class From, class To>
std::uint32_t convert_all(const std::byte* from, const VoxelType type, std::size_t count,
                          std::byte* to) {
  if (!type.is_scaled()) {
    return convert_each<From, To>(from, count, to, [](From number, std::uint32_t& lost) {
      return convert_number<To>(number, lost);
    });
  }
  if constexpr (sizeof(From) <= 2) {
    // CT has a small, whole scale, and its loop needs no checks.
    const ValueRange range = range_of(type);
    if (range.is_whole && holds(Scalar::float32, range) && range.least >= lowest_of<To> &&
        range.most <= highest_of<To>) {
      const auto slope = static_cast<std::int32_t>(type.slope);
      const auto intercept = static_cast<std::int32_t>(type.intercept);
      return convert_each<From, To>(from, count, to, [=](From number, std::uint32_t& /*lost*/) {
        const auto value = number * slope + intercept;
        return static_cast<To>(value);
      });
    }
  }
  return convert_each<From, To>(from, count, to, [=](From number, std::uint32_t& lost) {
    return convert_scaled<To>(number, type, lost);
  });
}

}  // namespace

ConversionLosses convert_voxels(const std::byte* from, const VoxelType& type, std::size_t count,
                                std::byte* to, Scalar scalar) {
  if (type == VoxelType{scalar}) {
    std::memcpy(to, from, count * size_of(scalar));
    return {};
  }
  const std::uint64_t lost = visit(type.scalar, [&](auto from_zero) {
    return visit(scalar, [&](auto to_zero) {
      return convert_all<decltype(from_zero), decltype(to_zero)>(from, type, count, to);
    });
  });
  return scalar < Scalar::float32 ? ConversionLosses{0, lost} : ConversionLosses{lost, 0};
}

}  // namespace headrace::volume
