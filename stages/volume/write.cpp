// Writes a volume with its geometry, as volume.FORMAT.
//   file: {use: volume.write, from: smooth, with: {format: nrrd, type: int16}}
#include <zlib.h>

#include <headrace/headrace.hpp>

#include "npy.hpp"
#include "volume/formats/headers.hpp"
#include "volume/scalar_names.hpp"

using namespace headrace;
using namespace headrace::volume;

namespace {

/// Bytes on their way into the file. Deflated pieces end on a byte and lean on no other, so they
/// are made in parallel and still form one gzip stream, which any reader takes.
struct Piece {
  void deflate() {
    size = bytes.size();
    checksum = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), size);
    z_stream state{};
    if (deflateInit2(&state, 1, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
    std::string packed(deflateBound(&state, size) + 16, '\0');
    state.next_in = reinterpret_cast<Bytef*>(bytes.data());
    state.avail_in = static_cast<uInt>(size);
    state.next_out = reinterpret_cast<Bytef*>(packed.data());
    state.avail_out = static_cast<uInt>(packed.size());
    ::deflate(&state, Z_SYNC_FLUSH);
    packed.resize(state.total_out);
    deflateEnd(&state);
    bytes = std::move(packed);
  }

  std::string bytes;
  std::size_t size = 0;
  uLong checksum = 0;
};

struct Writing {
  void add(const Piece& piece) {
    *out << piece.bytes;
    checksum = crc32_combine(checksum, piece.checksum, static_cast<z_off_t>(piece.size));
    size += piece.size;
  }

  std::ostream* out = nullptr;
  bool deflates = false;
  uLong checksum = 0;
  std::uint64_t size = 0;
};

/// Returns how many voxels the type cannot hold.
template <class T>
std::size_t pack(const Slab& slab, std::size_t slice, std::string& bytes) {
  const std::size_t width = slab.layout->width();
  bytes.resize(width * slab.layout->height() * sizeof(T));
  std::size_t clipped = 0;
  for (std::size_t y = 0; y < slab.layout->height(); ++y) {
    const float* from = &slab.voxels()[slice * slab.slice_size() + y * slab.pitch];
    char* to = &bytes[y * width * sizeof(T)];
    for (std::size_t x = 0; x < width; ++x) {
      T value{};
      if constexpr (std::is_integral_v<T>) {
        using Range = std::numeric_limits<T>;
        const double whole = std::rint(from[x]);
        const bool fits = whole >= Range::min() && whole < static_cast<double>(Range::max()) + 1;
        value = fits ? static_cast<T>(whole)
                     : (whole > 0 ? Range::max() : (whole < 0 ? Range::min() : 0));
        clipped += fits ? 0 : 1;
      } else {
        value = from[x];
      }
      std::memcpy(to + x * sizeof(T), &value, sizeof(T));
    }
  }
  return clipped;
}

struct Write : Stage {
  Input<Slab> in{this, "slices", Need::in_order};
  Option<std::string> format{
      this, "format", "same", "same is the input's own, or else nii.gz",
      one_of({"same", "nii", "nii.gz", "nrrd", "nhdr", "mha", "mhd", "npy"})};
  Option<std::string> type{this, "type", "float32",
                           "Of the voxels. Whole numbers are rounded, and stop at the type's ends",
                           one_of(scalar_names())};
  Option<bool> nifti2{this, "nifti2", false, "Write NIfTI-2, even where the sides fit NIfTI-1"};
  ResultFile name{this, "name", "volume", "The file's name, without its extension"};

  void process(Context& context) const override {
    const Slab& slab = context.get(in);
    auto& writing = context.state<Writing>();
    if (slab.count == 0) return;
    if (writing.out == nullptr) begin(context, *slab.layout, writing);
    // A few at a time, so that they are written while the caches still hold them.
    const std::size_t at_once = 4 * static_cast<std::size_t>(context.threads());
    for (std::size_t first = 0; first < slab.count; first += at_once) {
      std::vector<Piece> pieces(min(at_once, slab.count - first));
      const auto make = [&](std::size_t i) {
        pieces[i].bytes = bytes_of(context, slab, first + i);
        if (writing.deflates) pieces[i].deflate();
      };
      for_each(context, pieces.size(), make, 1);
      for (const Piece& piece : pieces) writing.add(piece);
    }
  }

  std::string bytes_of(Context& context, const Slab& slab, std::size_t slice) const {
    std::string bytes;
    const std::size_t clipped = visit(
        scalar_named(type), [&](auto zero) { return pack<decltype(zero)>(slab, slice, bytes); });
    if (clipped > 0) {
      context.warn(
          "clipped",
          fmt::format("voxels that {} cannot hold were set to its ends, and NaN to 0", *type),
          clipped);
    }
    return bytes;
  }

  void begin(Context& context, const VolumeLayout& layout, Writing& writing) const {
    const std::string kind =
        *format != "same" ? *format : (layout.format.empty() ? "nii.gz" : layout.format);
    const bool is_detached = kind == "nhdr" || kind == "mhd";
    const std::string data_file = is_detached ? *name + ".raw" : "";
    Piece header{header_for(layout, kind, std::filesystem::path(data_file).filename())};
    if (kind == "npy" && layout.has_spacing) {
      context.warn("not_kept", "npy does not keep the spacing, origin or orientation", 1);
    }
    writing.out = &context.result_file(fmt::format("{}.{}", *name, kind));
    writing.deflates = kind == "nii.gz";
    if (writing.deflates) {
      writing.out->write("\x1f\x8b\x08\0\0\0\0\0\0\x03", 10);
      header.deflate();
    }
    writing.add(header);
    if (is_detached) writing.out = &context.result_file(data_file);
  }

  std::string header_for(const VolumeLayout& layout, const std::string& kind,
                         const std::string& data_file) const {
    const Scalar scalar = scalar_named(type);
    if (kind.starts_with("nii")) return nifti_header(layout, scalar, nifti2);
    if (kind.starts_with("mh")) return metaimage_header(layout, scalar, data_file);
    if (kind != "npy") return nrrd_header(layout, scalar, data_file);
    return npy_header(scalar, {sides_of(layout).rbegin(), sides_of(layout).rend()});
  }

  void finish(Context& context) const override {
    const auto& writing = context.state<Writing>();
    if (!writing.deflates) return;
    const std::array ending = {static_cast<std::uint32_t>(writing.checksum),
                               static_cast<std::uint32_t>(writing.size)};
    writing.out->write("\x03\0", 2);  // An empty last block.
    writing.out->write(reinterpret_cast<const char*>(ending.data()), sizeof(ending));
  }
};

}  // namespace

HEADRACE_PLUGIN(volume, registry) { registry.add<Write>("write", "Write a volume"); }
