// Extracts features of each small frame that flicker, flashes, scratches and black bars do not
// alter.
//   sketches: {use: video.sketch, from: small}
#include <cstdint>
#include <cstdlib>
#include <headrace/plugin.hpp>
#include <headrace/team.hpp>
#include <headrace/video/frame_tables.hpp>
#include <headrace/video/sketches.hpp>

using namespace headrace;

namespace {

constexpr int width = Sketch::width;
constexpr int height = Sketch::height;
constexpr int border = 4;
constexpr int full_weight = 8;

/// A picture with a border, so that filters need no bounds checks.
using Padded = std::int16_t[height + 2 * border][width + 2 * border];

struct SketchMemory {
  Padded padded;
  std::int16_t columns[height][width + 2 * border];
  std::int16_t means[height][width];
  std::int16_t edges[height][width];
  /// A row's or column's weight runs from 0 in a bar to `full_weight` in the picture.
  std::int16_t row_weights[height];
  std::int16_t column_weights[width];
  std::int16_t lines[width];
  std::int16_t histograms[4][gray_levels];
};

struct Sketcher {
  /// Fills `padded` with `value(x, y)`, and repeats the outermost pixels in its border.
  template <class Value>
  HEADRACE_ANYWHERE void pad(Value value) const {
    team.each(width, height + 2 * border, [&](int x, int y) {
      memory.padded[y][border + x] = value(x, headrace::clamp(y - border, 0, height - 1));
    });
    team.each(border, height + 2 * border, [&](int x, int y) {
      memory.padded[y][x] = memory.padded[y][border];
      memory.padded[y][border + width + x] = memory.padded[y][border + width - 1];
    });
  }

  /// Applies a box filter to `padded`, and writes the means times `scale` to `means`. The values in
  /// `padded` must be below 2,048, so that the column sums fit in 16 bits.
  template <int radius, int scale>
  HEADRACE_ANYWHERE void find_means() const {
    constexpr int side = 2 * radius + 1;
    team.each(width + 2 * border, height, [&](int x, int y) {
      std::int16_t sum = 0;
      for (int dy = -radius; dy <= radius; ++dy) sum += memory.padded[border + y + dy][x];
      memory.columns[y][x] = sum;
    });
    team.each(width, height, [&](int x, int y) {
      unsigned sum = 0;
      for (int dx = -radius; dx <= radius; ++dx) sum += memory.columns[y][border + x + dx];
      memory.means[y][x] =
          static_cast<std::int16_t>((sum * scale + side * side / 2) / (side * side));
    });
  }

  /// Weights each row or each column, and returns the sum of the weights. A line that is uniform
  /// from end to end, at any level, belongs to a bar. The weight grows gradually with the line's
  /// range of levels, so that noise cannot switch a line between bar and picture.
  template <int count, int length, class Pixel>
  HEADRACE_ANYWHERE int weigh_lines(std::int16_t* weights, Pixel pixel) const {
    constexpr int uniform_range = 2;
    team.each(count, [&](int line) {
      std::uint8_t least = UINT8_MAX;
      std::uint8_t most = 0;
      for (int i = 0; i < length; ++i) {
        least = headrace::min(least, pixel(line, i));
        most = headrace::max(most, pixel(line, i));
      }
      weights[line] = headrace::clamp(most - least - uniform_range, 0, full_weight);
    });
    // Real bars leave more than a third of the picture. If less is left, the picture is something
    // small on a uniform background, such as a title.
    return headrace::max(team.sum(count, [&](int line) { return weights[line]; }),
                         count * full_weight / 3);
  }

  /// Applies a band-pass filter that keeps features of about 3 to 7 pixels. Finer ones move with
  /// gate weave, and coarser ones change with the lighting.
  HEADRACE_ANYWHERE void find_edges() const {
    pad([&](int x, int y) { return sketch.gray[y * width + x]; });
    find_means<3, 16>();
    team.each(width + 2 * border, height, [&](int x, int y) {
      memory.columns[y][x] = memory.padded[border + y - 1][x] + 2 * memory.padded[border + y][x] +
                             memory.padded[border + y + 1][x];
    });
    team.each(width, height, [&](int x, int y) {
      const std::int16_t* column = &memory.columns[y][border + x];
      memory.edges[y][x] = (column[-1] + 2 * column[0] + column[1] - memory.means[y][x]) *
                           memory.row_weights[y] * memory.column_weights[x] /
                           (full_weight * full_weight);
    });
  }

  /// Removes lines that cross the whole picture, such as scratches and the edges of bars. `rows`
  /// and `columns` are the sums of the weights.
  HEADRACE_ANYWHERE void remove_lines(int rows, int columns) const {
    team.each(height, [&](int y) {
      int sum = 0;
      for (int x = 0; x < width; ++x) sum += memory.edges[y][x];
      memory.lines[y] = full_weight * sum / columns;
    });
    team.each(width, height, [&](int x, int y) {
      memory.edges[y][x] -= memory.lines[y] * memory.column_weights[x] / full_weight;
    });
    team.each(width, [&](int x) {
      int sum = 0;
      for (int y = 0; y < height; ++y) sum += memory.edges[y][x];
      memory.lines[x] = full_weight * sum / rows;
    });
    team.each(width, height, [&](int x, int y) {
      memory.edges[y][x] -= memory.lines[x] * memory.row_weights[y] / full_weight;
    });
  }

  /// Divides the edges by the sum of the local and the whole frame's contrast, so that dim corners
  /// still count but the grain of an empty sky counts little. It then sums the energy of each
  /// block.
  HEADRACE_ANYWHERE void find_detail(int contrast) const {
    constexpr int noise = 12;
    pad([&](int x, int y) { return headrace::min(std::abs(memory.edges[y][x]), 2047); });
    find_means<4, 1>();
    team.each(width, height, [&](int x, int y) {
      const int divisor = noise + contrast / 16 + memory.means[y][x];
      const auto detail = static_cast<int>(64.F * memory.edges[y][x] / static_cast<float>(divisor) +
                                           (Sketch::flat + 0.5F));
      sketch.detail[y * width + x] = headrace::clamp(detail, 1, 255);
    });
    team.each(width, height / Sketch::block_height, [&](int x, int band) {
      std::int16_t sum = 0;
      for (int y = 0; y < Sketch::block_height; ++y) {
        sum +=
            std::abs(sketch.detail[(band * Sketch::block_height + y) * width + x] - Sketch::flat);
      }
      memory.means[band][x] = sum;
    });
    team.each(width / Sketch::block_width, height / Sketch::block_height, [&](int block, int band) {
      std::int16_t sum = 0;
      for (int x = 0; x < Sketch::block_width; ++x) {
        sum += memory.means[band][block * Sketch::block_width + x];
      }
      sketch.block_energies[band * (width / Sketch::block_width) + block] = sum;
    });
  }

  /// Finds the mean level of each sixteenth of each quarter's pixels, from the darkest up.
  HEADRACE_ANYWHERE void find_tones(int level) const {
    constexpr int pixels_per_tone = Sketch::size / 4 / Sketch::tones_a_quarter;
    team.each(gray_levels, 4, [&](int bin, int quarter) { memory.histograms[quarter][bin] = 0; });
    team.each(4, [&](int quarter) {
      std::int16_t* counts = memory.histograms[quarter];
      const std::uint8_t* corner =
          &sketch.gray[quarter / 2 * Sketch::size / 2 + quarter % 2 * width / 2];
      for (int x = 0; x < width / 2; ++x) {
        for (int y = 0; y < height / 2; ++y) ++counts[corner[y * width + x]];
      }
      int bin = 0;
      for (int tone = 0; tone < Sketch::tones_a_quarter; ++tone) {
        int sum = 0;
        int wanted = pixels_per_tone;
        for (; counts[bin] < wanted; ++bin) {
          sum += counts[bin] * bin;
          wanted -= counts[bin];
        }
        counts[bin] -= wanted;
        sketch.tones[quarter * Sketch::tones_a_quarter + tone] =
            16 * (sum + wanted * bin) / pixels_per_tone - level;
      }
    });
  }

  HEADRACE_ANYWHERE void make_sketch(const std::uint8_t* pixels) const {
    team.each(Sketch::size, [&](int i) { sketch.gray[i] = pixels[i]; });
    const int rows = weigh_lines<height, width>(
        memory.row_weights, [&](int y, int x) { return sketch.gray[y * width + x]; });
    const int columns = weigh_lines<width, height>(
        memory.column_weights, [&](int x, int y) { return sketch.gray[y * width + x]; });
    find_edges();
    remove_lines(rows, columns);
    const int strength = team.sum(height, [&](int y) {
      int sum = 0;
      for (int x = 0; x < width; ++x) sum += std::abs(memory.edges[y][x]);
      return sum;
    });
    const auto contrast = static_cast<int>(std::int64_t{16} * full_weight * full_weight * strength /
                                           (rows * columns));
    find_detail(contrast);
    const int sum = team.sum(Sketch::size, [&](int i) { return sketch.gray[i]; });
    const int level = 16 * sum / Sketch::size;
    find_tones(level);
    const int energy = team.sum(Sketch::blocks, [&](int i) { return sketch.block_energies[i]; });
    team.once([&] {
      sketch.energy = energy;
      sketch.sum = sum;
      sketch.level = level;
      sketch.contrast = contrast;
    });
  }

  Team team;
  SketchMemory& memory;
  Sketch& sketch;
};

struct SketchStage : Stage {
  Input<SmallFrames> in{this, "frames"};
  Output<Sketches> out{this, "sketches"};

  double cpu_seconds(Workloads work) const override { return 15e-6 * work[0].rows; }

  void process(Context& context) const override {
    const std::uint8_t* pixels = context.get(in).pixels().data();
    auto sketches = context.allocate<Sketches>(context.get(in).count);
    Sketch* rows = sketches.rows().data();
    const auto make_sketch = [=] HEADRACE_ANYWHERE(std::size_t frame, Team team,
                                                   SketchMemory & memory) {
      Sketcher{team, memory, rows[frame]}.make_sketch(pixels + frame * Sketch::size);
    };
    for_each_in_teams<SketchMemory>(context, sketches.count, make_sketch, 16);
    context.put(out, std::move(sketches));
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<SketchStage>("sketch", "Keep each small frame's detail and tones");
}
