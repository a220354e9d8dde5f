// Reads a volume, a slab at a time.
//   slices: {use: volume.read, with: {path: $input}}
#include <algorithm>
#include <cmath>
#include <headrace/context.hpp>
#include <headrace/plugin.hpp>
#include <headrace/random_file.hpp>
#include <headrace/volume/conversion.hpp>
#include <headrace/volume_reader.hpp>

#include "volume/formats/raw.hpp"
#include "volume/grid.hpp"
#include "volume/reorientation.hpp"
#include "volume/slab_size.hpp"
#include "volume/slice_supply.hpp"

using namespace headrace;
using namespace headrace::volume;

namespace {

namespace fs = std::filesystem;

/// Returns `work()`. An error gets the name of the option's file, unless that is the input itself.
template <class Work>
auto naming_file(const Feed& feed, const InputFile& option, Work work) {
  const fs::path first = std::get<std::string>(option.value).c_str();
  const std::vector<fs::path>& inputs = feed.work_item().files;
  return naming(first, inputs.empty() || first != inputs.front(), work);
}

struct Read : Source {
  Output<Slab> out{this, "slices"};

  InputFile path{this, "path", "volume", "The volume's file, or the folder of its slices"};
  InputFile like{this, "like", "volume",
                 "Another volume, whose grid this one must share; flipped or permuted axes are "
                 "reordered to match",
                 std::nullopt};
  Triple spacing{this, "spacing", "The voxel spacing in mm, which replaces the file's"};
  Triple shape{this, "shape", "The number of voxels along x, y and z in a raw file"};
  Option<std::string> raw_type{this, "raw_type", "float32", "The type of a raw file's voxels",
                               one_of(scalar_names())};
  Option<bool> raw_big_endian{this, "raw_big_endian", false,
                              "Read a raw file's voxels as big-endian"};
  Option<std::int64_t> raw_offset{this, "raw_offset", 0,
                                  "The number of bytes before a raw file's voxels", at_least(0)};
  SlabOption slab{this};
  Option<bool> pitched{this, "pitched", false, "Start each row at a multiple of 32 voxels"};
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
    const auto layout = std::make_shared<VolumeLayout>(with_spacing(reader->layout));
    AxisOrder order;
    if (!like.all().empty()) {
      const VolumeLayout model = open(feed, like)->layout;
      order = naming_file(feed, path, [&] { return match(*layout, reader->layout, model); });
    }
    warn_of(feed, *reader);
    feed.expect(layout->slices());
    const std::size_t pitch =
        pitched ? divide_up<std::size_t>(layout->width(), 32) * 32 : layout->width();
    const std::size_t slab_slices = slab.slices_for(feed, *layout);
    const VoxelType type = type_to_give(feed, reader->voxel_type);
    const std::size_t slice_bytes = pitch * layout->height() * size_of(type.scalar);
    SliceSupply slices(*reader, type, mask_padding, order);
    feed.require_memory(min(slab_slices, layout->depth()) * slice_bytes + slices.held_bytes());
    emit_slabs(feed, out, Slab(layout, pitch, type), slab_slices, [&](Slab& batch) {
      for (std::size_t i = 0; i < batch.count; ++i) {
        feed.keep_going();
        std::byte* to = &batch.numbers<std::byte>()[i * slice_bytes];
        naming_file(feed, path, [&] { return slices.next(to, pitch); }).warn(feed, type.scalar);
      }
    });
  }

  VoxelType type_to_give(const Feed& feed, const VoxelType& stored) const {
    const bool takes_any = feed.attributes_wanted(out).has_value();
    if (!takes_any && !keep_type) return {};
    if (mask_padding) return {real_type(stored)};
    return takes_any ? stored : VoxelType{unscaled_type(stored)};
  }

  void warn_of(Feed& feed, const VolumeReader& reader) const {
    for (const auto& [code, message, count, is_damage] : reader.warnings) {
      if (code == "spacing_assumed") {
        if (!*spacing) feed.warn(code, message + "; --set spacing=X,Y,Z gives it", count);
      } else {
        is_damage ? feed.damaged(code, message, count) : feed.warn(code, message, count);
      }
    }
    if (reader.scouts_left_out > 0) {
      feed.warn("scout_images", "scout images and other files that are no slices were left out",
                reader.scouts_left_out);
    }
  }

  static bool is_raw(const Feed& feed, const fs::path& file) {
    if (is_directory(file)) return false;
    const Format* format = feed.find_format(file, "volume");
    return format == nullptr || format->name == "raw";
  }

  std::unique_ptr<VolumeReader> open(const Feed& feed, const InputFile& option) const {
    const fs::path file = std::get<std::string>(option.value);
    return naming_file(feed, option, [&]() -> std::unique_ptr<VolumeReader> {
      if (!*shape || option.all().size() != 1 || !is_raw(feed, file)) {
        return open_volume(feed, option, salvage);
      }
      VoxelData data{file, static_cast<std::uint64_t>(*raw_offset)};
      data.is_big_endian = raw_big_endian;
      data.stored.scalar = scalar_named(raw_type);
      return std::make_unique<RawReader>(**shape, data);
    });
  }

  /// Sets `layout` to the one that `own` has on the grid of `other`, and returns the order of axes
  /// that this takes. Throws if no order fits.
  AxisOrder match(VolumeLayout& layout, const VolumeLayout& own, const VolumeLayout& other) const {
    const VolumeLayout model = with_spacing(other);
    const AxisOrder order = order_like(own, model);
    try {
      require_same_grid(model, layout);
      return {};
    } catch (const Error& as_stored) {
      if (order == AxisOrder()) throw;
      layout = with_spacing(reoriented(own, order));
      // The far end of an axis is known only as well as its direction, which is to about 1e-4.
      const auto& [x, y, z] = own.origin;
      const double moved =
          std::hypot(layout.origin[0] - x, layout.origin[1] - y, layout.origin[2] - z);
      try {
        require_same_grid(model, layout, 1e-4 * moved * own.unit_in_mm);
      } catch (const Error& reordered) {
        if (std::string_view(reordered.what()) == as_stored.what()) throw;
        throw Error(std::string(as_stored.what()) + "; with the axes reordered to match, " +
                    reordered.what());
      }
    }
    for (int i = 0; i < 3; ++i) {
      layout.origin[i] = model.origin[i] * model.unit_in_mm / layout.unit_in_mm;
    }
    return order;
  }

  /// Applies the option `spacing`. Both of NIfTI's transforms keep their origins and directions.
  VolumeLayout with_spacing(VolumeLayout layout) const {
    const auto given = *spacing;
    if (!given) return layout;
    if (!(std::ranges::min(*given) > 0)) throw Error("spacing must be above 0");
    for (int axis = 0; axis < 3; ++axis) {
      const double step = (*given)[axis] / layout.unit_in_mm;
      if (layout.nifti_transforms) {
        NiftiSform& sform = layout.nifti_transforms->sform;
        for (double& part : sform.columns[axis]) part *= step / layout.spacing[axis];
        sform.pixdim[axis] = step;
      }
      layout.spacing[axis] = step;
    }
    layout.has_spacing = true;
    return layout;
  }
};

}  // namespace

HEADRACE_PLUGIN(volume, registry) {
  registry.add<Read>("read", "Read a volume, a slab at a time").revision = 5;
  registry.add(volume_format<RawReader>("raw", {".raw"}));
}
