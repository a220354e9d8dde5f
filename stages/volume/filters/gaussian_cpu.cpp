// The Gaussian on the CPU. Each pass is a weighted sum of arrays: of slices along z, of rows along
// y, and of shifted copies of one row along x.
#include <algorithm>
#include <headrace/parallel.hpp>
#include <numeric>
#include <span>
#include <vector>

#include "volume/filters/filters.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "volume/filters/gaussian_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::volume::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Computes the weighted sums from index `at` on, and returns the first index that it left undone.
/// It works on several vectors at once, since each multiply-add must wait for the previous tap's.
template <std::size_t vectors, class Tag>
HWY_INLINE std::size_t weighted_sum_from(Tag tag, std::size_t at, const GaussianWeights& weights,
                                         const float* const* rows, std::size_t offset,
                                         std::span<float> to) {
  const std::size_t lanes = hn::Lanes(tag);
  for (; at + vectors * lanes <= to.size(); at += vectors * lanes) {
    hn::Vec<Tag> sums[vectors];
    for (auto& sum : sums) sum = hn::Zero(tag);
    for (int tap = 0; tap < weights.taps(); ++tap) {
      const auto weight = hn::Set(tag, weights.values[tap]);
      for (std::size_t i = 0; i < vectors; ++i) {
        sums[i] = hn::MulAdd(weight, hn::LoadU(tag, rows[tap] + offset + at + i * lanes), sums[i]);
      }
    }
    for (std::size_t i = 0; i < vectors; ++i) hn::StoreU(sums[i], tag, &to[at + i * lanes]);
  }
  return at;
}

void weighted_sum(const GaussianWeights& weights, const float* const* rows, std::size_t offset,
                  std::span<float> to) {
  const hn::ScalableTag<float> tag;
  std::size_t at = weighted_sum_from<8>(tag, 0, weights, rows, offset, to);
  at = weighted_sum_from<1>(tag, at, weights, rows, offset, to);
  weighted_sum_from<1>(hn::CappedTag<float, 1>(), at, weights, rows, offset, to);
}

}  // namespace headrace::volume::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::volume {

HWY_EXPORT(weighted_sum);

namespace {

/// Filters one chunk of the plane through all slices at a time, so that the chunks which one output
/// slice has read are still in the cache for the next.
void along_z(Context& context, const SlabWithMargins& from, const GaussianWeights& weights,
             float* to) {
  constexpr std::size_t chunk_size = 4096;
  std::vector<const float*> slices;
  for (int i = -weights.radius; i < from.count + weights.radius; ++i) {
    slices.push_back(from.slice(i));
  }
  const auto filter_chunk = [&](std::size_t i) {
    const std::size_t size = min(chunk_size, from.slice_size - i * chunk_size);
    for (int z = 0; z < from.count; ++z) {
      HWY_DYNAMIC_DISPATCH(weighted_sum)
      (weights, &slices[z], i * chunk_size, {to + z * from.slice_size + i * chunk_size, size});
    }
  };
  for_each(context, divide_up(from.slice_size, chunk_size), filter_chunk, 1);
}

/// Filters the slices from `first` to `end` in place, reading from a copy of each.
void along_y_and_x(const SlabWithMargins& grid, const GaussianWeights& x, const GaussianWeights& y,
                   Sharpening sharpening, std::size_t first, std::size_t end, float* to) {
  std::vector<float> copy(grid.slice_size);
  std::vector<float> padded(grid.width + 2 * x.radius);
  std::vector<const float*> rows;
  std::vector<const float*> shifts(x.taps());
  for (int i = -y.radius; i < grid.height + y.radius; ++i) {
    rows.push_back(&copy[reflect_index(i, grid.height) * grid.pitch]);
  }
  std::iota(shifts.begin(), shifts.end(), padded.data());
  const auto row = std::span(padded).subspan(x.radius, grid.width);
  for (std::size_t z = first; z < end; ++z) {
    std::copy_n(to + z * grid.slice_size, grid.slice_size, copy.begin());
    for (int top = 0; top < grid.height; ++top) {
      HWY_DYNAMIC_DISPATCH(weighted_sum)(y, &rows[top], 0, row);
      for (int i = 0; i < x.radius; ++i) {
        padded[i] = row[reflect_index(i - x.radius, grid.width)];
        padded[x.radius + grid.width + i] = row[reflect_index(grid.width + i, grid.width)];
      }
      const std::size_t at = z * grid.slice_size + top * grid.pitch;
      HWY_DYNAMIC_DISPATCH(weighted_sum)(x, shifts.data(), 0, {to + at, row.size()});
      if (!sharpening.is_enabled) continue;
      const float* voxels = grid.slice(0) + at;
      for (std::size_t i = 0; i < row.size(); ++i) {
        to[at + i] = sharpening.apply(voxels[i], to[at + i]);
      }
    }
  }
}

}  // namespace

void smooth(Context& context, const SlabWithMargins& from,
            const std::array<GaussianWeights, 3>& weights, Sharpening sharpening, float* to) {
  along_z(context, from, weights[2], to);
  context.split(from.count, 1, [&](std::size_t first, std::size_t end) {
    along_y_and_x(from, weights[0], weights[1], sharpening, first, end, to);
  });
}

}  // namespace headrace::volume
#endif
