// Filters of one slab. Edges reflect, as in scipy.ndimage: d c b a | a b c d | d c b a.
#pragma once

#include <headrace/context.hpp>
#include <headrace/parallel.hpp>
#include <headrace/volume/slab.hpp>

namespace headrace::volume {

HEADRACE_ANYWHERE inline int reflected(int index, int size) {
  if (index >= 0 && index < size) return index;
  const int folded = (index < 0 ? -1 - index : index) % (2 * size);
  return folded < size ? folded : 2 * size - 1 - folded;
}

/// A slab, with the slices within `radius` of it.
class Surroundings {
 public:
  Surroundings(const Slab& own, const Slab* before, const Slab* after, int radius)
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
      throw Error("the stream lacks some of the volume's slices");
    }
  }

  /// Counted from the slab's first. Those further off than the radius are the last within it.
  HEADRACE_ANYWHERE const float* slice(int index) const {
    index = reflected(first_ + headrace::min(index, count - 1 + radius_), depth_) - first_;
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

inline constexpr int most_sigma = 50;

/// A Gaussian along one axis, cut at 4 sigma.
struct Weights {
  static int radius_of(double sigma) { return static_cast<int>(std::lround(4 * sigma)); }

  explicit Weights(double sigma) : radius(radius_of(sigma)) {
    const auto bell = [&](int i) { return i == 0 ? 1 : std::exp(-0.5 * i * i / (sigma * sigma)); };
    double sum = 0;
    for (int i = -radius; i <= radius; ++i) sum += bell(i);
    for (int i = -radius; i <= radius; ++i) values[i + radius] = static_cast<float>(bell(i) / sum);
  }

  HEADRACE_ANYWHERE int taps() const { return 2 * radius + 1; }

  int radius;
  std::array<float, 8 * most_sigma + 1> values{};
};

/// What becomes of a voxel and its smoothed value.
struct Ending {
  HEADRACE_ANYWHERE float sharpened(float voxel, float smooth) const {
    return voxel + amount * (voxel - smooth);
  }

  bool sharpens = false;
  float amount = 0;
};

/// Along z, then y, then x, so that no margin is filtered twice. Both devices add the taps in
/// order.
void smooth(Context& context, const Surroundings& from, const std::array<Weights, 3>& weights,
            Ending ending, float* to);

/// Of 3 x 3 x 3 voxels. NaN counts as the greatest, and a median of NaN or infinity is NaN.
void median(Context& context, const Surroundings& from, float* to);

}  // namespace headrace::volume
