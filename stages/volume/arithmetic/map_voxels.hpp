// Applies an operation to each pair of voxels of two slabs, in a type that holds its results.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <headrace/parallel.hpp>
#include <headrace/volume/conversion.hpp>
#include <span>
#include <utility>

#include "volume/voxel_loops.hpp"

namespace headrace::volume {

/// Applies an operation to the rows of two operands of floats. The result has the first operand's
/// pitch.
template <class Operation>
struct RowOperation {
  HEADRACE_ANYWHERE void apply(std::size_t row, std::size_t first, std::size_t end) const {
    const float* __restrict__ from = a + row * pitch;
    const float* __restrict__ other = b + row * b_pitch;
    float* __restrict__ to = result + row * pitch;
    for (std::size_t x = first; x < end; ++x) to[x] = operation(from[x], other[x]);
  }

  const float* a;
  const float* b;
  float* result;
  std::size_t width;
  std::size_t pitch;
  std::size_t b_pitch;
  std::size_t count;
  Operation operation;
};

#if HEADRACE_ON_CUDA

/// Each thread computes four voxels, which it loads at once if they are aligned.
template <class Operation>
__global__ void map_kernel(const RowOperation<Operation> rows, std::size_t groups_per_row) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const std::size_t row = rows.count == 1 ? 0 : i / groups_per_row;
  const std::size_t x = 4 * (i - row * groups_per_row);
  if (row >= rows.count || x >= rows.width) return;
  const auto* from = reinterpret_cast<const float4*>(rows.a + row * rows.pitch + x);
  const auto* other = reinterpret_cast<const float4*>(rows.b + row * rows.b_pitch + x);
  if (x + 4 > rows.width || (reinterpret_cast<std::uintptr_t>(from) |
                             reinterpret_cast<std::uintptr_t>(other) | row * rows.pitch * 4) %
                                    16 !=
                                0) {
    return rows.apply(row, x, headrace::min(x + 4, rows.width));
  }
  const float4 a = *from;
  const float4 b = *other;
  *reinterpret_cast<float4*>(rows.result + row * rows.pitch + x) =
      make_float4(rows.operation(a.x, b.x), rows.operation(a.y, b.y), rows.operation(a.z, b.z),
                  rows.operation(a.w, b.w));
}

template <class Operation>
void apply_to_rows(Context& context, RowOperation<Operation> rows) {
  if (rows.pitch == rows.width && rows.b_pitch == rows.width) {
    rows.width *= std::exchange(rows.count, 1);
  }
  const std::size_t groups_per_row = divide_up<std::size_t>(rows.width, 4);
  launch(context, map_kernel<Operation>,
         static_cast<unsigned>(divide_up<std::size_t>(groups_per_row * rows.count, 256)), 256, rows,
         groups_per_row);
}

#else

template <class Operation>
void apply_to_rows(Context& context, const RowOperation<Operation>& rows) {
  for_each(
      context, rows.count, [rows](std::size_t row) { rows.apply(row, 0, rows.width); },
      1 + 65'536 / rows.width);
}

#endif

/// Sets `result`, and returns false if it has overflowed. Only 64-bit integers are checked, since
/// `working_type` leaves no other type too narrow.
template <class T, class Operation>
HEADRACE_ANYWHERE bool apply_exactly(const Operation& operation, T a, T b, T& result) {
  if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
    // The estimate keeps 128 bits from overflowing too.
    if (fabs(operation(static_cast<double>(a), static_cast<double>(b))) > 0x1p65) return false;
    const __int128_t exact = operation(__int128_t{a}, __int128_t{b});
    result = static_cast<T>(exact);
    return result == exact;
  } else {
    result = operation(a, b);
    return true;
  }
}

/// Applies an operation to slabs of a type `T` other than float. Throws if a 64-bit integer
/// overflows.
template <class T, class Operation>
void apply_to_numbers(Context& context, const Slab& a, const Slab& b, Slab& result,
                      Operation operation) {
  constexpr bool can_overflow = std::is_integral_v<T> && sizeof(T) == 8;
  const T* first = a.numbers<T>().data();
  const T* second = b.numbers<T>().data();
  T* to = result.numbers<T>().data();
  const std::size_t pitch = a.pitch;
  const std::size_t b_pitch = b.pitch;
  std::uint64_t* overflows = filled<std::uint64_t>(context, 1, 0).data();
  const auto apply = [=] HEADRACE_ANYWHERE(int x, std::size_t row) {
    const std::size_t at = row * pitch + x;
    if (!apply_exactly(operation, first[at], second[row * b_pitch + x], to[at])) {
      atomic_add(*overflows, 1);
    }
  };
  for_each_voxel(context, a.count * a.layout->height(), a.layout->width(), apply);
  if (can_overflow && context.read(overflows) > 0) {
    throw Error("a result does not fit in " + name_of(a.voxel_type.scalar) +
                "; put volume.cast with type: float64 before this stage");
  }
}

/// Returns the first of these types that holds the operands, the operation's constants and every
/// possible result: float32, int32, float64, int64 and uint64. If none does, it returns one of the
/// last two. Real operands give the wider of their types.
template <class Operation>
Scalar working_type(const VoxelType& a, const VoxelType& b, const Operation& operation,
                    std::span<const double> constants) {
  const ValueRange first = range_of(a);
  const ValueRange second = range_of(b);
  const auto is_whole = [](double number) {
    return number == std::rint(number) && std::abs(number) < 0x1p63;
  };
  if (!first.is_whole || !second.is_whole || !std::ranges::all_of(constants, is_whole)) {
    return std::max(real_type(a), real_type(b));
  }
  ValueRange all{std::min(first.least, second.least), std::max(first.most, second.most)};
  const auto include = [&](long double value) {
    all = {std::min(all.least, value), std::max(all.most, value)};
  };
  std::ranges::for_each(constants, include);
  for (const long double left : {first.least, first.most}) {
    for (const long double right : {second.least, second.most}) {
      include(operation(static_cast<double>(left), static_cast<double>(right)));
    }
  }
  for (const Scalar scalar : {Scalar::float32, Scalar::int32, Scalar::float64, Scalar::int64}) {
    if (holds(scalar, all)) return scalar;
  }
  const bool has_uint64 = a.scalar == Scalar::uint64 || b.scalar == Scalar::uint64;
  return all.least >= 0 || has_uint64 ? Scalar::uint64 : Scalar::int64;
}

/// Returns `operation` of each pair of voxels. `constants` are the numbers that it holds itself.
template <class Operation>
Slab map_voxels(Context& context, const Slab& first, const Slab& second, Operation operation,
                std::span<const double> constants = {}) {
  const Scalar scalar = working_type(first.voxel_type, second.voxel_type, operation, constants);
  const bool is_64_bit_integer = scalar == Scalar::int64 || scalar == Scalar::uint64;
  const Losses losses = is_64_bit_integer ? Losses::refuse : Losses::warn;
  const Slab a = converted(context, first, scalar, losses);
  const Slab b = &first == &second ? a : converted(context, second, scalar, losses);
  Slab result = context.allocate_like(a);
  switch (scalar) {
    case Scalar::int32: apply_to_numbers<std::int32_t>(context, a, b, result, operation); break;
    case Scalar::int64: apply_to_numbers<std::int64_t>(context, a, b, result, operation); break;
    case Scalar::uint64: apply_to_numbers<std::uint64_t>(context, a, b, result, operation); break;
    case Scalar::float64: apply_to_numbers<double>(context, a, b, result, operation); break;
    default:
      apply_to_rows(context,
                    RowOperation<Operation>{a.voxels().data(), b.voxels().data(),
                                            result.voxels().data(), a.layout->width(), a.pitch,
                                            b.pitch, a.count * a.layout->height(), operation});
  }
  return result;
}

}  // namespace headrace::volume
