// Divides each frame into 32 x 24 cells, and compares their pixels with those of the frame before.
//   cells: {use: film_check.cells, from: gray}
#include <headrace/film_check/types.hpp>
#include <headrace/image/frames.hpp>
#include <headrace/plugin.hpp>
#include <headrace/team.hpp>

namespace film_check {
namespace {

/// The rows of a cell are dealt out to this many members of a team.
constexpr int lanes = Team::gpu_threads / Cell::across;
constexpr std::uint8_t most_coding_noise = 40;

struct Sums {
  std::uint32_t level;
  std::uint32_t difference;
  std::uint32_t moved;
};

struct BandDesk {
  Sums sums[lanes][Cell::across];
};

/// The pixels of a cell along one side. A side that is too short repeats them.
struct Reach {
  HEADRACE_ANYWHERE Reach(int cell, int cells, int length)
      : first(cell * length / cells), end(headrace::max((cell + 1) * length / cells, first + 1)) {}

  int first;
  int end;
};

/// Fills one row of one frame's cells.
struct Bands {
  HEADRACE_ANYWHERE Sums sum(std::size_t frame, Reach columns, Reach rows, int lane) const {
    const std::size_t frame_size = static_cast<std::size_t>(width) * height;
    const std::uint8_t* now = pixels + frame * frame_size;
    const std::uint8_t* then = frame > 0 ? now - frame_size : before;
    Sums sums{};
    for (int y = rows.first + lane; y < rows.end; y += lanes) {
      for (int i = y * width + columns.first; i < y * width + columns.end; ++i) {
        const std::uint8_t gap = headrace::max(now[i], then[i]) - headrace::min(now[i], then[i]);
        sums.level += now[i];
        sums.difference += gap;
        sums.moved += gap > most_coding_noise ? 1 : 0;
      }
    }
    return sums;
  }

  HEADRACE_ANYWHERE void operator()(std::size_t band, Team team, BandDesk& desk) const {
    const Reach rows(static_cast<int>(band % Cell::down), Cell::down, height);
    team.each(Cell::across, lanes, [&](int x, int lane) {
      desk.sums[lane][x] = sum(band / Cell::down, Reach(x, Cell::across, width), rows, lane);
    });
    team.each(Cell::across, [&](int x) {
      Sums all{};
      for (const auto& lane : desk.sums) {
        all.level += lane[x].level;
        all.difference += lane[x].difference;
        all.moved += lane[x].moved;
      }
      const Reach columns(x, Cell::across, width);
      const int area = (columns.end - columns.first) * (rows.end - rows.first);
      Cell& cell = cells[band * Cell::across + x];
      cell.level = std::uint64_t{all.level} * Cell::steps_a_level / area;
      cell.difference = std::uint64_t{all.difference} * Cell::steps_a_level / area;
      cell.moved = headrace::min<std::uint32_t>(all.moved, UINT16_MAX);
    });
  }

  const std::uint8_t* pixels;
  const std::uint8_t* before;  ///< What the first frame is compared with.
  int width;
  int height;
  Cell* cells;
};

struct Cells : Stage {
  Input<GrayFrames> in{this, "frames", Need::neighbours};
  Output<FrameCells> out{this, "cells"};

  double cpu_seconds(Workloads work) const override { return 0.43e-9 * work[0].elements; }

  void process(Context& context) const override {
    const GrayFrames& frames = context.get(in);
    const GrayFrames* before = context.before(in);
    // The reel's first frame, and the first of a new size, is compared with itself.
    if (before == nullptr || !frames.same_shape(*before)) before = &frames;
    auto cells = context.allocate<FrameCells>(frames.count);
    const Bands bands{frames.pixels().data(), before->pixels().data(), frames.width, frames.height,
                      cells.cells().data()};
    for_each_in_teams<BandDesk>(context, frames.count * Cell::down, bands, Cell::down);
    context.put(out, std::move(cells));
  }
};

}  // namespace

HEADRACE_PLUGIN(film_check, registry) {
  registry.add<Cells>("cells", "Find the level and the change in each of a frame's cells");
}

}  // namespace film_check
