#include "values.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <headrace/volume/conversion.hpp>
#include <type_traits>

namespace headrace::dicom {
namespace {

using volume::ValueRange;

bool has_padding(const Frame& frame) { return frame.padding[0] <= frame.padding[1]; }

VoxelType stored_type(const Frame& frame, const PixelLayout& pixels) {
  return {pixels.scalar, frame.slope, frame.intercept};
}

ValueRange values_of(const Frame& frame, const PixelLayout& pixels) {
  const ValueRange allocated = volume::range_of({pixels.scalar});
  const long double count = std::ldexp(1.0L, pixels.bits_stored);
  long double least = allocated.least < 0 ? -count / 2 : 0;
  long double most = least + count - 1;
  if (has_padding(frame)) {
    least = clamp<long double>(frame.padding[0], allocated.least, least);
    most = clamp<long double>(frame.padding[1], most, allocated.most);
  }
  const auto [low, high] =
      std::minmax({least * frame.slope + frame.intercept, most * frame.slope + frame.intercept});
  return {low, high, volume::range_of(stored_type(frame, pixels)).is_whole};
}

/// The arithmetic wraps round, so it gives the right bits for a result of either signedness.
template <class T>
void clean_numbers(std::string& numbers, int bits_stored, const Frame& frame, std::uint32_t slope,
                   std::uint32_t intercept) {
  using Bits = std::make_unsigned_t<T>;
  const auto mask = static_cast<Bits>((std::uint64_t{1} << bits_stored) - 1);
  const auto sign = static_cast<Bits>(std::is_signed_v<T> ? mask / 2 + 1 : 0);
  const double low = max<double>(frame.padding[0], std::numeric_limits<T>::lowest());
  const double high = min<double>(frame.padding[1], std::numeric_limits<T>::max());
  const auto first_padding = static_cast<T>(low <= high ? low : 1);
  const auto last_padding = static_cast<T>(low <= high ? high : 0);
  auto* bytes = reinterpret_cast<std::byte*>(numbers.data());
  for (std::size_t i = 0, count = numbers.size() / sizeof(T); i < count; ++i) {
    const T raw = load_unaligned<T>(bytes + i * sizeof(T));
    const auto cleaned = static_cast<Bits>(((raw & mask) ^ sign) - sign);
    const Bits kept =
        raw >= first_padding && raw <= last_padding ? static_cast<Bits>(raw) : cleaned;
    const auto value = static_cast<Bits>(kept * slope + intercept);
    std::memcpy(bytes + i * sizeof(T), &value, sizeof(T));
  }
}

}  // namespace

VoxelType voxel_type_of(std::span<const Frame> frames, const std::vector<Header>& headers) {
  const VoxelType first = stored_type(frames.front(), headers[frames.front().file].pixels);
  ValueRange all{HUGE_VALL, -HUGE_VALL};
  bool are_alike = true;
  bool needs_doubles = false;
  for (const Frame& frame : frames) {
    const PixelLayout& pixels = headers[frame.file].pixels;
    const ValueRange own = values_of(frame, pixels);
    all = {min(all.least, own.least), max(all.most, own.most), all.is_whole && own.is_whole};
    are_alike = are_alike && stored_type(frame, pixels) == first;
    needs_doubles =
        needs_doubles || volume::real_type(stored_type(frame, pixels)) == Scalar::float64;
  }
  if (are_alike && !first.is_scaled()) return first;
  for (const Scalar scalar : {Scalar::int16, Scalar::uint16}) {
    if (volume::holds(scalar, all)) return {scalar};
  }
  if (are_alike) return first;
  if (volume::holds(Scalar::int32, all)) return {Scalar::int32};
  return {needs_doubles ? Scalar::float64 : Scalar::float32};
}

StoredSlice slice_of(std::string& numbers, const Frame& frame, const PixelLayout& pixels,
                     const VoxelType& type) {
  StoredSlice slice{reinterpret_cast<const std::byte*>(numbers.data()), pixels.scalar, frame.slope,
                    frame.intercept, frame.padding};
  // Only here is it known that the stored bits keep the values within 16 bits, so that the scale
  // needs no check for each voxel.
  const bool applies_scale = size_of(pixels.scalar) == 2 && size_of(type.scalar) == 2 &&
                             !type.is_scaled() && stored_type(frame, pixels) != type;
  if (applies_scale) {
    slice = {slice.bytes, type.scalar};
    const auto [low, high] = std::minmax({frame.padding[0] * frame.slope + frame.intercept,
                                          frame.padding[1] * frame.slope + frame.intercept});
    if (has_padding(frame)) slice.padding = {low, high};
  } else if (pixels.bits_stored == static_cast<int>(8 * size_of(pixels.scalar))) {
    return slice;
  }
  const auto slope = static_cast<std::int32_t>(applies_scale ? frame.slope : 1);
  const auto intercept = static_cast<std::int32_t>(applies_scale ? frame.intercept : 0);
  visit(pixels.scalar, [&]<class T>(T /*zero*/) {
    if constexpr (std::is_integral_v<T> && sizeof(T) <= 4) {
      clean_numbers<T>(numbers, pixels.bits_stored, frame, slope, intercept);
    }
  });
  return slice;
}

}  // namespace headrace::dicom
