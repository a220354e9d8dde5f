// Reduces each frame's cells to the few numbers that `film_check.judge` reads.
//   measures: {use: film_check.measure, from: cells, with: {contrast: 10}}
#include <cstdint>
#include <cstdlib>
#include <headrace/film_check/types.hpp>
#include <headrace/plugin.hpp>
#include <headrace/team.hpp>
#include <span>

using namespace headrace;

namespace film_check {
namespace {

/// Black bars stay below this level, in both limited and full range.
constexpr int darkest_picture = 24 * Cell::steps_a_level;
constexpr int above_all_values = 1 << 17;

struct RankMemory {
  int values[Cell::count];
};

HEADRACE_ANYWHERE float in_levels(int steps) {
  return static_cast<float>(steps) / Cell::steps_a_level;
}

/// Compares a frame's cells with those of the previous frame.
struct CellComparer {
  /// Returns the cell value that has `rank` others before it in rising order. It bisects the range
  /// of values, and so needs no sort.
  template <class Value>
  HEADRACE_ANYWHERE int nth_smallest(int rank, Value value) const {
    team.each(Cell::count, [&](int i) { memory.values[i] = value(i); });
    int found = 0;
    for (int bit = above_all_values / 2; bit > 0; bit /= 2) {
      const int tried = found + bit;
      const int below = team.sum(Cell::count, [&](int i) { return memory.values[i] < tried; });
      if (below <= rank) found = tried;
    }
    return found;
  }

  HEADRACE_ANYWHERE int change(int i) const { return now[i].level - before[i].level; }
  HEADRACE_ANYWHERE bool is_picture(int i) const {
    return headrace::max(now[i].level, before[i].level) > darkest_picture;
  }

  /// Motion and cuts make some cells brighter and others darker, whereas a change of light moves
  /// most cells the same way.
  HEADRACE_ANYWHERE int brightening() const {
    const int cells = team.sum(Cell::count, [&](int i) { return is_picture(i); });
    const int up = team.sum(Cell::count, [&](int i) { return is_picture(i) && change(i) > 0; });
    const int down = team.sum(Cell::count, [&](int i) { return is_picture(i) && change(i) < 0; });
    if (10 * cells < Cell::count || 4 * headrace::max(up, down) < 3 * cells) return 0;
    constexpr int zero = above_all_values / 2;
    const auto value = [&](int i) { return is_picture(i) ? zero + change(i) : above_all_values; };
    return nth_smallest(cells / 2, value) - zero;
  }

  HEADRACE_ANYWHERE void find_blocks(FrameMeasures::Blocks& blocks) const {
    constexpr int side = FrameMeasures::blocks_across;
    constexpr int width = Cell::across / side;
    constexpr int height = Cell::down / side;
    team.each(side, side, [&](int x, int y) {
      int sum = 0;
      for (int i = 0; i < width * height; ++i) {
        sum += now[(y * height + i / width) * Cell::across + x * width + i % width].level;
      }
      blocks[y * side + x] = sum / (width * height);
    });
  }

  Team team;
  RankMemory& memory;
  const Cell* before;
  const Cell* now;
};

struct FrameMeasurer {
  HEADRACE_ANYWHERE void operator()(std::size_t frame, Team team, RankMemory& memory) const {
    const Cell* now = cells + frame * Cell::count;
    const Cell* before = frame > 0 ? now - Cell::count : before_first;
    const Cell* after = frame + 1 < levels.size() ? now + Cell::count : after_last;
    const CellComparer pair{team, memory, before != nullptr ? before : now, now};

    const int level = pair.nth_smallest(Cell::count / 2, [&](int i) { return now[i].level; });
    const auto is_lit = [&](const Cell* of, int i) {
      return of != nullptr && of[i].level > level + contrast;
    };
    const int lit_cells = team.sum(Cell::count, [&](int i) { return is_lit(now, i); });
    const int lasting_cells = team.sum(Cell::count, [&](int i) {
      return is_lit(now, i) && (is_lit(before, i) || is_lit(after, i));
    });
    const int noise =
        pair.nth_smallest(Cell::count * 3 / 4, [&](int i) { return now[i].difference; });
    const int most =
        pair.nth_smallest(Cell::count - 1, [&](int i) { return std::abs(pair.change(i)); });
    const int pixels = team.sum(Cell::count, [&](int i) { return now[i].moved; });
    const int light = pair.brightening();
    pair.find_blocks(blocks[frame]);
    team.once([&] {
      levels[frame] = in_levels(level);
      lit[frame] = lit_cells;
      lasting[frame] = lasting_cells;
      grain[frame] = in_levels(noise);
      motion[frame] = in_levels(most);
      moved[frame] = pixels;
      brightening[frame] = in_levels(light);
    });
  }

  const Cell* cells;
  const Cell* before_first;  ///< This is null at the reel's start.
  const Cell* after_last;    ///< This is null at the reel's end.
  int contrast;
  std::span<float> levels;
  std::span<std::uint16_t> lit;
  std::span<std::uint16_t> lasting;
  std::span<float> grain;
  std::span<float> motion;
  std::span<std::uint32_t> moved;
  std::span<float> brightening;
  std::span<FrameMeasures::Blocks> blocks;
};

struct Measure : Stage {
  Input<FrameCells> in{this, "cells", Need::neighbours};
  Output<FrameMeasures> out{this, "measures"};
  Option<int> contrast{
      this, "contrast", 10,
      "A cell counts as lit if it is more than this many levels above the frame's median",
      between(1, 255)};

  double cpu_seconds(Workloads work) const override { return 8e-6 * work[0].rows; }

  Margin margin(const Batch& /*sample*/) const override { return {.before = 1, .after = 1}; }

  void process(Context& context) const override {
    const auto cells_of = [](const FrameCells* batch) {
      return batch != nullptr ? batch->cells().data() : nullptr;
    };
    auto rows = context.allocate<FrameMeasures>(context.get(in).count);
    const FrameMeasurer measurer{context.get(in).cells().data(),
                                 cells_of(context.before(in)),
                                 cells_of(context.after(in)),
                                 *contrast * Cell::steps_a_level,
                                 rows.levels(),
                                 rows.lit(),
                                 rows.lasting(),
                                 rows.grain(),
                                 rows.motion(),
                                 rows.moved(),
                                 rows.brightening(),
                                 rows.blocks()};
    for_each_in_teams<RankMemory>(context, rows.count, measurer, 16);
    context.put(out, std::move(rows));
  }
};

}  // namespace

HEADRACE_PLUGIN(film_check, registry) {
  registry.add<Measure>("measure", "Measure each frame's darkness, stillness and change of light");
}

}  // namespace film_check
