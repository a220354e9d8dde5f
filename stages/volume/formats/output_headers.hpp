// Makes the headers that volume.write puts before little-endian voxels. They are made from the
// layout, which holds no text from the input's header, so a patient's name cannot reach them.
#pragma once

#include <headrace/volume/slab.hpp>
#include <string>

namespace headrace::volume {

/// Returns a NIfTI-2 header if `second_version` is set or an axis is too long for NIfTI-1, and
/// otherwise a NIfTI-1 header.
std::string nifti_header(const VolumeLayout& layout, Scalar scalar, bool second_version);
/// These two name `data_file` as it is given. If it is empty, the voxels must follow the header.
std::string nrrd_header(const VolumeLayout& layout, Scalar scalar, const std::string& data_file);
std::string metaimage_header(const VolumeLayout& layout, Scalar scalar,
                             const std::string& data_file);

}  // namespace headrace::volume
