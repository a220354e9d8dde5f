// Says where the blocks and their shifted copies lie in a frame. Both devices use it.
//
// A block of a shifted copy shows a displaced rectangle of the frame. Along one axis, a block has
// three positions: unshifted, or shifted either way. The positions of all blocks have 27 edges in
// total, which divide the axis into cells, and each position covers three cells. So each pixel is
// counted once, in its cell, and the histogram of a block is a sum of cells.
#pragma once

#include <cstdint>
#include <headrace/video/frame_tables.hpp>

namespace headrace::video {

struct BlockAxis {
  static constexpr int cells_per_block = 3;
  static constexpr int cells = cells_per_block * blocks_across + 2;

  /// Returns the first pixel of a cell. `shift` is at most half a block, so edges never cross.
  constexpr int edge(int cell) const {
    return clamp(block_start(cell / cells_per_block, length) + (cell % cells_per_block - 1) * shift,
                 0, length);
  }
  /// Returns a block's first cell in a copy that is moved in `direction`, which is -1, 0 or 1.
  static constexpr int first_cell(int block, int direction) {
    return cells_per_block * block + 1 - direction;
  }

  constexpr int block_length(int block) const {
    return block_start(block + 1, length) - block_start(block, length);
  }
  /// Returns the length of the part of a shifted block that lies inside the frame.
  constexpr int shown_length(int block, int direction) const {
    return edge(first_cell(block + 1, direction)) - edge(first_cell(block, direction));
  }

  int length;
  int shift;
};

struct BlockGrid {
  constexpr std::uint32_t pixels(int column, int row) const {
    return x.block_length(column) * y.block_length(row);
  }
  /// Returns the number of zero pixels that a shift brings into a block.
  constexpr std::uint32_t filled(int column, int row, int direction_x, int direction_y) const {
    return pixels(column, row) -
           x.shown_length(column, direction_x) * y.shown_length(row, direction_y);
  }

  BlockAxis x;
  BlockAxis y;
};

}  // namespace headrace::video
