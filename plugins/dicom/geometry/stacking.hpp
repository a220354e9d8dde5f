// Stacks the frames of a series onto an evenly spaced grid, and says why if they do not fit one.
#pragma once

#include <array>
#include <cstddef>
#include <headrace/volume_reader.hpp>
#include <span>
#include <vector>

#include "../dicom_file.hpp"
#include "repeats.hpp"
#include "spacing.hpp"

namespace headrace::dicom {

/// A slice of the grid lies `weight` of the way from one frame of a stack to the next.
struct GridSlice {
  std::size_t frame = 0;
  double weight = 0;
};

struct Stack {
  std::vector<Frame> frames;      ///< They are sorted by phase, and then along their normal.
  std::vector<GridSlice> slices;  ///< These too hold one phase after another.
  std::size_t phases = 1;
  /// This leads from one slice to the next. It leaves the normal if the gantry was tilted, which
  /// shears the grid.
  Vector step{};
  std::vector<VolumeWarning> warnings;
};

/// Takes frames of one orientation. Throws if they do not lie on one line, or their spacing is
/// irregular. It also throws if a slice is missing, unless `salvage` is set.
Stack stack_of(const std::vector<Frame>& frames, bool salvage, const Files& files);

/// Takes two or more piles, in their order along `normal`.
Spacing spacing_of(const std::vector<Pile>& piles, const Vector& normal);

}  // namespace headrace::dicom
