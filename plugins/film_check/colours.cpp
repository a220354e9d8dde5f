// Looks for colour bars, a deck's blue screen and illegal levels at 4,096 points of each frame.
//   colours: {use: film_check.colours, from: frames}
#include <cmath>
#include <cstdint>
#include <headrace/film_check/types.hpp>
#include <headrace/image/colour.hpp>
#include <headrace/image/frames.hpp>
#include <headrace/plugin.hpp>
#include <headrace/team.hpp>
#include <span>

using namespace headrace;

namespace film_check {
namespace {

/// Holds the values of a pixel's three planes, or its red, green and blue, at 10 bits.
struct Triple {
  HEADRACE_ANYWHERE void add(Triple other, int weight) {
    first += weight * other.first;
    second += weight * other.second;
    third += weight * other.third;
  }
  HEADRACE_ANYWHERE Triple over(int parts) const {
    return {(first + parts / 2) / parts, (second + parts / 2) / parts, (third + parts / 2) / parts};
  }
  HEADRACE_ANYWHERE int least() const { return headrace::min(first, headrace::min(second, third)); }
  HEADRACE_ANYWHERE int most() const { return headrace::max(first, headrace::max(second, third)); }

  int first;
  int second;
  int third;
};

/// Turns Y'CbCr into R'G'B' with the same black and white. The factors are in steps of 1/4096.
struct RgbMatrix {
  explicit RgbMatrix(Matrix matrix) {
    const auto [red, blue] = image::luma_shares(matrix).value_or(image::bt601_luma);
    const auto steps = [](double factor) { return std::lround(factor * 2 * 4096 * 219 / 224); };
    red_by_cr = steps(1 - red);
    blue_by_cb = steps(1 - blue);
    green_by_cr = steps(red * (1 - red) / (1 - red - blue));
    green_by_cb = steps(blue * (1 - blue) / (1 - red - blue));
  }

  HEADRACE_ANYWHERE Triple operator()(Triple pixel) const {
    const int cb = pixel.second - 512;
    const int cr = pixel.third - 512;
    return {pixel.first + red_by_cr * cr / 4096,
            pixel.first - (green_by_cr * cr + green_by_cb * cb) / 4096,
            pixel.first + blue_by_cb * cb / 4096};
  }

  /// EBU R 103 allows 5% beyond black and white. Luma lies between red, green and blue, so it needs
  /// no test of its own.
  HEADRACE_ANYWHERE bool is_illegal(Triple pixel) const {
    const Triple rgb = (*this)(pixel);
    return rgb.least() < 20 || rgb.most() > 984;
  }

  int red_by_cr;
  int blue_by_cb;
  int green_by_cr;
  int green_by_cb;
};

/// The picture is divided into patches, each of which is sampled at a few points.
struct PatchMemory {
  static constexpr int across = 64;
  static constexpr int down = 8;
  static constexpr int count = across * down;
  static constexpr int points = 8;

  Triple colours[count];  ///< These are the patches' mean red, green and blue.
  int illegal[count];
};

/// Returns a bit for each of red (4), green (2) and blue (1) that stands out, or 0 for grey.
HEADRACE_ANYWHERE int hue_of(Triple rgb) {
  if (rgb.most() - rgb.least() < 128) return 0;
  const int middle = (rgb.most() + rgb.least()) / 2;
  return (rgb.first > middle ? 4 : 0) + (rgb.second > middle ? 2 : 0) +
         (rgb.third > middle ? 1 : 0);
}

/// Returns whether a row of patches shows yellow, cyan, green, magenta, red and blue in turn, as
/// all kinds of bars do. The row is read twice, since a picture that has slipped wraps around.
HEADRACE_ANYWHERE bool shows_bars(const Triple* row) {
  constexpr int narrowest = 3;
  constexpr int most_strays = 2;
  constexpr int hues = 0145236;  // Each octal digit is a hue, and yellow is the last digit.
  int to_come = hues;
  int width = 0;
  int strays = 0;
  for (int x = 0; x < 2 * PatchMemory::across; ++x) {
    const int hue = hue_of(row[x % PatchMemory::across]);
    if (width >= narrowest && hue == to_come / 8 % 8) {
      to_come /= 8;
      width = 0;
    }
    if (hue == to_come % 8) {
      ++width;
      strays = 0;
    } else if (++strays > most_strays) {
      to_come = hues;
      width = 0;
    }
    if (to_come < 8 && width >= narrowest) return true;
  }
  return false;
}

/// A sky has far more green than this.
HEADRACE_ANYWHERE bool is_deck_blue(Triple rgb) {
  constexpr int black = 64;
  const int blue = rgb.third - black;
  const int rest = headrace::max(rgb.first, rgb.second) - black;
  return blue - rest >= 224 && 2 * rest <= blue;
}

template <class Sample>
struct ColourMeasurer {
  HEADRACE_ANYWHERE Triple pixel(std::size_t frame, int x, int y) const {
    const auto ten_bits = [&](int value) { return (value << 10) >> format.bits; };
    const int first = ten_bits(planes[0][(frame * format.height + y) * format.width + x]);
    if (format.model == ColourModel::gray) return {first, 512, 512};
    const std::size_t at = (frame * chroma_height + (y >> format.chroma_shift_y)) * chroma_width +
                           (x >> format.chroma_shift_x);
    return {first, ten_bits(planes[1][at]), ten_bits(planes[2][at])};
  }

  /// Applies the low-pass filter of EBU R 103, which keeps overshoots at edges from counting. It
  /// takes the lines of one field.
  HEADRACE_ANYWHERE Triple filtered(std::size_t frame, int x, int y) const {
    const int line_step = format.field_order == FieldOrder::progressive ? 1 : 2;
    Triple sum{};
    for (int down = -1; down <= 1; ++down) {
      const int line = headrace::clamp(y + down * line_step, 0, format.height - 1);
      for (int across = -3; across <= 3; ++across) {
        const int weight = (down == 0 ? 2 : 1) * (4 - headrace::max(across, -across));
        sum.add(pixel(frame, headrace::clamp(x + across, 0, format.width - 1), line), weight);
      }
    }
    return sum.over(64);
  }

  HEADRACE_ANYWHERE bool is_illegal(Triple value) const {
    return matrix.is_illegal(value) && other_matrix.is_illegal(value);
  }

  /// Each point of a patch has a line and a column of its own. The points keep 2% from the edges,
  /// where blanking and head switching lie.
  HEADRACE_ANYWHERE void sample(std::size_t frame, int column, int row, PatchMemory& memory) const {
    constexpr int points = PatchMemory::points;
    const auto place = [](int index, int count, int length) {
      const int margin = count / 48;
      return (2 * (margin + index) + 1) * length / (2 * (count + 2 * margin));
    };
    Triple sum{};
    int illegal = 0;
    for (int point = 0; point < points; ++point) {
      const int x =
          place(column * points + point * 3 % points, PatchMemory::across * points, format.width);
      const int y =
          top + place(row * points + point, PatchMemory::down * points, format.height - top);
      const Triple value = pixel(frame, x, y);
      sum.add(value, 1);
      if (has_limits && is_illegal(value) && is_illegal(filtered(frame, x, y))) ++illegal;
    }
    const Triple mean = sum.over(points);
    const int patch = row * PatchMemory::across + column;
    memory.colours[patch] = format.model == ColourModel::rgb ? mean : matrix(mean);
    memory.illegal[patch] = illegal;
  }

  HEADRACE_ANYWHERE void operator()(std::size_t frame, Team team, PatchMemory& memory) const {
    constexpr int count = PatchMemory::count;
    const Triple* colours = memory.colours;
    team.each(PatchMemory::across, PatchMemory::down,
              [&](int x, int y) { sample(frame, x, y, memory); });
    const int points = team.sum(count, [&](int i) { return memory.illegal[i]; });
    const int patches = team.sum(count, [&](int i) { return is_deck_blue(colours[i]); });
    const int rows = team.sum(PatchMemory::down,
                              [&](int y) { return shows_bars(colours + y * PatchMemory::across); });
    const int red = team.sum(count, [&](int i) { return colours[i].first; });
    const int green = team.sum(count, [&](int i) { return colours[i].second; });
    const Triple sums{red, green, team.sum(count, [&](int i) { return colours[i].third; })};
    team.once([&] {
      illegal_percent[frame] = static_cast<float>(100 * points) / (count * PatchMemory::points);
      bars[frame] = 100 * rows / PatchMemory::down;
      blue[frame] = 100 * patches / count;
      tint[frame] = headrace::min((sums.most() - sums.least()) / (4 * count), 255);
    });
  }

  PictureFormat format;
  const Sample* planes[3];
  int chroma_width;
  int chroma_height;
  int top;  ///< This many lines lie above the picture.
  bool has_limits;
  /// If the file names no matrix, a colour is illegal only if it is so by both BT.601 and BT.709.
  RgbMatrix matrix;
  RgbMatrix other_matrix;
  std::span<float> illegal_percent;
  std::span<std::uint8_t> bars;
  std::span<std::uint8_t> blue;
  std::span<std::uint8_t> tint;
};

template <class Sample>
void measure_colours(Context& context, const Frames& frames, FrameColours& colours) {
  const PictureFormat format = image::with_guesses(frames.format);
  const Matrix rival = format.matrix == Matrix::bt709 ? Matrix::bt601 : Matrix::bt709;
  const bool has_vbi = format.width == 720 && (format.height == 608 || format.height == 512);
  const auto plane = [&](int index) { return frames.plane<Sample>(index).data(); };
  const ColourMeasurer<Sample> measurer{
      format,
      {plane(0), plane(1), plane(2)},
      format.plane_width(1),
      format.plane_height(1),
      has_vbi ? 32 : 0,
      format.model != ColourModel::rgb && format.range == ColourRange::limited &&
          format.matrix != Matrix::ycgco,
      RgbMatrix(format.matrix),
      RgbMatrix(frames.format.matrix == format.matrix ? format.matrix : rival),
      colours.illegal(),
      colours.bars(),
      colours.blue(),
      colours.tint()};
  for_each_in_teams<PatchMemory>(context, frames.count, measurer, 4);
}

struct Colours : Stage {
  Input<Frames> in{this, "frames"};
  Output<FrameColours> out{this, "colours"};

  double cpu_seconds(Workloads work) const override { return 70e-6 * work[0].rows; }

  void process(Context& context) const override {
    const Frames& frames = context.get(in);
    auto colours = context.allocate<FrameColours>(frames.count);
    (frames.format.bits > 8 ? measure_colours<std::uint16_t>
                            : measure_colours<std::uint8_t>)(context, frames, colours);
    context.put(out, std::move(colours));
  }
};

}  // namespace

HEADRACE_PLUGIN(film_check, registry) {
  registry.add<Colours>("colours",
                        "Measure each frame's colour bars, blue screen and illegal levels");
}

}  // namespace film_check
