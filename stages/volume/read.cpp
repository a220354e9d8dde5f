// Reads a volume, a slab at a time.
//   slices: {use: volume.read, with: {path: $input}}
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <headrace/context.hpp>
#include <headrace/plugin.hpp>
#include <headrace/random_file.hpp>
#include <headrace/volume/conversion.hpp>
#include <headrace/volume_reader.hpp>

#include "volume/formats/header_warnings.hpp"
#include "volume/formats/raw.hpp"
#include "volume/grid.hpp"
#include "volume/slab_size.hpp"

using namespace headrace;
using namespace headrace::volume;

namespace {

namespace fs = std::filesystem;

/// Copies a stored slice to `to`, with the slab's pitch and type.
ConversionLosses copy_slice(const StoredSlice& stored, const Slab& slab, std::byte* to) {
  VoxelType from{stored.scalar, stored.slope, stored.intercept};
  if (from == slab.voxel_type) from = {stored.scalar};
  const Scalar scalar = slab.voxel_type.scalar;
  const std::size_t width = slab.layout->width();
  const std::size_t height = slab.layout->height();
  if (slab.pitch == width) return convert_voxels(stored.bytes, from, width * height, to, scalar);
  ConversionLosses losses;
  for (std::size_t y = 0; y < height; ++y, to += slab.pitch * size_of(scalar)) {
    losses +=
        convert_voxels(stored.bytes + y * width * size_of(from.scalar), from, width, to, scalar);
    std::fill(to + width * size_of(scalar), to + slab.pitch * size_of(scalar), std::byte());
  }
  return losses;
}

/// Sets the padding to NaN. The slab must have a real type.
void mask_padding_in(const StoredSlice& stored, const Slab& slab, std::byte* to) {
  if (stored.padding[0] > stored.padding[1]) return;
  const bool is_double = slab.voxel_type.scalar == Scalar::float64;
  const std::size_t width = slab.layout->width();
  visit(stored.scalar, [&](auto zero) {
    for (std::size_t y = 0; y < slab.layout->height(); ++y) {
      for (std::size_t x = 0; x < width; ++x) {
        const auto number = static_cast<double>(
            load_unaligned<decltype(zero)>(stored.bytes + (y * width + x) * sizeof(zero)));
        if (number < stored.padding[0] || number > stored.padding[1]) continue;
        if (is_double) {
          reinterpret_cast<double*>(to)[y * slab.pitch + x] = NAN;
        } else {
          reinterpret_cast<float*>(to)[y * slab.pitch + x] = NAN;
        }
      }
    }
  });
}

struct Read : Source {
  Output<Slab> out{this, "slices"};

  InputFile path{this, "path", "volume", "The volume's file, or the folder of its slices"};
  InputFile like{this, "like", "volume", "Another volume, whose grid this one must share",
                 std::nullopt};
  Triple spacing{this, "spacing", "The voxel spacing in mm, which replaces the file's"};
  Triple shape{this, "shape", "The number of voxels along x, y and z in a raw file"};
  Option<std::string> raw_type{this, "raw_type", "float32", "The type of a raw file's voxels",
                               one_of(scalar_names())};
  Option<bool> raw_big_endian{this, "raw_big_endian", false,
                              "Read a raw file's voxels as big-endian"};
  Option<std::int64_t> raw_offset{this, "raw_offset", 0,
                                  "The number of bytes before a raw file's voxels", at_least(0)};
  Option<int> slab{this, "slab", 0,
                   "The number of slices in a batch; 0 takes a small volume whole, and a large one "
                   "in slabs of about 32 MiB",
                   between(0, max_slab_slices)};
  Option<bool> pitched{this, "pitched", false, "Start each row at a multiple of 128 bytes"};
  Option<bool> mask_padding{
      this, "mask_padding", false,
      "Read the voxels that DICOM marks as padding as NaN, which statistics leave out"};
  Option<bool> keep_type{this, "keep_type", false,
                         "Keep the file's type even where a later stage may expect float32"};
  Option<bool> salvage{this, "salvage", false,
                       "Interpolate missing DICOM slices, and mark the result as damaged"};

  /// Estimates the voxels from the files' sizes, since opening a series means parsing every slice.
  std::optional<Estimate> estimate(const Environment& environment) const override {
    double voxels = 0;
    for (const fs::path& named : path.all()) {
      const Format* format =
          is_directory(named) ? nullptr : environment.find_format(named, "volume");
      const fs::path data =
          format != nullptr && format->data_file != nullptr ? format->data_file(named) : "";
      for (const fs::path& file :
           is_directory(named) ? files_in(named) : std::vector{data.empty() ? named : data}) {
        const double bytes_per_voxel = file.extension() == ".gz" ? 1 : 2;
        voxels += static_cast<double>(file_size(file)) / bytes_per_voxel;
      }
    }
    // One core takes this long to copy a voxel to the device and back.
    constexpr double copy_seconds_per_voxel = 3e-9;
    return Estimate{{voxels, voxels}, -copy_seconds_per_voxel * voxels / environment.threads()};
  }

  void produce(Feed& feed) const override {
    const std::unique_ptr<VolumeReader> reader = open(feed, path);
    const auto layout = std::make_shared<const VolumeLayout>(reader->layout);
    if (!like.all().empty()) {
      require_same_grid(*layout, naming(*like, true, [&] { return open(feed, like)->layout; }));
    }
    warn_of(feed, *reader);
    feed.expect(layout->slices());
    const std::size_t pitch =
        pitched ? divide_up<std::size_t>(layout->width(), 32) * 32 : layout->width();
    const std::size_t slab_slices = slab > 0 ? slab : default_slab_slices(feed, *layout);
    const VoxelType type = type_to_give(feed, reader->voxel_type);
    const std::size_t slice_bytes = pitch * layout->height() * size_of(type.scalar);
    feed.require_memory(min(slab_slices, layout->depth()) * slice_bytes);
    const Run run = feed.open_run();
    for (std::size_t first = 0; first < layout->slices();) {
      auto batch = feed.allocate<Slab>(min(slab_slices, layout->depth() - first % layout->depth()),
                                       layout, pitch, type);
      batch.first = std::exchange(first, first + batch.count);
      for (std::size_t i = 0; i < batch.count; ++i) {
        feed.keep_going();
        const StoredSlice stored = reader->next();
        std::byte* to = &batch.numbers<std::byte>()[i * slice_bytes];
        copy_slice(stored, batch, to).warn(feed, type.scalar);
        if (mask_padding) mask_padding_in(stored, batch, to);
      }
      feed.put(out, std::move(batch));
      feed.emit(run);
    }
    feed.close(run);
  }

  VoxelType type_to_give(const Feed& feed, const VoxelType& stored) const {
    const bool takes_any = feed.attributes_wanted(out).has_value();
    if (!takes_any && !keep_type) return {};
    if (mask_padding) return {real_type(stored)};
    return takes_any ? stored : VoxelType{unscaled_type(stored)};
  }

  void warn_of(Feed& feed, const VolumeReader& reader) const {
    for (const auto& [code, message, count, is_damage] : reader.warnings) {
      is_damage ? feed.damaged(code, message, count) : feed.warn(code, message, count);
    }
    if (reader.scouts_left_out > 0) {
      feed.warn("scout_images", "scout images and other files that are no slices were left out",
                reader.scouts_left_out);
    }
    const auto* header = dynamic_cast<const HeaderWarnings*>(&reader);
    if (header == nullptr) return;
    if (!header->conflicts.empty()) {
      feed.warn("header_conflict", fmt::format("{}", fmt::join(header->conflicts, "; ")), 1);
    }
    if (!header->assumed_spacing.empty() && !*spacing) {
      feed.warn("spacing_assumed", header->assumed_spacing + "; --set spacing=X,Y,Z gives it", 1);
    }
  }

  static bool is_raw(const Feed& feed, const fs::path& file) {
    if (is_directory(file)) return false;
    const Format* format = feed.find_format(file, "volume");
    return format == nullptr || format->name == "raw";
  }

  std::unique_ptr<VolumeReader> open(const Feed& feed, const InputFile& option) const {
    const fs::path file = std::get<std::string>(option.value);
    std::unique_ptr<VolumeReader> reader;
    if (*shape && option.all().size() == 1 && is_raw(feed, file)) {
      reader =
          std::make_unique<RawReader>(**shape, VoxelData{file,
                                                         static_cast<std::uint64_t>(*raw_offset),
                                                         Encoding::raw,
                                                         0,
                                                         raw_big_endian,
                                                         {nullptr, scalar_named(raw_type)}});
    } else {
      reader = open_volume(feed, option, salvage);
    }
    if (const auto given = *spacing) override_spacing(reader->layout, *given);
    return reader;
  }

  static void override_spacing(VolumeLayout& layout, const Vector& given) {
    if (!(std::ranges::min(given) > 0)) throw Error("spacing must be above 0");
    for (int axis = 0; axis < 3; ++axis) layout.spacing[axis] = given[axis] / layout.unit_in_mm;
    layout.has_spacing = true;
  }
};

}  // namespace

HEADRACE_PLUGIN(volume, registry) {
  registry.add<Read>("read", "Read a volume, a slab at a time").revision = 3;
  registry.add(volume_format<RawReader>("raw", {".raw"}));
}
