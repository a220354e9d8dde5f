// Draws a volume's three planes side by side, at one scale, as radiologists see them: the head or
// the front up, and the patient's right or front to the left.
//   picture: {use: volume.write_slices, from: middle, with: {black: -160, white: 240}}
#include <algorithm>
#include <cmath>
#include <headrace/context.hpp>
#include <headrace/image/png.hpp>
#include <headrace/plugin.hpp>
#include <headrace/volume/slab.hpp>
#include <headrace/volume/summaries.hpp>
#include <ostream>
#include <span>
#include <vector>

using namespace headrace;
using namespace headrace::volume;

namespace {

/// Maps the pixels along one side of a picture to the voxels along one of the volume's axes.
struct PictureAxis {
  PictureAxis(const VolumeLayout& layout, int axis, double pixel, std::size_t its_step)
      : voxels(layout.shape[axis]),
        pixels(max(std::lround(static_cast<double>(voxels) * layout.spacing[axis] / pixel), 1L)),
        step(its_step) {
    const Vector& direction = layout.axes[axis];
    patient_axis =
        std::ranges::max_element(direction, {}, [](double part) { return std::abs(part); }) -
        direction.begin();
    is_reversed = direction[patient_axis] > 0;
  }

  std::size_t offset_at(std::size_t pixel) const {
    const std::size_t voxel = (2 * pixel + 1) * voxels / (2 * pixels);
    return (is_reversed ? voxels - 1 - voxel : voxel) * step;
  }

  std::size_t voxels;
  std::size_t pixels;
  std::size_t step;
  /// The patient's axis that is closest to this one: 0 for x, 1 for y, 2 for z.
  std::ptrdiff_t patient_axis;
  bool is_reversed;
};

struct Panel {
  std::span<const float> values;
  PictureAxis horizontal;
  PictureAxis vertical;
};

std::vector<Panel> panels_of(const Planes& planes) {
  const VolumeLayout& layout = *planes.layout;
  double longest = 0;
  for (int axis = 0; axis < 3; ++axis) {
    longest = max(longest, static_cast<double>(layout.shape[axis]) * layout.spacing[axis]);
  }
  const auto pixels =
      clamp<std::size_t>(std::ranges::max(std::span(layout.shape).first(3)), 512, 2048);
  const double pixel = longest / static_cast<double>(pixels);
  std::vector<Panel> panels;
  for (int axis = 2; axis >= 0; --axis) {
    const int fast = axis == 0 ? 1 : 0;
    Panel& panel = panels.emplace_back(Panel{planes.plane(axis),
                                             {layout, fast, pixel, 1},
                                             {layout, 3 - axis - fast, pixel, layout.shape[fast]}});
    if (panel.horizontal.patient_axis > panel.vertical.patient_axis) {
      std::swap(panel.horizontal, panel.vertical);
    }
  }
  return panels;
}

/// Returns the values to draw as black and white. The window leaves out the lowest and the highest
/// 0.5% of the values, unless all the others are equal.
std::pair<double, double> default_window(const std::vector<Panel>& panels) {
  std::vector<float> values;
  for (const Panel& panel : panels) {
    std::ranges::copy_if(panel.values, std::back_inserter(values),
                         [](float value) { return std::isfinite(value); });
  }
  if (values.empty()) return {0, 1};
  const auto ranked = [&](std::size_t rank) {
    std::ranges::nth_element(values, values.begin() + static_cast<std::ptrdiff_t>(rank));
    return values[rank];
  };
  const std::pair inner(ranked(values.size() / 200),
                        ranked(values.size() - 1 - values.size() / 200));
  return inner.first < inner.second ? inner : std::pair(ranked(0), ranked(values.size() - 1));
}

struct WriteSlices : Stage {
  Input<Planes> in{this, "planes"};
  OptionalNumber black{this, "black",
                       "The value that is drawn black; by default the pictures decide"};
  OptionalNumber white{this, "white",
                       "The value that is drawn white; by default the pictures decide"};
  ResultFile file{this, "file", "slices.png", "The name of the PNG file"};

  void process(Context& context) const override {
    constexpr std::size_t gap = 8;
    const Planes& planes = context.get(in);
    if (planes.count == 0) return;
    const std::vector<Panel> panels = panels_of(planes);
    const auto window = default_window(panels);
    // A default end that passed the given one would invert the picture.
    const double below_white = std::nextafter((*white).value_or(HUGE_VAL), -HUGE_VAL);
    const double low = (*black).value_or(min(window.first, below_white));
    const double range = (*white).value_or(max(window.second, low)) - low;
    std::size_t width = 2 * gap;
    std::size_t height = 0;
    for (const Panel& panel : panels) {
      width += panel.horizontal.pixels;
      height = max(height, panel.vertical.pixels);
    }
    std::vector<std::uint8_t> pixels(width * height);
    std::size_t left = 0;
    for (const Panel& panel : panels) {
      const std::size_t top = (height - panel.vertical.pixels) / 2;
      for (std::size_t y = 0; y < panel.vertical.pixels; ++y) {
        for (std::size_t x = 0; x < panel.horizontal.pixels; ++x) {
          const double level =
              (panel.values[panel.vertical.offset_at(y) + panel.horizontal.offset_at(x)] - low) /
              range;
          pixels[(top + y) * width + left + x] = level > 0 ? std::lround(255 * min(level, 1.0)) : 0;
        }
      }
      left += panel.horizontal.pixels + gap;
    }
    image::write_png(context.result_file(*file), pixels.data(), static_cast<int>(width),
                     static_cast<int>(height), image::Channels::gray);
  }
};

}  // namespace

HEADRACE_PLUGIN(volume, registry) {
  registry.add<WriteSlices>("write_slices", "Draw a volume's three planes at their true aspect", 2);
}
