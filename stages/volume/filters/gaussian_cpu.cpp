// Along each axis the work is a weighted sum of rows: of slices, of rows, or of one row shifted.
#include <algorithm>
#include <numeric>

#include "volume/filters/filters.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "volume/filters/gaussian_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::volume::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Several vectors at a time, since each sum waits for its last tap. Returns how far it came.
template <std::size_t vectors, class Tag>
HWY_INLINE std::size_t weigh_from(Tag tag, std::size_t at, const Weights& weights,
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

void weigh(const Weights& weights, const float* const* rows, std::size_t offset,
           std::span<float> to) {
  const hn::ScalableTag<float> tag;
  std::size_t at = weigh_from<8>(tag, 0, weights, rows, offset, to);
  at = weigh_from<1>(tag, at, weights, rows, offset, to);
  weigh_from<1>(hn::CappedTag<float, 1>(), at, weights, rows, offset, to);
}

}  // namespace headrace::volume::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::volume {

HWY_EXPORT(weigh);

namespace {

/// A piece of the slices at a time, so that its window stays in the cache from one to the next.
void along_z(Context& context, const Surroundings& from, const Weights& weights, float* to) {
  constexpr std::size_t piece = 4096;
  std::vector<const float*> slices;
  for (int i = -weights.radius; i < from.count + weights.radius; ++i) {
    slices.push_back(from.slice(i));
  }
  const auto weigh_piece = [&](std::size_t i) {
    const std::size_t size = min(piece, from.slice_size - i * piece);
    for (int z = 0; z < from.count; ++z) {
      HWY_DYNAMIC_DISPATCH(weigh)
      (weights, &slices[z], i * piece, {to + z * from.slice_size + i * piece, size});
    }
  };
  for_each(context, divide_up(from.slice_size, piece), weigh_piece, 1);
}

/// In place, by way of a copy of each slice.
void along_y_and_x(const Surroundings& grid, const Weights& x, const Weights& y, Ending ending,
                   std::size_t first, std::size_t end, float* to) {
  std::vector<float> copy(grid.slice_size);
  std::vector<float> padded(grid.width + 2 * x.radius);
  std::vector<const float*> rows;
  std::vector<const float*> shifts(x.taps());
  for (int i = -y.radius; i < grid.height + y.radius; ++i) {
    rows.push_back(&copy[reflected(i, grid.height) * grid.pitch]);
  }
  std::iota(shifts.begin(), shifts.end(), padded.data());
  const auto row = std::span(padded).subspan(x.radius, grid.width);
  for (std::size_t z = first; z < end; ++z) {
    std::copy_n(to + z * grid.slice_size, grid.slice_size, copy.begin());
    for (int top = 0; top < grid.height; ++top) {
      HWY_DYNAMIC_DISPATCH(weigh)(y, &rows[top], 0, row);
      for (int i = 0; i < x.radius; ++i) {
        padded[i] = row[reflected(i - x.radius, grid.width)];
        padded[x.radius + grid.width + i] = row[reflected(grid.width + i, grid.width)];
      }
      const std::size_t at = z * grid.slice_size + top * grid.pitch;
      HWY_DYNAMIC_DISPATCH(weigh)(x, shifts.data(), 0, {to + at, row.size()});
      if (!ending.sharpens) continue;
      const float* voxels = grid.slice(0) + at;
      for (std::size_t i = 0; i < row.size(); ++i) {
        to[at + i] = ending.sharpened(voxels[i], to[at + i]);
      }
    }
  }
}

}  // namespace

void smooth(Context& context, const Surroundings& from, const std::array<Weights, 3>& weights,
            Ending ending, float* to) {
  along_z(context, from, weights[2], to);
  context.split(from.count, 1, [&](std::size_t first, std::size_t end) {
    along_y_and_x(from, weights[0], weights[1], ending, first, end, to);
  });
}

}  // namespace headrace::volume
#endif
