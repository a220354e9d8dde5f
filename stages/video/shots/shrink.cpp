// Averages each frame, or a part of it, down to 64 x 36, whatever its shape.
//   small: {use: video.shrink, from: gray, with: {crop: "8,0,704,540"}}
#include <algorithm>
#include <array>
#include <headrace/image/frames.hpp>
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/video/sketches.hpp>
#include <sstream>
#include <string>
#include <vector>

using namespace headrace;

namespace {

/// Divides one axis of the cropped picture into cells. If the axis has fewer pixels than cells,
/// pixels are repeated.
template <int cells>
struct CellAxis {
  HEADRACE_ANYWHERE int first(int cell) const { return start + cell * length / cells; }
  HEADRACE_ANYWHERE int end(int cell) const {
    return headrace::max(first(cell + 1), first(cell) + 1);
  }

  int start;
  int length;
};

struct CellGrid {
  HEADRACE_ANYWHERE std::uint8_t mean(std::uint32_t sum, int x, int y) const {
    const auto pixels = static_cast<std::uint32_t>((across.end(x) - across.first(x)) *
                                                   (down.end(y) - down.first(y)));
    return static_cast<std::uint8_t>((sum + pixels / 2) / pixels);
  }

  CellAxis<Sketch::width> across;
  CellAxis<Sketch::height> down;
};

#if HEADRACE_ON_CUDA

/// Each warp averages one cell, reading along the cell's rows.
__global__ void average_cells(const std::uint8_t* pixels, int pitch, std::size_t frame_size,
                              CellGrid grid, std::uint8_t* small) {
  const int cell = blockIdx.y * blockDim.y + threadIdx.y;
  const int x = cell % Sketch::width;
  const int y = cell / Sketch::width;
  const int width = grid.across.end(x) - grid.across.first(x);
  const int height = grid.down.end(y) - grid.down.first(y);
  const std::uint8_t* corner =
      pixels + blockIdx.x * frame_size + grid.down.first(y) * pitch + grid.across.first(x);
  const int lanes_per_row = headrace::min(width, 32);
  const int rows_at_once = 32 / lanes_per_row;
  const int own_row = threadIdx.x / lanes_per_row;
  std::uint32_t sum = 0;
  for (int column = threadIdx.x % lanes_per_row; column < width && own_row < rows_at_once;
       column += 32) {
    for (int row = own_row; row < height; row += rows_at_once) sum += corner[row * pitch + column];
  }
  sum = warp_sum(sum);
  if (threadIdx.x == 0) small[blockIdx.x * Sketch::size + cell] = grid.mean(sum, x, y);
}

void average(Context& context, const GrayFrames& frames, CellGrid grid, std::uint8_t* small) {
  constexpr int cells_per_block = 8;
  launch(context, average_cells, dim3(frames.count, Sketch::size / cells_per_block),
         dim3(32, cells_per_block), frames.pixels().data(), frames.width, frames.frame_size(), grid,
         small);
}

#else

/// Averages row `y` of cells. It sums down the columns first, in 16 bits, and then across.
void average_row(const std::uint8_t* frame, int pitch, CellGrid grid, int y,
                 std::vector<std::uint16_t>& columns, std::uint8_t* small) {
  constexpr int rows_in_16_bits = 257;
  std::array<std::uint32_t, Sketch::width> sums{};
  for (int top = grid.down.first(y); top < grid.down.end(y); top += rows_in_16_bits) {
    std::ranges::fill(columns, 0);
    std::uint16_t* __restrict to = columns.data();
    for (int row = top; row < min(top + rows_in_16_bits, grid.down.end(y)); ++row) {
      const std::uint8_t* from = frame + row * pitch;
      for (int x = 0; x < pitch; ++x) to[x] += from[x];
    }
    for (int x = 0; x < Sketch::width; ++x) {
      for (int column = grid.across.first(x); column < grid.across.end(x); ++column) {
        sums[x] += to[column];
      }
    }
  }
  for (int x = 0; x < Sketch::width; ++x) small[x] = grid.mean(sums[x], x, y);
}

void average(Context& context, const GrayFrames& frames, CellGrid grid, std::uint8_t* small) {
  const auto average_frame = [&](std::size_t frame) {
    std::vector<std::uint16_t> columns(frames.width);
    for (int y = 0; y < Sketch::height; ++y) {
      average_row(&frames.pixels()[frame * frames.frame_size()], frames.width, grid, y, columns,
                  small + frame * Sketch::size + y * Sketch::width);
    }
  };
  for_each(context, frames.count, average_frame, 8);
}

#endif

struct Shrink : Stage {
  Input<GrayFrames> in{this, "frames"};
  Output<SmallFrames> out{this, "frames"};
  Option<std::string> crop{
      this, "crop", "", "The part of the picture to keep, in stored pixels",
      matching("(( *[0-9]{1,5} *,){2} *[1-9][0-9]{0,4} *, *[1-9][0-9]{0,4} *)?",
               "four whole numbers, as X,Y,WIDTH,HEIGHT")};

  double cpu_seconds(Workloads work) const override { return 0.06e-9 * work[0].elements; }

  void process(Context& context) const override {
    const GrayFrames& frames = context.get(in);
    CellGrid grid{{0, frames.width}, {0, frames.height}};
    if (!(*crop).empty() && frames.count > 0) {
      char comma = 0;
      std::istringstream(*crop) >> grid.across.start >> comma >> grid.down.start >> comma >>
          grid.across.length >> comma >> grid.down.length;
      if (grid.across.start + grid.across.length > frames.width ||
          grid.down.start + grid.down.length > frames.height) {
        throw Error("the crop " + *crop + " (X,Y,WIDTH,HEIGHT) reaches past a picture of " +
                    std::to_string(frames.width) + " x " + std::to_string(frames.height));
      }
    }
    auto small = context.allocate<SmallFrames>(frames.count);
    average(context, frames, grid, small.pixels().data());
    context.put(out, std::move(small));
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<Shrink>("shrink", "Average each frame down to 64 x 36");
}
