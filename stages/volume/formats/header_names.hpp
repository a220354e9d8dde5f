// The names that NRRD and MetaImage headers have for types of voxel and kinds of axis.
#pragma once

#include <array>
#include <string_view>
#include <utility>

namespace headrace::volume {

inline constexpr std::array<std::string_view, 10> metaimage_types = {
    "MET_UCHAR", "MET_CHAR",       "MET_USHORT",    "MET_SHORT", "MET_UINT",
    "MET_INT",   "MET_ULONG_LONG", "MET_LONG_LONG", "MET_FLOAT", "MET_DOUBLE"};

/// In NRRD, each `Scalar` has the name that Headrace writes, and a list of aliases with their
/// spaces removed.
inline constexpr std::array<std::pair<std::string_view, std::string_view>, 10> nrrd_types = {
    {{"uint8", " uchar unsignedchar uint8_t "},
     {"int8", " signedchar int8_t "},
     {"uint16", " ushort unsignedshort unsignedshortint uint16_t "},
     {"int16", " short shortint signedshort signedshortint int16_t "},
     {"uint32", " uint unsignedint uint32_t "},
     {"int32", " int signedint int32_t "},
     {"uint64", " ulonglong unsignedlonglong unsignedlonglongint uint64_t "},
     {"int64", " longlong longlongint signedlonglong signedlonglongint int64_t "},
     {"float", ""},
     {"double", ""}}};

/// These are all of NRRD's fields, without their spaces.
inline constexpr std::string_view nrrd_fields =
    " axismaxs axismins blocksize byteskip centerings centers content datafile dimension encoding "
    "endian kinds labels lineskip max measurementframe min number oldmax oldmin sampleunits sizes "
    "space spacedimension spacedirections spaceorigin spaceunits spacings thicknesses type units ";

/// An axis of one of these kinds holds the components of each voxel.
inline constexpr auto nrrd_component_kinds =
    std::to_array<std::string_view>({"point",
                                     "vector",
                                     "covariant-vector",
                                     "normal",
                                     "complex",
                                     "2-vector",
                                     "3-color",
                                     "RGB-color",
                                     "HSV-color",
                                     "XYZ-color",
                                     "4-color",
                                     "RGBA-color",
                                     "3-vector",
                                     "3-gradient",
                                     "3-normal",
                                     "4-vector",
                                     "quaternion",
                                     "2D-symmetric-matrix",
                                     "2D-masked-symmetric-matrix",
                                     "2D-matrix",
                                     "2D-masked-matrix",
                                     "3D-symmetric-matrix",
                                     "3D-masked-symmetric-matrix",
                                     "3D-matrix",
                                     "3D-masked-matrix"});

}  // namespace headrace::volume
