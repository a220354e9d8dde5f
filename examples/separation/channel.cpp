// Gives the red, green or blue of frames in any format, as full-range grey frames.
//   red: {use: separation.channel, from: frames, with: {colour: red}}
//
// This shows how to read a `PictureFormat`. A stage that only wants RGB can follow image.rgb
// instead, which also interpolates chroma.
#include <headrace/image/colour.hpp>
#include <headrace/image/frames.hpp>
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>

using namespace headrace;

namespace {

/// A colour from 0 to 255 is the sum of `gain * (sample - zero)` over the three planes.
struct Mix {
  std::array<float, 3> gain{};
  std::array<float, 3> zero{};
};

/// `colour` is 0 for red, 1 for green and 2 for blue. This runs on the host, once for each batch.
Mix mix_for(const PictureFormat& format, int colour) {
  const bool is_limited = format.range == ColourRange::limited;
  const auto scale = static_cast<float>(1 << (format.bits - 8));
  const float black = is_limited ? 16 * scale : 0;
  const float luma_gain = 255 / (is_limited ? 219 * scale : 256 * scale - 1);
  const float chroma_gain = 255 / (is_limited ? 224 * scale : 256 * scale - 1);
  if (format.model != ColourModel::ycbcr) {
    Mix mix{.zero = {black, black, black}};
    mix.gain.at(colour) = luma_gain;
    return mix;
  }
  const auto shares = image::luma_shares(format.matrix);
  if (!shares) throw Error("the frames' colour matrix is not one of Y'CbCr");
  const auto red = static_cast<float>(shares->red);
  const auto blue = static_cast<float>(shares->blue);
  const float green = 1 - red - blue;
  const std::array<float, 3> by_cb{0, -2 * (1 - blue) * blue / green, 2 * (1 - blue)};
  const std::array<float, 3> by_cr{2 * (1 - red), -2 * (1 - red) * red / green, 0};
  return {{luma_gain, by_cb.at(colour) * chroma_gain, by_cr.at(colour) * chroma_gain},
          {black, 128 * scale, 128 * scale}};
}

/// Only this loop runs on the stage's device. Adding and multiplying floats gives the same bits on
/// both.
template <class Sample>
void separate(Context& context, const Frames& frames, const Mix mix, std::span<std::uint8_t> to) {
  const PictureFormat format = frames.format;
  const int last = format.colour_planes() - 1;  // The one plane of grey serves as all three.
  const Sample* first = frames.plane<Sample>(0).data();
  const Sample* second = frames.plane<Sample>(last / 2).data();
  const Sample* third = frames.plane<Sample>(last).data();
  const std::size_t chroma_width = format.plane_width(last);
  const std::size_t chroma_height = format.plane_height(last);
  for_each(context, to.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    const std::size_t line = i / format.width;
    const std::size_t chroma_line =
        line / format.height * chroma_height + (line % format.height >> format.chroma_shift_y);
    const std::size_t j = chroma_line * chroma_width + (i % format.width >> format.chroma_shift_x);
    const float level = mix.gain[0] * (first[i] - mix.zero[0]) +
                        mix.gain[1] * (second[j] - mix.zero[1]) +
                        mix.gain[2] * (third[j] - mix.zero[2]);
    to[i] = static_cast<std::uint8_t>(clamp(level + 0.5F, 0.0F, 255.0F));
  });
}

struct Channel : Stage {
  Input<Frames> in{this, "frames"};
  Output<GrayFrames> out{this, "frames"};
  Option<std::string> colour{this, "colour", "red", "The colour to keep",
                             one_of({"red", "green", "blue"})};

  double cpu_seconds(Workloads work) const override { return 5e-9 * work[0].elements; }

  void process(Context& context) const override {
    const Frames& frames = context.get(in);
    // The format may change within a film, so read it from each batch. Many files name no matrix
    // or range, and then get those that a player would take.
    const PictureFormat format = image::with_guesses(frames.format);
    const Mix mix = mix_for(format, *colour == "red" ? 0 : (*colour == "green" ? 1 : 2));
    auto gray = context.allocate<GrayFrames>(frames.count, format.width, format.height);
    if (format.bits > 8) {
      separate<std::uint16_t>(context, frames, mix, gray.pixels());
    } else {
      separate<std::uint8_t>(context, frames, mix, gray.pixels());
    }
    context.put(out, std::move(gray));
  }
};

}  // namespace

HEADRACE_PLUGIN(separation, registry) {
  registry.add<Channel>("channel", "Keep the red, green or blue of each frame");
}
