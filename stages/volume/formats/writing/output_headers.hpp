// Makes the headers that volume.write puts before little-endian voxels. They are made from the
// layout, whose only text from the input's header is 3D Slicer's segment fields.
#pragma once

#include <cstdint>
#include <headrace/volume_writer.hpp>
#include <string>
#include <vector>

namespace headrace::volume {

struct OutputHeader {
  std::string bytes;
  std::vector<std::string> not_kept{};  ///< Each names something that the header cannot hold.
  /// It is true if the header says that the fourth axis varies fastest, and not slowest.
  bool is_interleaved = false;
};

/// Says how a NRRD or MetaImage header finds its voxels.
struct OutputData {
  std::string file;  ///< It is written as it is. If it is empty, the voxels follow the header.
  bool is_compressed = false;
  std::uint64_t compressed_size = 0;  ///< The header's length does not depend on it.
};

/// Returns a NIfTI-2 header if the user asked for it or an axis is too long for NIfTI-1, and
/// otherwise a NIfTI-1 header.
OutputHeader nifti_header(const VolumeOutput& output);
OutputHeader nrrd_header(const VolumeOutput& output, const OutputData& data);
OutputHeader metaimage_header(const VolumeOutput& output, const OutputData& data);

}  // namespace headrace::volume
