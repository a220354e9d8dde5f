// Reads NIfTI 1 and 2. A volume is one file, or a pair of .hdr and .img files, as in Analyze 7.5,
// which is read too.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <headrace/random_file.hpp>

#include "volume/formats/data_file.hpp"
#include "volume/formats/header_fields.hpp"
#include "volume/formats/nifti_fields.hpp"
#include "volume/formats/streamed_reader.hpp"
#include "volume/geometry/affine.hpp"

namespace headrace::volume {
namespace {

namespace fs = std::filesystem;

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

bool is_right_handed(const std::array<Vector, 3>& axes) { return Affine::determinant_of(axes) > 0; }

/// Returns whether the intent makes the numbers along the fifth axis one vector or matrix.
bool is_vector_intent(int intent) {
  return (intent >= NIFTI_INTENT_GENMATRIX && intent <= NIFTI_INTENT_QUATERNION) ||
         intent == NIFTI_INTENT_RGB_VECTOR || intent == NIFTI_INTENT_RGBA_VECTOR;
}

class NiftiReader final : public StreamedReader {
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
    const bool is_analyze = NIFTI_VERSION(header) == 0;
    if (!is_analyze) {
      layout.meaning = {
          header.intent_code, {header.intent_p1, header.intent_p2, header.intent_p3}, {}};
    }
    read_shape(header);
    if (is_analyze) {
      layout.axes[1] = {0, 1, 0};  // Analyze's rows run from back to front.
    } else {
      read_geometry(header);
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
      add_conflict(
          fmt::format("bitpix gives {} bits a voxel and datatype gives {}, so datatype was used",
                      +header.bitpix, bits));
    }
    if (header.scl_slope != 0 && std::isfinite(header.scl_slope)) {
      data.stored.slope = header.scl_slope;
      data.stored.intercept = std::isfinite(header.scl_inter) ? header.scl_inter : 0;
    }
    open_data(data);
  }

  template <class Header>
  void read_shape(const Header& header) {
    if (header.dim[0] < 1 || header.dim[0] > 7) {
      throw Error("the header's number of axes is broken");
    }
    auto axes = static_cast<int>(header.dim[0]);
    while (axes > 3 && header.dim[axes] == 0) --axes;
    if (axes < header.dim[0]) {
      add_conflict(fmt::format("dim gives {} axes but a length of 0 to the last, so {} were read",
                               +header.dim[0], axes));
    }
    std::vector<std::int64_t> sides;
    for (int axis = 0; axis < axes; ++axis) {
      sides.push_back(+header.dim[axis + 1]);
      const double step = std::abs(header.pixdim[axis + 1]);
      if (axis < 4 && step > 0 && std::isfinite(step)) layout.spacing.at(axis) = step;
    }
    const bool is_vector = is_vector_intent(layout.meaning.nifti_intent);
    if (sides.size() > 4 && sides[3] == 1 && (sides[4] != 1 || is_vector)) {
      sides.erase(sides.begin() + 3);
      layout.fourth_axis = is_vector ? FourthAxis::components : FourthAxis::layers;
    }
    settle_shape(sides);
    layout.has_spacing = true;
  }

  /// Reads the geometry from the matrix (sform) if there is one, as nibabel does, and otherwise
  /// from the quaternion (qform). Both are kept for the writer, unless they give one space two
  /// different positions.
  template <class Header>
  void read_geometry(const Header& header) {
    layout.unit_in_mm = millimetres.at(XYZT_TO_SPACE(header.xyzt_units));
    layout.nifti_time_unit = XYZT_TO_TIME(header.xyzt_units);
    const NiftiQform qform{max<int>(header.qform_code, 0),
                           {header.quatern_b, header.quatern_c, header.quatern_d},
                           {header.qoffset_x, header.qoffset_y, header.qoffset_z},
                           header.pixdim[0] < 0 ? -1.0 : 1.0};
    NiftiSform sform{max<int>(header.sform_code, 0),
                     {},
                     {layout.spacing[0], layout.spacing[1], layout.spacing[2]}};
    for (int i = 0; i < 4; ++i) {
      sform.columns[i] = {header.srow_x[i], header.srow_y[i], header.srow_z[i]};
    }
    if (sform.space == 0 && qform.space == 0) return;
    const bool is_sform_zero =
        std::ranges::all_of(sform.columns, [](const Vector& column) { return column == Vector{}; });
    if (sform.space > 0 && is_sform_zero && qform.space > 0) {
      add_conflict("the sform has a code but is all zeros, so the qform was used");
      return place_by_qform(qform, sform.pixdim);
    }
    if (sform.space == 0) {
      place_by_qform(qform, sform.pixdim);
    } else {
      settle_place(sform.columns[3], {sform.columns[0], sform.columns[1], sform.columns[2]});
      layout.nifti_space = sform.space;
      for (int axis = 0; axis < 3; ++axis) {
        const bool is_stated = axis < header.dim[0] && std::isnormal(header.pixdim[axis + 1]);
        if (!is_stated) sform.pixdim[axis] = layout.spacing[axis];
      }
      compare_with_sform(qform, sform);
    }
    if (!warnings.empty() && (qform.space == 0 || qform.space == sform.space)) return;
    layout.nifti_transforms = {qform, sform};
  }

  void place_by_qform(const NiftiQform& qform, const Vector& pixdim) {
    const NiftiPlace place = place_of(qform);
    settle_place(place.origin, place.axes);
    std::ranges::copy(pixdim, layout.spacing.begin());
    layout.nifti_space = qform.space;
  }

  /// Notes where the header contradicts the sform, which `layout` holds. Transforms into different
  /// spaces may differ, but may not mirror each other.
  void compare_with_sform(const NiftiQform& qform, const NiftiSform& sform) {
    bool do_sizes_differ = false;
    for (int axis = 0; axis < 3; ++axis) {
      const double difference = std::abs(layout.spacing[axis] / sform.pixdim[axis] - 1);
      do_sizes_differ |= difference > 1e-3;
      // Where the two agree, pixdim is preferred, since it has been rounded less often.
      if (difference < 1e-6) layout.spacing[axis] = sform.pixdim[axis];
    }
    if (do_sizes_differ) return settle_size_conflict(qform, sform.pixdim);
    if (qform.space == 0) return;
    if (is_right_handed(place_of(qform).axes) != is_right_handed(layout.axes)) {
      add_conflict(
          "the qform mirrors the sform, so left and right may be swapped; the sform was used");
    } else if (qform.space == sform.space && are_orthogonal(layout.axes) &&
               !do_agree(qform, sform)) {
      add_conflict(
          "the qform and the sform give different positions in the same space, so the sform was "
          "used");
    }
  }

  /// Prefers pixdim and the qform to an sform with other voxel sizes, as ITK does. A sheared sform
  /// is kept, since nothing else in the header can describe its grid.
  void settle_size_conflict(const NiftiQform& qform, const Vector& pixdim) {
    const std::string conflict =
        fmt::format("pixdim gives voxels of {:g} and the sform gives {:g}",
                    fmt::join(pixdim, " x "), fmt::join(std::span(layout.spacing).first(3), " x "));
    if (!are_orthogonal(layout.axes)) {
      add_conflict(conflict + ", so the sform, which is sheared, was used");
    } else if (qform.space > 0) {
      add_conflict(conflict + ", so pixdim and the qform were used");
      place_by_qform(qform, pixdim);
    } else {
      add_conflict(conflict + ", so pixdim was used");
      std::ranges::copy(pixdim, layout.spacing.begin());
    }
  }

  void add_conflict(const std::string& conflict) {
    if (warnings.empty()) {
      warnings.push_back({"header_conflict", conflict});
    } else {
      warnings.back().message += "; " + conflict;
    }
  }
};

}  // namespace

HEADRACE_PLUGIN(volume, registry) {
  Format format = volume_format<NiftiReader>("nifti", {".hdr", ".hdr.gz", ".nii", ".nii.gz"});
  format.data_file = nifti_data_file;
  registry.add(format);
}

}  // namespace headrace::volume
