// Says which values the stored numbers of frames stand for.
#pragma once

#include <headrace/volume_reader.hpp>
#include <span>
#include <string>
#include <vector>

#include "../dicom_file.hpp"

namespace headrace::dicom {

/// Returns a type that holds every value that the frames' headers allow. Frames with one type and
/// scale keep both, unless their values fit 16-bit integers.
VoxelType voxel_type_of(std::span<const Frame> frames, const std::vector<Header>& headers);

/// Returns a frame's numbers as a slice of a volume of the given type. It changes them in place: it
/// clears the bits above those stored, except in padding, and may apply the scale.
StoredSlice slice_of(std::string& numbers, const Frame& frame, const PixelLayout& pixels,
                     const VoxelType& type);

}  // namespace headrace::dicom
