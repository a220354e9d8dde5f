// What is left of a volume once it has streamed by.
#pragma once

#include <cmath>
#include <headrace/volume/slab.hpp>

namespace headrace::volume {

/// Of finite values.
struct Moments {
  /// By Chan's formula, which loses nothing to a large mean.
  HEADRACE_ANYWHERE void include(const Moments& other) {
    if (other.count == 0) return;
    const double gap = count > 0 ? other.sum / other.count - sum / count : 0;
    scatter += other.scatter + gap * gap * count * other.count / (count + other.count);
    count += other.count;
    sum += other.sum;
    least = headrace::min(least, other.least);
    most = headrace::max(most, other.most);
  }

  double count = 0;
  double sum = 0;
  double scatter = 0;  ///< The sum of the squared differences from the mean.
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
};

/// Row i counts the voxels with floor(value / bin_width) = first_bin + i.
struct HEADRACE_API Statistics : Batch {
  static constexpr DataType type{"statistics", "A volume's range, mean and histogram",
                                 Weight::light, &Batch::type, built_in};

  auto bins() { return view<std::uint64_t>(0); }
  auto bins() const { return view<std::uint64_t>(0); }
  std::vector<std::size_t> row_bytes() const override { return {sizeof(std::uint64_t)}; }

  std::uint64_t voxels = 0;
  Moments moments;
  double bin_width = 0x1p-149;
  double first_bin = 0;
};

/// One row, with a plane across each axis. In a plane the lower of the other two axes runs fastest.
struct HEADRACE_API Planes : Batch {
  static constexpr DataType type{"planes", "A picture of a volume along each axis", Weight::bulky,
                                 &Batch::type, built_in};

  Planes() = default;
  explicit Planes(std::shared_ptr<const VolumeLayout> its_layout) : layout(std::move(its_layout)) {}

  auto across(int axis) { return view<float>(axis); }
  auto across(int axis) const { return view<float>(axis); }
  std::vector<std::size_t> row_bytes() const override {
    const auto& shape = layout->shape;
    return {shape[1] * shape[2] * sizeof(float), shape[0] * shape[2] * sizeof(float),
            shape[0] * shape[1] * sizeof(float)};
  }

  std::shared_ptr<const VolumeLayout> layout;
};

}  // namespace headrace::volume
