// Functions that filter one slab. The volume is mirrored at its edges, as in scipy.ndimage:
//   d c b a | a b c d | d c b a
#pragma once

#include <array>
#include <cmath>
#include <headrace/context.hpp>
#include <headrace/error.hpp>
#include <headrace/volume/slab.hpp>
#include <memory>

#include "volume/slab_size.hpp"

namespace headrace::volume {

HEADRACE_ANYWHERE inline int reflect_index(int index, int size) {
  if (index >= 0 && index < size) return index;
  const int folded = (index < 0 ? -1 - index : index) % (2 * size);
  return folded < size ? folded : 2 * size - 1 - folded;
}

/// Gives access to a slab's slices, and to the `radius` slices before and after it.
class SlabWithMargins {
 public:
  SlabWithMargins(const Slab& own, const Slab* before, const Slab* after, int radius)
      : width(static_cast<int>(own.layout->width())),
        height(static_cast<int>(own.layout->height())),
        count(static_cast<int>(own.count)),
        pitch(own.pitch),
        slice_size(own.slice_size()),
        own_(own.voxels().data()),
        before_end_(before != nullptr ? std::to_address(before->voxels().end()) : nullptr),
        after_(after != nullptr ? after->voxels().data() : nullptr),
        first_(static_cast<int>(own.first % own.layout->depth())),
        depth_(static_cast<int>(own.layout->depth())),
        radius_(radius) {
    const auto holds = [](const Slab* margin, int wanted) {
      return wanted == 0 || (margin != nullptr && static_cast<int>(margin->count) >= wanted);
    };
    if (!holds(before, min(radius, first_)) ||
        !holds(after, min(radius, depth_ - first_ - count))) {
      throw_missing_slices();
    }
  }

  /// Returns a slice by its index from the slab's first, which may be negative. An index beyond the
  /// far margin gives that margin's last slice.
  HEADRACE_ANYWHERE const float* slice(int index) const {
    index = reflect_index(first_ + headrace::min(index, count - 1 + radius_), depth_) - first_;
    const auto size = static_cast<std::ptrdiff_t>(slice_size);
    if (index < 0) return before_end_ + index * size;
    return index < count ? own_ + index * size : after_ + (index - count) * size;
  }

  int width;
  int height;
  int count;
  std::size_t pitch;
  std::size_t slice_size;

 private:
  const float* own_;
  const float* before_end_;
  const float* after_;
  int first_;
  int depth_;
  int radius_;
};

inline constexpr int max_sigma = 50;

/// The taps of a one-dimensional Gaussian, which is truncated at 4 sigma and sums to 1.
struct GaussianWeights {
  static int radius_of(double sigma) { return static_cast<int>(std::lround(4 * sigma)); }

  explicit GaussianWeights(double sigma) : radius(radius_of(sigma)) {
    const auto bell = [&](int i) { return i == 0 ? 1 : std::exp(-0.5 * i * i / (sigma * sigma)); };
    double sum = 0;
    for (int i = -radius; i <= radius; ++i) sum += bell(i);
    for (int i = -radius; i <= radius; ++i) values[i + radius] = static_cast<float>(bell(i) / sum);
  }

  HEADRACE_ANYWHERE int taps() const { return 2 * radius + 1; }

  int radius;
  std::array<float, 8 * max_sigma + 1> values{};
};

/// The unsharp mask, which can be applied as the Gaussian's last step.
struct Sharpening {
  HEADRACE_ANYWHERE float apply(float voxel, float smooth) const {
    return voxel + amount * (voxel - smooth);
  }

  bool is_enabled = false;
  float amount = 0;
};

/// Applies the Gaussian along z, then y, then x, so that no margin is filtered twice. Both devices
/// add the taps in the same order. `weights` holds those for x, y and z.
void smooth(Context& context, const SlabWithMargins& from,
            const std::array<GaussianWeights, 3>& weights, Sharpening sharpening, float* to);

/// Takes the median of each voxel's 3 x 3 x 3 neighbourhood. NaN sorts as the greatest value. A
/// median that is NaN or +infinity is written as NaN.
void median(Context& context, const SlabWithMargins& from, float* to);

}  // namespace headrace::volume
