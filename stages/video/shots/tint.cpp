// Measures each frame's mean colour on a grid of 8 x 8 pixels. The colour tells apart plain cards
// that have the same brightness.
//   tints: {use: video.tint, from: frames}
#include <cstdint>
#include <headrace/image/frames.hpp>
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/video/sketches.hpp>
#include <span>

using namespace headrace;

namespace {

constexpr int samples_across = 8;

template <class Sample>
void measure_tints(Context& context, const Frames& frames, FrameTints& tints) {
  const PictureFormat format = frames.format;
  const std::size_t chroma_width = format.plane_width(1);
  const std::size_t chroma_height = format.plane_height(1);
  const bool is_rgb = format.model == ColourModel::rgb;
  const bool is_gray = format.model == ColourModel::gray;
  const Sample* green = frames.plane<Sample>(1).data();
  const Sample* blue = frames.plane<Sample>(is_rgb ? 2 : 1).data();
  const Sample* red = frames.plane<Sample>(is_rgb ? 0 : 2).data();
  const std::span<std::int8_t> out = tints.differences();
  // Item `i` is Cb of frame `i / 2` if it is even, and Cr if it is odd.
  const auto measure_one = [=] HEADRACE_ANYWHERE(std::size_t i) {
    int sum = 0;
    for (int point = 0; point < samples_across * samples_across && !is_gray; ++point) {
      const std::size_t y =
          (2 * (point / samples_across) + 1) * chroma_height / (2 * samples_across);
      const std::size_t at =
          (i / 2 * chroma_height + y) * chroma_width +
          (2 * (point % samples_across) + 1) * chroma_width / (2 * samples_across);
      const int own = (i % 2 == 0 ? blue : red)[at];
      sum += is_rgb ? (own - (77 * red[at] + 150 * green[at] + 29 * blue[at]) / 256) / 2
                    : own - (1 << (format.bits - 1));
    }
    out[i] = static_cast<std::int8_t>(
        headrace::clamp(sum / (samples_across * samples_across << (format.bits - 8)), -127, 127));
  };
  for_each(context, out.size(), measure_one);
}

struct Tint : Stage {
  Input<Frames> in{this, "frames"};
  Output<FrameTints> out{this, "tints"};

  double cpu_seconds(Workloads work) const override { return 1e-6 * work[0].rows; }

  void process(Context& context) const override {
    const Frames& frames = context.get(in);
    auto tints = context.allocate<FrameTints>(frames.count);
    (frames.format.bits > 8 ? measure_tints<std::uint16_t>
                            : measure_tints<std::uint8_t>)(context, frames, tints);
    context.put(out, std::move(tints));
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<Tint>("tint", "Measure each frame's overall colour");
}
