// Writes the formats in which the voxels follow a header: NIfTI, NRRD, MetaImage and NumPy.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <headrace/table/npy.hpp>
#include <headrace/volume/conversion.hpp>
#include <headrace/volume_writer.hpp>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include "volume/formats/axis_order.hpp"
#include "volume/formats/header_fields.hpp"
#include "volume/formats/meaning_fields.hpp"
#include "volume/formats/writing/block_writer.hpp"
#include "volume/formats/writing/not_kept.hpp"
#include "volume/formats/writing/output_headers.hpp"

namespace headrace::volume {
namespace {

/// Returns the name by which a detached header refers to the data file beside it. That name can
/// come from the input's, and neither NRRD nor MetaImage can quote it. So this throws if it holds
/// a control character, which could start a new header line, or a %, which makes it a pattern for
/// numbered files.
std::string data_file_reference(const std::filesystem::path& data_file, const std::string& format) {
  const std::string name = data_file.filename();
  if (std::ranges::any_of(name, is_control) || name.find('%') != std::string::npos) {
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

bool is_detached(const std::string& format) { return format == "nhdr" || format == "mhd"; }

/// NRRD and MetaImage are compressed if the input was. A detached header is usually chosen for its
/// raw data file, so gzipped NIfTI does not count for that.
Compression compression_for(const std::string& format, const VolumeLayout& layout) {
  if (format == "nii.gz") return Compression::gzip;
  if (format == "nii" || format == "npy" || !layout.is_compressed ||
      (is_detached(format) && layout.format == "nii.gz")) {
    return Compression::none;
  }
  return format.starts_with("mh") ? Compression::zlib : Compression::gzip;
}

OutputHeader header_for(const VolumeOutput& output, const OutputData& data) {
  const std::string& format = output.file.format;
  if (format.starts_with("nii")) return nifti_header(output);
  if (format.starts_with("mh")) return metaimage_header(output, data);
  if (format != "npy") return nrrd_header(output, data);
  const auto sides = sides_of(*output.layout);
  return {npy_header(output.scalar, {sides.rbegin(), sides.rend()})};
}

/// Returns whether the voxels are displacements whose x and y change their sign in the format.
/// ITK and 3D Slicer take those in NIfTI as RAS, and those in NRRD and MetaImage as LPS.
bool changes_vector_space(const std::string& format, const VolumeLayout& layout) {
  return layout.meaning.nifti_intent == NIFTI_INTENT_DISPVECT && has_channels(layout) &&
         layout.shape[3] == 3 && format != "npy" &&
         format.starts_with("nii") == layout.has_lps_vectors;
}

class StreamedWriter final : public VolumeWriter {
 public:
  StreamedWriter(Context& context, const VolumeOutput& output)
      : output_(output),
        header_file_(context.result_file(output.file.name())),
        compression_(compression_for(output.file.format, *output.layout)) {
    const std::string& format = output.file.format;
    const std::string data_file =
        output.file.stem + std::array{".raw", ".raw.gz", ".zraw"}[static_cast<int>(compression_)];
    data_ = {is_detached(format) ? data_file_reference(data_file, format) : "",
             compression_ != Compression::none};
    OutputHeader header = header_for(output, data_);
    if (changes_vector_space(format, *output.layout)) {
      negates_x_and_y_ = output.scalar >= Scalar::float32 && output.intercept == 0;
      if (!negates_x_and_y_) header.not_kept.emplace_back("the sense of displacements in x and y");
    }
    std::ranges::move(not_kept_by(format, *output.layout), std::back_inserter(header.not_kept));
    if (!header.not_kept.empty()) {
      context.warn("not_kept",
                   fmt::format("{} does not keep {}", format, fmt::join(header.not_kept, ", nor ")),
                   1);
    }
    if (format != "nii.gz") header_file_ << header.bytes;
    voxels_.emplace(is_detached(format) ? context.result_file(data_file) : header_file_,
                    compression_);
    if (format == "nii.gz") voxels_->write_header(std::as_bytes(std::span(header.bytes)));
    if (header.is_interleaved) {
      spool_ = context.spool();
      spooled_voxels_.emplace(*spool_, Compression::none);
    }
  }

  void write(Context& context, const Slab& slab) override {
    const std::size_t size = size_of(output_.scalar);
    const bool negates = negates_x_and_y_ && slab.first < 2 * slab.layout->depth();
    const bool is_ready = slab.voxel_type == VoxelType{output_.scalar} &&
                          slab.pitch == slab.layout->width() && !negates;
    const auto source = [&](std::size_t offset, std::span<std::byte> room) -> const std::byte* {
      if (is_ready) return &slab.numbers<std::byte>()[offset];
      pack(slab, offset / size, room).warn(context, output_.scalar);
      for (std::size_t i = size - 1; negates && i < room.size(); i += size) {
        room[i] ^= std::byte{0x80};
      }
      return room.data();
    };
    (spool_ ? spooled_voxels_ : voxels_)->write(context, slab.count * slice_bytes(), source);
  }

  void finish(Context& context) override {
    if (spool_) interleave(context);
    data_.compressed_size = voxels_->finish();
    // ITK cannot read compressed MetaImage without this size.
    if (compression_ == Compression::zlib) {
      header_file_.seekp(0) << header_for(output_, data_).bytes;
    }
  }

 private:
  std::size_t slice_bytes() const {
    return output_.layout->width() * output_.layout->height() * size_of(output_.scalar);
  }

  /// Fills `to` with the slab's voxels from number `first` on, in the file's type and without gaps.
  ConversionLosses pack(const Slab& slab, std::size_t first, std::span<std::byte> to) const {
    const std::size_t width = slab.layout->width();
    const std::size_t size = size_of(output_.scalar);
    ConversionLosses losses;
    while (!to.empty()) {
      const std::size_t count =
          min(to.size() / size, slab.pitch == width ? SIZE_MAX : width - first % width);
      const std::size_t index = first / width * slab.pitch + first % width;
      losses += convert_voxels(&slab.numbers<std::byte>()[index * size_of(slab.voxel_type.scalar)],
                               slab.voxel_type, count, to.data(), output_.scalar);
      first += count;
      to = to.subspan(count * size);
    }
    return losses;
  }

  /// Each channel has arrived as a whole volume, and the file wants them voxel by voxel.
  void interleave(Context& context) {
    spooled_voxels_->finish();
    const VolumeLayout& layout = *output_.layout;
    const std::size_t channels = layout.shape[3];
    AxisReorderer reorderer({channels, layout.width() * layout.height(), 1, 1}, {{1, 0, 2, 3}},
                            size_of(output_.scalar));
    context.require_memory(reorderer.held_bytes());
    std::vector<std::byte> slice(slice_bytes());
    for (std::size_t z = 0; z < layout.depth(); ++z) {
      context.keep_going();
      std::size_t channel = 0;
      const std::span<const std::byte> mixed = reorderer.next([&] {
        spool_->seekg(static_cast<std::streamoff>((channel++ * layout.depth() + z) * slice.size()));
        if (!spool_->read(reinterpret_cast<char*>(slice.data()), std::ssize(slice))) {
          throw Error("a temporary file in the result's folder could not be written or read");
        }
        return std::span<const std::byte>(slice);
      });
      voxels_->write(context, mixed.size(),
                     [&](std::size_t offset, auto /*room*/) { return &mixed[offset]; });
    }
  }

  VolumeOutput output_;
  std::ostream& header_file_;
  Compression compression_;
  OutputData data_;
  bool negates_x_and_y_ = false;
  std::optional<BlockWriter> voxels_;
  std::unique_ptr<std::iostream> spool_;
  std::optional<BlockWriter> spooled_voxels_;
};

struct StreamedOutput : VolumeOutputFormat {
  std::unique_ptr<VolumeWriter> open(Context& context, const VolumeOutput& output) const override {
    return std::make_unique<StreamedWriter>(context, output);
  }
  bool keeps_scale(const std::string& format) const override { return format.starts_with("nii"); }
};

}  // namespace

HEADRACE_PLUGIN(volume, registry) {
  registry.extend<StreamedOutput>("streamed",
                                  {"nii", "nii.gz", "nrrd", "nhdr", "mha", "mhd", "npy"});
}

}  // namespace headrace::volume
