// Divides each frame into 32 x 24 cells, and compares their pixels with those of the frame before.
//   cells: {use: film_check.cells, from: gray}
#include <cstdint>
#include <headrace/film_check/types.hpp>
#include <headrace/image/frames.hpp>
#include <headrace/plugin.hpp>
#include <headrace/team.hpp>

using namespace headrace;

namespace film_check {
namespace {

/// This many members of a team share a cell's rows of pixels.
constexpr int lanes = Team::gpu_threads / Cell::across;
constexpr std::uint8_t most_coding_noise = 40;

struct CellSums {
  std::uint32_t level;
  std::uint32_t difference;
  std::uint32_t moved;
};

struct BandMemory {
  CellSums sums[lanes][Cell::across];
};

/// The pixels of a cell along one axis. If the axis has fewer pixels than cells, pixels are
/// repeated.
struct PixelRange {
  HEADRACE_ANYWHERE PixelRange(int cell, int cells, int length)
      : first(cell * length / cells), end(headrace::max((cell + 1) * length / cells, first + 1)) {}

  int first;
  int end;
};

/// Fills one band, which is one row of one frame's cells.
struct BandSummer {
  HEADRACE_ANYWHERE CellSums sum(std::size_t frame, PixelRange columns, PixelRange rows,
                                 int lane) const {
    const std::size_t frame_size = static_cast<std::size_t>(width) * height;
    const std::uint8_t* now = pixels + frame * frame_size;
    const std::uint8_t* then = frame > 0 ? now - frame_size : before;
    CellSums sums{};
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

  HEADRACE_ANYWHERE void operator()(std::size_t band, Team team, BandMemory& memory) const {
    const PixelRange rows(static_cast<int>(band % Cell::down), Cell::down, height);
    team.each(Cell::across, lanes, [&](int x, int lane) {
      memory.sums[lane][x] = sum(band / Cell::down, PixelRange(x, Cell::across, width), rows, lane);
    });
    team.each(Cell::across, [&](int x) {
      CellSums all{};
      for (const auto& lane : memory.sums) {
        all.level += lane[x].level;
        all.difference += lane[x].difference;
        all.moved += lane[x].moved;
      }
      const PixelRange columns(x, Cell::across, width);
      const int area = (columns.end - columns.first) * (rows.end - rows.first);
      Cell& cell = cells[band * Cell::across + x];
      cell.level = std::uint64_t{all.level} * Cell::steps_a_level / area;
      cell.difference = std::uint64_t{all.difference} * Cell::steps_a_level / area;
      cell.moved = headrace::min<std::uint32_t>(all.moved, UINT16_MAX);
    });
  }

  const std::uint8_t* pixels;
  const std::uint8_t* before;  ///< The frame that the batch's first frame is compared with.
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
    // The reel's first frame is compared with itself, and so is the first frame of a new size.
    if (before == nullptr || !frames.same_shape(*before)) before = &frames;
    auto cells = context.allocate<FrameCells>(frames.count);
    const BandSummer summer{frames.pixels().data(), before->pixels().data(), frames.width,
                            frames.height, cells.cells().data()};
    for_each_in_teams<BandMemory>(context, frames.count * Cell::down, summer, Cell::down);
    context.put(out, std::move(cells));
  }
};

}  // namespace

HEADRACE_PLUGIN(film_check, registry) {
  registry.add<Cells>("cells", "Find the level and the change in each of a frame's cells");
}

}  // namespace film_check
