// How blocks and their shifts lie on a frame, for both devices.
//
// A block of a shifted copy shows a moved rectangle of the frame. Along one side, the three
// placements of all blocks have 27 edges between them, and each placement is three of the cells
// between those edges. So pixels are counted once, by cell, and cells are summed.
#pragma once

#include <headrace/video/frame_tables.hpp>

namespace headrace::video {

struct BlockAxis {
  static constexpr int cells_a_block = 3;
  static constexpr int cells = cells_a_block * blocks_across + 2;

  /// Where a cell starts in the frame. `shift` is at most half a block, so edges never cross.
  constexpr int edge(int cell) const {
    return clamp(block_start(cell / cells_a_block, length) + (cell % cells_a_block - 1) * shift, 0,
                 length);
  }
  /// For a copy that is moved in `direction`: -1, 0 or 1.
  static constexpr int first_cell(int block, int direction) {
    return cells_a_block * block + 1 - direction;
  }

  constexpr int block_length(int block) const {
    return block_start(block + 1, length) - block_start(block, length);
  }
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
  /// The zeros that a shift brings into a block.
  constexpr std::uint32_t filled(int column, int row, int direction_x, int direction_y) const {
    return pixels(column, row) -
           x.shown_length(column, direction_x) * y.shown_length(row, direction_y);
  }

  BlockAxis x;
  BlockAxis y;
};

}  // namespace headrace::video
