// The headers that volume.write puts before little-endian voxels. They are made from the layout
// alone, which holds none of the source's text.
#pragma once

#include "volume/formats/header_fields.hpp"

namespace headrace::volume {

/// The second version is also taken where a side is too long for the first.
std::string nifti_header(const VolumeLayout& layout, Scalar scalar, bool second_version);
/// With no `data_file`, the voxels follow.
std::string nrrd_header(const VolumeLayout& layout, Scalar scalar, const std::string& data_file);
std::string metaimage_header(const VolumeLayout& layout, Scalar scalar,
                             const std::string& data_file);

}  // namespace headrace::volume
