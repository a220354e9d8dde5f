// Finds the median of 27 voxels with a sorting network, which has no branches. The filter moves
// along z. It sorts each 3 x 3 plane once and uses it for three voxels, and two neighbouring voxels
// share the merge of the two planes that they have in common.
#include <array>
#include <cmath>
#include <headrace/parallel.hpp>

#include "volume/filters/filters.hpp"

namespace headrace::volume {
namespace {

#if HEADRACE_ON_CUDA
using Lanes = float;
HEADRACE_ANYWHERE Lanes lesser(Lanes a, Lanes b) { return fminf(a, b); }
HEADRACE_ANYWHERE Lanes greater(Lanes a, Lanes b) { return fmaxf(a, b); }
#else
/// A SIMD vector holds four voxels that are neighbours along x.
using Lanes = float __attribute__((vector_size(16)));
Lanes lesser(Lanes a, Lanes b) { return a < b ? a : b; }
Lanes greater(Lanes a, Lanes b) { return a > b ? a : b; }
#endif

constexpr int lanes = sizeof(Lanes) / sizeof(float);
constexpr int column_height = 16;  // One thread goes through this many slices.

template <std::size_t N>
using List = std::array<Lanes, N>;

/// Returns `count` elements, which start at `first` and lie `step` apart.
template <std::size_t count, std::size_t first, std::size_t step, std::size_t N>
HEADRACE_ANYWHERE List<count> strided(const List<N>& all) {
  List<count> some{};
  if constexpr (count > 0) {
    for (std::size_t i = 0; i < count; ++i) some[i] = all[first + i * step];
  }
  return some;
}

/// Merges two sorted lists by Batcher's odd-even merge. The compiler removes the comparisons whose
/// results the caller does not use.
template <std::size_t A, std::size_t B>
HEADRACE_ANYWHERE List<A + B> merged(const List<A>& a, const List<B>& b) {
  if constexpr (A == 0) {
    return b;
  } else if constexpr (B == 0) {
    return a;
  } else if constexpr (A + B == 2) {
    return {lesser(a[0], b[0]), greater(a[0], b[0])};
  } else {
    const auto even = merged(strided<(A + 1) / 2, 0, 2>(a), strided<(B + 1) / 2, 0, 2>(b));
    const auto odd = merged(strided<A / 2, 1, 2>(a), strided<B / 2, 1, 2>(b));
    List<A + B> all{even[0]};
    for (std::size_t i = 0; i < (A + B - 1) / 2; ++i) {
      all[2 * i + 1] = lesser(odd[i], even[i + 1]);
      all[2 * i + 2] = greater(odd[i], even[i + 1]);
    }
    if constexpr ((A + B) % 2 == 0) all.back() = A % 2 == 0 ? odd.back() : even.back();
    return all;
  }
}

template <std::size_t N>
HEADRACE_ANYWHERE List<N> sorted(const List<N>& all) {
  if constexpr (N == 1) {
    return all;
  } else {
    return merged(sorted(strided<N / 2, 0, 1>(all)), sorted(strided<N - N / 2, N / 2, 1>(all)));
  }
}

/// Returns the 14th smallest value of two sorted lists. Each way of taking 14 values from the
/// lists' fronts has a maximum, and the smallest of those maxima is the median.
HEADRACE_ANYWHERE Lanes median_of(const List<18>& two_planes, const List<9>& one_plane) {
  Lanes middle = two_planes[13];
  for (int i = 1; i <= 9; ++i) {
    middle = lesser(middle, greater(one_plane[i - 1], two_planes[13 - i]));
  }
  return middle < HUGE_VALF ? middle : Lanes{} + NAN;
}

/// Filters the voxels at one x and y, through a range of slices.
struct VoxelColumn {
  HEADRACE_ANYWHERE List<9> plane(int z) const {
    const float* slice = from.slice(z);
    List<9> values{};
    for (int i = 0; i < 9; ++i) {
      const float* row = slice + clamp(y + i / 3 - 1, 0, from.height - 1) * from.pitch;
      values[i] = lesser(load(row, x + i % 3 - 1), Lanes{} + HUGE_VALF);
    }
    return sorted(values);
  }

  HEADRACE_ANYWHERE Lanes load(const float* row, int first) const {
#if HEADRACE_ON_CUDA
    return row[clamp(first, 0, from.width - 1)];
#else
    if (first >= 0 && first + lanes <= from.width) {
      return load_unaligned<Lanes>(reinterpret_cast<const std::byte*>(row + first));
    }
    const auto at = [&](int lane) { return row[clamp(first + lane, 0, from.width - 1)]; };
    return Lanes{at(0), at(1), at(2), at(3)};
#endif
  }

  HEADRACE_ANYWHERE void store(float* to, int z, Lanes values) const {
    to += z * from.slice_size + y * from.pitch + x;
#if HEADRACE_ON_CUDA
    *to = values;
#else
    for (int lane = 0; lane < min(lanes, from.width - x); ++lane) to[lane] = values[lane];
#endif
  }

  [[gnu::flatten]] HEADRACE_ANYWHERE void filter(int first, int end, float* to) const {
    List<9> below = plane(first - 1);
    List<9> own = plane(first);
    for (int z = first; z < end; z += 2) {
      const List<9> next = plane(z + 1);
      const List<18> shared = merged(own, next);
      store(to, z, median_of(shared, below));
      below = next;
      own = plane(z + 2);
      if (z + 1 < end) store(to, z + 1, median_of(shared, own));
    }
  }

  const SlabWithMargins& from;
  int x;
  int y;
};

}  // namespace

void median(Context& context, const SlabWithMargins& from, float* to) {
  const std::uint32_t columns_per_row = divide_up(from.width, lanes);
  const std::size_t columns = std::size_t{columns_per_row} * from.height;
  const auto filter = [=] HEADRACE_ANYWHERE(std::size_t i) {
    const auto column = static_cast<std::uint32_t>(i % columns);
    const int first = static_cast<int>(i / columns) * column_height;
    VoxelColumn{from, static_cast<int>(column % columns_per_row) * lanes,
                static_cast<int>(column / columns_per_row)}
        .filter(first, headrace::min(first + column_height, from.count), to);
  };
  for_each(context, columns * divide_up(from.count, column_height), filter, 1024);
}

}  // namespace headrace::volume
