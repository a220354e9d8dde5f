// Shrinks each frame to an upright tile of 128 x 80. It reads only four samples for each pixel of
// the tile, so a large picture costs no more than a small one.
//   tiles: {use: filmstrip.shrink, from: frames}
#include <array>
#include <cmath>
#include <cstdint>
#include <headrace/image/colour.hpp>
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/video/filmstrip.hpp>
#include <span>
#include <vector>

using namespace headrace;
using headrace::video::Tiles;

namespace {

constexpr int weight_bits = 14;

/// Gives one of a tile's components from sums of four 8-bit samples. `detail` is the plane that is
/// read at the tile's full size, which is luma or green. `blue` and `red` are Cb and Cr, or B and
/// R.
struct Weights {
  HEADRACE_ANYWHERE int sum(int of_detail, int of_blue, int of_red) const {
    return detail * of_detail + blue * of_blue + red * of_red + constant;
  }

  int detail;
  int blue;
  int red;
  int constant;
};

struct TileColours {
  Weights luma;
  Weights cb;
  Weights cr;
  int gain;  ///< This weighs a pixel's difference from its neighbours in the detail plane.
};

TileColours colours_of(const PictureFormat& format) {
  const bool is_limited = format.range == ColourRange::limited;
  const bool is_ycbcr = format.model == ColourModel::ycbcr;
  const double gain = is_limited ? 255.0 / 219 : 1;
  const double chroma_gain = is_limited ? 255.0 / 224 : 1;
  const image::LumaShares luma = image::luma_shares(format.matrix).value_or(image::bt601_luma);
  const double kr = luma.red;
  const double kb = luma.blue;
  const double scale = 1U << weight_bits;
  const auto fixed = [](double value) { return static_cast<int>(std::lround(value)); };
  // The component is r R + g G + b B + offset.
  const auto weights = [&](double r, double g, double b, double offset) {
    std::array<double, 3> w = {gain * g, gain * b, gain * r};
    if (format.model == ColourModel::gray) w = {gain * (r + g + b), 0, 0};
    if (is_ycbcr) {
      w = {gain * (r + g + b), chroma_gain * 2 * (1 - kb) * (b - g * kb / (1 - kr - kb)),
           chroma_gain * 2 * (1 - kr) * (r - g * kr / (1 - kr - kb))};
    }
    const double black = is_limited ? 16 : 0;
    const double constant = offset + 0.5 - black * w[0] - (is_ycbcr ? 128 : black) * (w[1] + w[2]);
    return Weights{fixed(w[0] * scale / 4), fixed(w[1] * scale / 4), fixed(w[2] * scale / 4),
                   fixed(constant * scale)};
  };
  return {weights(0.299, 0.587, 0.114, 0), weights(-0.168736, -0.331264, 0.5, 128),
          weights(0.5, -0.418688, -0.081312, 128), fixed(gain * scale / 4)};
}

/// Appends where an upright grid of `across` x `down` samples lies in a plane: an offset for each
/// of its columns, and then one for each of its rows. A sample lies at the sum of the two.
void add_grid(std::vector<int>& offsets, const PictureFormat& format, int plane, int across,
              int down) {
  const int width = format.plane_width(plane);
  // Only one field is used, because the two may belong to different shots.
  const int field_mask = format.field_order == FieldOrder::progressive ? ~0 : ~1;
  const auto add_axis = [&](int count, bool is_flipped, bool runs_down) {
    for (int i = 0; i < count; ++i) {
      const int place = (2 * (is_flipped ? count - 1 - i : i) + 1) *
                        (runs_down ? format.plane_height(plane) : width) / (2 * count);
      offsets.push_back(runs_down ? (place & field_mask) * width : place);
    }
  };
  const bool swaps = format.orientation.quarter_turns % 2 == 1;
  const bool flips_y = format.orientation.quarter_turns >= 2;
  add_axis(across, (format.orientation.is_mirrored != swaps) != flips_y, swaps);
  add_axis(down, flips_y, !swaps);
}

/// Makes one piece of a tile, which is two rows of 32 pixels with their chroma. The samples are
/// gathered first, so that the arithmetic on them can be vectorised.
template <class Sample>
struct TileSampler {
  static constexpr int piece_width = 32;
  static constexpr int pieces_across = Tiles::width / piece_width;
  static constexpr int pieces = pieces_across * Tiles::height / 2;
  /// The grids of the detail plane and of the other two begin at these indices of `offsets`.
  static constexpr int detail_rows = 2 * Tiles::width;
  static constexpr int colour_columns = detail_rows + 2 * Tiles::height;
  static constexpr int colour_rows = colour_columns + Tiles::width;

  /// Sums squares of four samples, whose grid begins at `offsets[column]` and `offsets[row]`.
  HEADRACE_ANYWHERE void gather(const Sample* plane, int column, int row, int count,
                                int* sums) const {
    const Sample* upper = plane + offsets[row];
    const Sample* lower = plane + offsets[row + 1];
    for (int i = 0; i < count; ++i) {
      const int left = offsets[column + 2 * i];
      const int right = offsets[column + 2 * i + 1];
      sums[i] = upper[left] + upper[right] + lower[left] + lower[right];
    }
  }

  HEADRACE_ANYWHERE static std::uint8_t level(int sum) {
    return static_cast<std::uint8_t>(headrace::clamp(sum >> weight_bits, 0, 255));
  }

  HEADRACE_ANYWHERE void operator()(std::size_t index) const {
    const std::size_t frame = index / pieces;
    const int piece = static_cast<int>(index % pieces);
    const int x = piece % pieces_across * piece_width;
    const int y = piece / pieces_across * 2;
    int upper[piece_width];
    int lower[piece_width];
    int blues[piece_width / 2];
    int reds[piece_width / 2];
    gather(detail + frame * detail_size, 2 * x, detail_rows + 2 * y, piece_width, upper);
    gather(detail + frame * detail_size, 2 * x, detail_rows + 2 * y + 2, piece_width, lower);
    gather(blue + frame * colour_size, colour_columns + x, colour_rows + y, piece_width / 2, blues);
    gather(red + frame * colour_size, colour_columns + x, colour_rows + y, piece_width / 2, reds);
    std::uint8_t* luma = tiles + frame * Tiles::bytes + y * Tiles::width + x;
    std::uint8_t* cb = tiles + frame * Tiles::bytes + Tiles::pixels + piece * piece_width / 2;
    const TileColours own = colours;
    const int shift = extra_bits;
    for (int i = 0; i < piece_width / 2; ++i) {
      const int mean =
          (upper[2 * i] + upper[2 * i + 1] + lower[2 * i] + lower[2 * i + 1]) >> (shift + 2);
      const int b = blues[i] >> shift;
      const int r = reds[i] >> shift;
      const int base = own.luma.sum(mean, b, r) - own.gain * mean;
      luma[2 * i] = level(base + own.gain * (upper[2 * i] >> shift));
      luma[2 * i + 1] = level(base + own.gain * (upper[2 * i + 1] >> shift));
      luma[Tiles::width + 2 * i] = level(base + own.gain * (lower[2 * i] >> shift));
      luma[Tiles::width + 2 * i + 1] = level(base + own.gain * (lower[2 * i + 1] >> shift));
      cb[i] = level(own.cb.sum(mean, b, r));
      cb[Tiles::pixels / 4 + i] = level(own.cr.sum(mean, b, r));
    }
  }

  const Sample* detail;
  const Sample* blue;
  const Sample* red;
  std::size_t detail_size;  ///< These two count the samples of one frame's plane.
  std::size_t colour_size;
  const int* offsets;
  int extra_bits;
  TileColours colours;
  std::uint8_t* tiles;
};

template <class Sample>
void make_tiles(Context& context, const Frames& frames, Tiles& tiles) {
  const PictureFormat format = image::with_guesses(frames.format);
  std::array<int, 3> planes = {0, 1, 2};
  if (format.model == ColourModel::rgb) planes = {1, 2, 0};
  if (format.model == ColourModel::gray) planes = {0, 0, 0};
  std::vector<int> offsets;
  add_grid(offsets, format, planes[0], 2 * Tiles::width, 2 * Tiles::height);
  add_grid(offsets, format, planes[1], Tiles::width, Tiles::height);
  const TileSampler<Sample> sampler{frames.plane<Sample>(planes[0]).data(),
                                    frames.plane<Sample>(planes[1]).data(),
                                    frames.plane<Sample>(planes[2]).data(),
                                    format.plane_bytes(planes[0]) / sizeof(Sample),
                                    format.plane_bytes(planes[1]) / sizeof(Sample),
                                    context.upload(std::span<const int>(offsets)).data(),
                                    format.bits - 8,
                                    colours_of(format),
                                    tiles.samples().data()};
  for_each(context, frames.count * TileSampler<Sample>::pieces, sampler, 4096);
}

struct ShrinkToTiles : Stage {
  Input<Frames> in{this, "frames"};
  Output<Tiles> out{this, "tiles"};

  double cpu_seconds(Workloads work) const override { return 25e-6 * work[0].rows; }

  void process(Context& context) const override {
    const Frames& frames = context.get(in);
    const PictureFormat& format = frames.format;
    auto tiles = context.allocate<Tiles>(frames.count);
    if (frames.count > 0) {
      const double stored =
          1.0 * format.width * format.aspect_width / format.aspect_height / format.height;
      tiles.aspect = format.orientation.quarter_turns % 2 == 1 ? 1 / stored : stored;
      (format.bits > 8 ? make_tiles<std::uint16_t> : make_tiles<std::uint8_t>)(context, frames,
                                                                               tiles);
    }
    context.put(out, std::move(tiles));
  }
};

}  // namespace

HEADRACE_PLUGIN(filmstrip, registry) {
  registry.add<ShrinkToTiles>("shrink", "Shrink each frame to an upright tile of 128 x 80");
}
