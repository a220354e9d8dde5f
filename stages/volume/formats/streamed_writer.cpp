// Writes the formats in which the voxels follow a header: NIfTI, NRRD, MetaImage and NumPy.
#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <filesystem>
#include <headrace/parallel.hpp>
#include <headrace/table/npy.hpp>
#include <headrace/volume_writer.hpp>
#include <string>
#include <vector>

#include "volume/formats/header_fields.hpp"
#include "volume/formats/output_headers.hpp"

namespace headrace::volume {
namespace {

/// A part of the output, which can be compressed. A compressed block ends on a byte boundary and
/// refers to no other block. Blocks can therefore be compressed in parallel, and still form one
/// ordinary gzip stream.
struct GzipBlock {
  void deflate() {
    size = bytes.size();
    checksum = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), size);
    z_stream state{};
    if (deflateInit2(&state, 1, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
    std::string compressed(deflateBound(&state, size) + 16, '\0');
    state.next_in = reinterpret_cast<Bytef*>(bytes.data());
    state.avail_in = static_cast<uInt>(size);
    state.next_out = reinterpret_cast<Bytef*>(compressed.data());
    state.avail_out = static_cast<uInt>(compressed.size());
    ::deflate(&state, Z_SYNC_FLUSH);
    compressed.resize(state.total_out);
    deflateEnd(&state);
    bytes = std::move(compressed);
  }

  std::string bytes;
  std::size_t size = 0;
  uLong checksum = 0;
};

/// Returns the name by which a detached header refers to the data file beside it. That name can
/// come from the input's, and neither NRRD nor MetaImage can quote it. So this throws if it holds
/// a control character, which could start a new header line, or a %, which makes it a pattern for
/// numbered files.
std::string data_file_reference(const std::filesystem::path& data_file, const std::string& format) {
  const std::string name = data_file.filename();
  if (std::ranges::any_of(name, [](unsigned char c) { return c < ' ' || c == 0x7f || c == '%'; })) {
    throw Error(fmt::format(
        "a .{} header cannot name a data file with % or a control character in its name; choose "
        "another file name, or the format {}",
        format, format == "mhd" ? "mha" : "nrrd"));
  }
  // Readers drop a leading space, = or colon, and take LIST as a keyword and ~ or C: as the start
  // of an absolute path. "./" protects all of these.
  const bool is_misread =
      name.find_first_of(" =:~") == 0 || name.starts_with("LIST") || name[1] == ':';
  return is_misread ? "./" + name : name;
}

std::string header_for(const VolumeOutput& output, const std::string& data_file) {
  const VolumeLayout& layout = *output.layout;
  const std::string& format = output.file.format;
  if (format.starts_with("nii")) return nifti_header(layout, output.scalar, output.nifti2);
  if (format.starts_with("mh")) return metaimage_header(layout, output.scalar, data_file);
  if (format != "npy") return nrrd_header(layout, output.scalar, data_file);
  return npy_header(output.scalar, {sides_of(layout).rbegin(), sides_of(layout).rend()});
}

class StreamedWriter final : public VolumeWriter {
 public:
  StreamedWriter(Context& context, const VolumeOutput& output)
      : out_(&context.result_file(output.file.name())),
        scalar_(output.scalar),
        is_compressed_(output.file.format == "nii.gz") {
    const std::string& format = output.file.format;
    const bool is_detached = format == "nhdr" || format == "mhd";
    const std::string data_file = is_detached ? output.file.stem + ".raw" : "";
    GzipBlock header{header_for(output, is_detached ? data_file_reference(data_file, format) : "")};
    if (format == "npy" && output.layout->has_spacing) {
      context.warn("not_kept", "npy does not keep the spacing, origin or orientation", 1);
    }
    if (is_compressed_) {
      out_->write("\x1f\x8b\x08\0\0\0\0\0\0\x03", 10);
      header.deflate();
    }
    add(header);
    if (is_detached) out_ = &context.result_file(data_file);
  }

  void write(Context& context, const Slab& slab) override {
    // Only a few slices are packed at a time, so that the caches still hold them when they are
    // written.
    const std::size_t at_once = 4 * static_cast<std::size_t>(context.threads());
    for (std::size_t first = 0; first < slab.count; first += at_once) {
      std::vector<GzipBlock> blocks(min(at_once, slab.count - first));
      const auto make = [&](std::size_t i) {
        blocks[i].bytes = packed_slice(context, slab, first + i, scalar_);
        if (is_compressed_) blocks[i].deflate();
      };
      for_each(context, blocks.size(), make, 1);
      for (const GzipBlock& block : blocks) add(block);
    }
  }

  void finish(Context& /*context*/) override {
    if (!is_compressed_) return;
    const std::array trailer = {static_cast<std::uint32_t>(checksum_),
                                static_cast<std::uint32_t>(size_)};
    out_->write("\x03\0", 2);  // An empty final block ends the deflate stream.
    out_->write(reinterpret_cast<const char*>(trailer.data()), sizeof(trailer));
  }

 private:
  void add(const GzipBlock& block) {
    *out_ << block.bytes;
    checksum_ = crc32_combine(checksum_, block.checksum, static_cast<z_off_t>(block.size));
    size_ += block.size;
  }

  std::ostream* out_;
  Scalar scalar_;
  bool is_compressed_;
  uLong checksum_ = 0;
  std::uint64_t size_ = 0;
};

struct StreamedOutput : VolumeOutputFormat {
  std::unique_ptr<VolumeWriter> open(Context& context, const VolumeOutput& output) const override {
    return std::make_unique<StreamedWriter>(context, output);
  }
};

}  // namespace

HEADRACE_PLUGIN(volume, registry) {
  registry.extend<StreamedOutput>("streamed",
                                  {"nii", "nii.gz", "nrrd", "nhdr", "mha", "mhd", "npy"});
}

}  // namespace headrace::volume
