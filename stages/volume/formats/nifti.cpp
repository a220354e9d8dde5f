// Reads NIfTI 1 and 2, and makes their headers. A volume is one file, or a pair of .hdr and .img
// files, as in Analyze 7.5, which is read too.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nifti2_io.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <headrace/random_file.hpp>

#include "volume/formats/header_fields.hpp"
#include "volume/formats/header_warnings.hpp"
#include "volume/formats/output_headers.hpp"
#include "volume/formats/streamed_reader.hpp"

namespace headrace::volume {
namespace {

namespace fs = std::filesystem;

constexpr std::array<int, 10> nifti_types = {DT_UINT8,   DT_INT8,   DT_UINT16, DT_INT16,
                                             DT_UINT32,  DT_INT32,  DT_UINT64, DT_INT64,
                                             DT_FLOAT32, DT_FLOAT64};
/// A unit's length in millimetres, indexed by its NIfTI code. An unknown unit counts as 1 mm.
constexpr std::array<double, 8> millimetres = {1, 1000, 1, 0.001, 1, 1, 1, 1};

Encoding nifti_encoding(const fs::path& file) {
  return starts_with(file, "\x1f\x8b") ? Encoding::deflate : Encoding::raw;
}

/// Returns the .img file that belongs to an .hdr file, or an empty path for any other file.
fs::path nifti_data_file(const fs::path& header) {
  fs::path name = header.extension() == ".gz" ? header.stem() : header.filename();
  if (name.extension() != ".hdr" && name.extension() != ".HDR") return {};
  name.replace_extension(name.extension() == ".hdr" ? ".img" : ".IMG");
  const fs::path compressed = name.string() + ".gz";
  return data_file_beside(
      header, !exists(header.parent_path() / name) && exists(header.parent_path() / compressed)
                  ? compressed
                  : name);
}

bool are_orthogonal(const std::array<Vector, 3>& axes) {
  return std::ranges::all_of(std::array{0, 1, 2}, [&](int axis) {
    const Vector& a = axes[axis];
    const Vector& b = axes[(axis + 1) % 3];
    return std::abs(a[0] * b[0] + a[1] * b[1] + a[2] * b[2]) < 1e-4;
  });
}

bool is_right_handed(const std::array<Vector, 3>& axes) {
  const auto& [a, b, c] = axes;
  return a[0] * (b[1] * c[2] - b[2] * c[1]) + a[1] * (b[2] * c[0] - b[0] * c[2]) +
             a[2] * (b[0] * c[1] - b[1] * c[0]) >
         0;
}

double distance_between(const Vector& a, const Vector& b) {
  return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
}

/// Holds the position that one of a header's two transforms gives.
struct NiftiPlace {
  Vector origin{};
  std::array<Vector, 3> axes{};  ///< These are unit vectors.
};

template <class Header>
NiftiPlace quaternion_place(const Header& header) {
  const nifti_dmat44 matrix =
      nifti_quatern_to_dmat44(header.quatern_b, header.quatern_c, header.quatern_d, 0, 0, 0, 1, 1,
                              1, header.pixdim[0] < 0 ? -1 : 1);
  NiftiPlace place{{header.qoffset_x, header.qoffset_y, header.qoffset_z}};
  for (int i = 0; i < 3; ++i) place.axes[i] = {matrix.m[0][i], matrix.m[1][i], matrix.m[2][i]};
  return place;
}

class NiftiReader final : public StreamedReader, public HeaderWarnings {
 public:
  explicit NiftiReader(const fs::path& file) {
    std::string bytes(sizeof(nifti_2_header), '\0');
    bytes.resize(ByteStream::open(file, 0, nifti_encoding(file))
                     ->read(std::as_writable_bytes(std::span(bytes))));
    const auto size = number_at<std::uint32_t>(bytes, 0);
    const std::uint32_t native_size = min(size, __builtin_bswap32(size));
    if (native_size == sizeof(nifti_1_header)) {
      open(file, number_at<nifti_1_header>(bytes, 0), 1, size != native_size);
    } else if (native_size == sizeof(nifti_2_header)) {
      open(file, number_at<nifti_2_header>(bytes, 0), 2, size != native_size);
    } else {
      throw Error("not a NIfTI file");
    }
  }

 private:
  template <class Header>
  void open(const fs::path& file, Header header, int version, bool is_big_endian) {
    if (is_big_endian) swap_nifti_header(&header, version);
    if (header.dim[0] < 1 || header.dim[0] > 7) {
      throw Error("the header's number of axes is broken");
    }
    std::vector<std::int64_t> sides;
    for (int axis = 0; axis < header.dim[0]; ++axis) {
      sides.push_back(+header.dim[axis + 1]);
      const double step = std::abs(header.pixdim[axis + 1]);
      if (axis < 4 && step > 0 && std::isfinite(step)) layout.spacing.at(axis) = step;
    }
    settle_shape(sides);
    layout.has_spacing = true;
    if (NIFTI_VERSION(header) != 0) {
      read_geometry(header);
    } else {
      layout.axes[1] = {0, 1, 0};  // Analyze's rows run from back to front.
    }

    const fs::path image = nifti_data_file(file);
    VoxelData data{image.empty() ? file : image};
    data.encoding = nifti_encoding(data.file);
    layout.format = data.encoding == Encoding::raw && image.empty() ? "nii" : "nii.gz";
    const auto offset = static_cast<double>(header.vox_offset);
    if (!(offset >= 0 && offset < 0x1p62)) {
      throw Error("the header's offset of the voxels is broken");
    }
    data.skip = max<std::int64_t>(std::llround(offset), image.empty() ? sizeof(Header) + 4 : 0);
    data.is_big_endian = is_big_endian;
    data.stored.scalar = scalar_in(nifti_types, [&](int code) { return code == header.datatype; });
    const int bits = 8 * static_cast<int>(size_of(data.stored.scalar));
    if (header.bitpix != 0 && header.bitpix != bits) {
      conflicts.push_back(
          fmt::format("bitpix gives {} bits a voxel and datatype gives {}, so datatype was used",
                      +header.bitpix, bits));
    }
    if (header.scl_slope != 0 && std::isfinite(header.scl_slope)) {
      data.stored.slope = header.scl_slope;
      data.stored.intercept = std::isfinite(header.scl_inter) ? header.scl_inter : 0;
    }
    open_data(data);
  }

  /// Reads the geometry from the matrix (sform) if there is one, as nibabel does, and otherwise
  /// from the quaternion (qform).
  template <class Header>
  void read_geometry(const Header& header) {
    layout.unit_in_mm = millimetres.at(XYZT_TO_SPACE(header.xyzt_units));
    layout.nifti_time_unit = XYZT_TO_TIME(header.xyzt_units);
    if (header.sform_code <= 0 && header.qform_code <= 0) return;
    const Vector stated{layout.spacing[0], layout.spacing[1], layout.spacing[2]};
    if (header.sform_code <= 0) {
      set_place(quaternion_place(header), stated, header.qform_code);
      return;
    }
    layout.nifti_space = header.sform_code;
    const auto column = [&](int i) {
      return Vector{header.srow_x[i], header.srow_y[i], header.srow_z[i]};
    };
    settle_place(column(3), {column(0), column(1), column(2)});
    Vector pixdim{};
    bool do_sizes_differ = false;
    for (int axis = 0; axis < 3; ++axis) {
      const bool is_stated = axis < header.dim[0] && std::isnormal(header.pixdim[axis + 1]);
      pixdim[axis] = is_stated ? stated[axis] : layout.spacing[axis];
      do_sizes_differ |= std::abs(layout.spacing[axis] / pixdim[axis] - 1) > 1e-3;
      // Where the two agree, pixdim is preferred, since it has been rounded less often.
      if (std::abs(layout.spacing[axis] / stated[axis] - 1) < 1e-6) {
        layout.spacing[axis] = stated[axis];
      }
    }
    if (do_sizes_differ) {
      settle_size_conflict(header, pixdim);
    } else if (header.qform_code > 0) {
      compare_with_qform(quaternion_place(header), header.qform_code);
    }
  }

  void set_place(const NiftiPlace& place, const Vector& spacing, int space) {
    settle_place(place.origin, place.axes);
    std::ranges::copy(spacing, layout.spacing.begin());
    layout.nifti_space = space;
  }

  /// Prefers pixdim and the qform to an sform with other voxel sizes, as ITK does. A sheared sform
  /// is kept, since nothing else in the header can describe its grid.
  template <class Header>
  void settle_size_conflict(const Header& header, const Vector& pixdim) {
    const std::string conflict =
        fmt::format("pixdim gives voxels of {:g} and the sform gives {:g}",
                    fmt::join(pixdim, " x "), fmt::join(std::span(layout.spacing).first(3), " x "));
    if (!are_orthogonal(layout.axes)) {
      conflicts.push_back(conflict + ", so the sform, which is sheared, was used");
    } else if (header.qform_code > 0) {
      conflicts.push_back(conflict + ", so pixdim and the qform were used");
      set_place(quaternion_place(header), pixdim, header.qform_code);
    } else {
      conflicts.push_back(conflict + ", so pixdim was used");
      std::ranges::copy(pixdim, layout.spacing.begin());
    }
  }

  /// Notes a qform that contradicts the sform in `layout`. Transforms into different spaces may
  /// differ, but may not mirror each other.
  void compare_with_qform(const NiftiPlace& qform, int space) {
    if (is_right_handed(qform.axes) != is_right_handed(layout.axes)) {
      conflicts.emplace_back(
          "the qform mirrors the sform, so left and right may be swapped; the sform was used");
      return;
    }
    if (space != layout.nifti_space || !are_orthogonal(layout.axes)) return;
    // A float32 quaternion gives a direction only to about 0.001 when the rotation is near 180°.
    constexpr double direction_tolerance = 0.01;
    const double origin_tolerance = 0.1 * std::ranges::min(std::span(layout.spacing).first(3));
    bool do_agree = distance_between(qform.origin, layout.origin) <= origin_tolerance;
    for (int axis = 0; axis < 3; ++axis) {
      do_agree &= distance_between(qform.axes[axis], layout.axes[axis]) <= direction_tolerance;
    }
    if (do_agree) return;
    conflicts.emplace_back(
        "the qform and the sform give different positions in the same space, so the sform was "
        "used");
  }
};

Facts describe_nifti(const fs::path& file) {
  NiftiReader reader(file);
  Facts facts = describe_volume(reader);
  if (!reader.conflicts.empty()) {
    facts.emplace_back("header_conflict", fmt::format("{}", fmt::join(reader.conflicts, "; ")));
  }
  return facts;
}

template <class Header>
void write_geometry(Header& header, const VolumeLayout& layout, double factor) {
  nifti_dmat44 matrix{};
  for (int column = 0; column < 4; ++column) {
    const auto numbers = column < 3
                             ? scaled(layout.axes[column], layout.spacing[column] * factor, 3)
                             : scaled(layout.origin, factor, 3);
    header.srow_x[column] = matrix.m[0][column] = numbers[0];
    header.srow_y[column] = matrix.m[1][column] = numbers[1];
    header.srow_z[column] = matrix.m[2][column] = numbers[2];
  }
  header.sform_code = layout.nifti_space;
  if (!are_orthogonal(layout.axes)) return;  // A quaternion cannot shear.
  Vector quaternion{};
  double handedness = 1;
  nifti_dmat44_to_quatern(matrix, quaternion.data(), &quaternion[1], &quaternion[2], nullptr,
                          nullptr, nullptr, nullptr, nullptr, nullptr, &handedness);
  header.qform_code = layout.nifti_space;
  header.pixdim[0] = handedness;
  header.quatern_b = quaternion[0];
  header.quatern_c = quaternion[1];
  header.quatern_d = quaternion[2];
  header.qoffset_x = matrix.m[0][3];
  header.qoffset_y = matrix.m[1][3];
  header.qoffset_z = matrix.m[2][3];
}

template <class Header>
std::string make_nifti_header(const VolumeLayout& layout, Scalar scalar, const char* magic) {
  Header header{};
  header.sizeof_hdr = sizeof(Header);
  std::memcpy(header.magic, magic, sizeof(header.magic));
  header.datatype = nifti_types.at(static_cast<std::size_t>(scalar));
  header.bitpix = 8 * size_of(scalar);
  header.vox_offset = sizeof(Header) + 4;
  header.scl_slope = 1;
  const int unit =
      layout.unit_in_mm == millimetres[NIFTI_UNITS_MICRON] ? NIFTI_UNITS_MICRON : NIFTI_UNITS_MM;
  const double factor = layout.unit_in_mm / millimetres.at(unit);
  header.xyzt_units = (layout.has_spacing ? unit : 0) | layout.nifti_time_unit;
  header.dim[0] = sides_of(layout).size();
  header.pixdim[0] = 1;
  for (int axis = 0; axis < 7; ++axis) {
    header.dim[axis + 1] = axis < 4 ? layout.shape[axis] : 1;
    header.pixdim[axis + 1] = axis < 4 ? layout.spacing[axis] * (axis < 3 ? factor : 1) : 1;
  }
  if (layout.has_place) write_geometry(header, layout, factor);
  // Four zeros say that there are no extensions.
  return std::string(reinterpret_cast<const char*>(&header), sizeof(Header)).append(4, '\0');
}

}  // namespace

std::string nifti_header(const VolumeLayout& layout, Scalar scalar, bool second_version) {
  return second_version || std::ranges::max(layout.shape) > INT16_MAX
             ? make_nifti_header<nifti_2_header>(layout, scalar, "n+2\0\r\n\032\n")
             : make_nifti_header<nifti_1_header>(layout, scalar, "n+1");
}

HEADRACE_PLUGIN(volume, registry) {
  Format format = volume_format<NiftiReader>("nifti", {".hdr", ".hdr.gz", ".nii", ".nii.gz"});
  format.describe = describe_nifti;
  format.data_file = nifti_data_file;
  registry.add(format);
}

}  // namespace headrace::volume
