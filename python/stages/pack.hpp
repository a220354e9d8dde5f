// Copies an array with any strides into a dense one, and converts its numbers.
#pragma once

#include <array>
#include <headrace/context.hpp>

namespace headrace::python {

/// Batches have no 16-bit floats, so such numbers are widened to float32.
enum class Half : std::uint8_t { none, float16, bfloat16 };

/// Describes an array as DLPack does. Strides count numbers, and may be negative or zero.
struct StridedView {
  static constexpr int most_axes = 8;

  HEADRACE_ANYWHERE std::size_t number_bytes() const {
    return half != Half::none ? 2 : size_of(scalar);
  }
  std::size_t numbers() const {
    std::size_t product = 1;
    for (int axis = 0; axis < axes; ++axis) product *= shape[axis];
    return product;
  }

  const std::byte* data = nullptr;
  Scalar scalar = Scalar::float32;
  Half half = Half::none;
  int axes = 0;
  std::array<std::size_t, most_axes> shape{};
  std::array<std::int64_t, most_axes> strides{};
};

/// These write the view's numbers to `to`, with the last axis varying fastest. `type` is the view's
/// own, float32 or float64.
void pack_on_host(Context& context, const StridedView& from, Scalar type, std::byte* to);
void pack_on_gpu(Context& context, const StridedView& from, Scalar type, std::byte* to);

}  // namespace headrace::python
