// Reads a volume as floats, a slab at a time.
//   slices: {use: volume.read, with: {path: $input}}
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <headrace/context.hpp>
#include <headrace/plugin.hpp>
#include <headrace/random_file.hpp>
#include <headrace/volume/slab.hpp>
#include <headrace/volume_reader.hpp>
#include <map>

#include "volume/formats/header_warnings.hpp"
#include "volume/formats/raw.hpp"
#include "volume/grid.hpp"
#include "volume/scalar_names.hpp"

using namespace headrace;
using namespace headrace::volume;

namespace {

namespace fs = std::filesystem;

/// This is the largest y size of a CUDA grid. The Gaussian launches a row of blocks for each slice.
constexpr std::size_t max_slab_slices = 65'535;

/// Returns the files of the folder's only series or stack, joined into one path. Throws if the
/// folder holds none or several.
fs::path only_volume_in(const Context& context, const fs::path& folder) {
  std::map<const Format*, std::vector<fs::path>> by_format;
  for (const fs::path& file : files_in(folder)) {
    by_format[context.find_format(file, "volume")].push_back(file);
  }
  std::vector<std::string> found;
  std::vector<std::string> lone_files;  // A dose may lie beside the series that is meant.
  for (const auto& [format, files] : by_format) {
    if (format == nullptr || format->group == nullptr) continue;
    for (const FileGroup& group : format->group(files)) {
      if (!group.left_out_as.empty()) continue;
      const bool is_lone = group.label == group.files.front().filename();
      (is_lone ? lone_files : found).push_back(join_paths(group.files));
    }
  }
  if (found.empty()) found = lone_files;
  if (found.size() == 1) return found.front();
  throw Error(fmt::format("the folder holds {} series or stacks, and must hold one", found.size()));
}

/// Converts a stored slice to floats with the slab's pitch. Returns how many values were rounded.
std::size_t convert_to_floats(const StoredSlice& stored, const Slab& slab, float* to) {
  const std::size_t width = slab.layout->width();
  const bool is_scaled = stored.slope != 1 || stored.intercept != 0;
  return visit(stored.scalar, [&](auto zero) {
    using T = decltype(zero);
    std::size_t rounded = 0;
    for (std::size_t y = 0; y < slab.layout->height(); ++y, to += slab.pitch) {
      const std::byte* from = stored.bytes + y * width * sizeof(T);
      for (std::size_t x = 0; x < width; ++x) {
        const T value = load_unaligned<T>(from + x * sizeof(T));
        to[x] =
            is_scaled
                ? static_cast<float>(static_cast<double>(value) * stored.slope + stored.intercept)
                : static_cast<float>(value);
        if constexpr (!std::is_same_v<T, float> && sizeof(T) >= 4) {
          rounded += !is_scaled && std::islessgreater(to[x], static_cast<double>(value)) ? 1 : 0;
        }
      }
      std::fill(to + width, to + slab.pitch, 0.0F);
    }
    return rounded;
  });
}

void mask_padding_in(const StoredSlice& stored, const Slab& slab, float* to) {
  if (stored.padding[0] > stored.padding[1]) return;
  const std::size_t width = slab.layout->width();
  visit(stored.scalar, [&](auto zero) {
    for (std::size_t y = 0; y < slab.layout->height(); ++y) {
      for (std::size_t x = 0; x < width; ++x) {
        const auto number = static_cast<double>(
            load_unaligned<decltype(zero)>(stored.bytes + (y * width + x) * sizeof(zero)));
        if (number >= stored.padding[0] && number <= stored.padding[1]) {
          to[y * slab.pitch + x] = NAN;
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
    feed.require_memory(min(slab_slices, layout->depth()) * pitch * layout->height() *
                        sizeof(float));
    const Run run = feed.open_run();
    for (std::size_t first = 0; first < layout->slices();) {
      auto batch = feed.allocate<Slab>(min(slab_slices, layout->depth() - first % layout->depth()),
                                       layout, pitch);
      batch.first = std::exchange(first, first + batch.count);
      for (std::size_t i = 0; i < batch.count; ++i) {
        feed.keep_going();
        const StoredSlice stored = reader->next();
        float* to = &batch.voxels()[i * batch.slice_size()];
        const std::size_t rounded = convert_to_floats(stored, batch, to);
        if (mask_padding) mask_padding_in(stored, batch, to);
        if (rounded > 0) {
          feed.warn("rounded", "voxels were rounded to float32", rounded);
        }
      }
      feed.put(out, std::move(batch));
      feed.emit(run);
    }
    feed.close(run);
  }

  void warn_of(Feed& feed, const VolumeReader& reader) const {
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

  /// Returns the default number of slices in a slab. Of the volume it uses only the shape, so two
  /// volumes of one shape are cut alike. It prefers at least 8 slices, since a filter would
  /// otherwise read more neighbouring slices than it computes.
  static std::size_t default_slab_slices(const Feed& feed, const VolumeLayout& layout) {
    const std::size_t slice = layout.width() * layout.height() * sizeof(float);
    const std::size_t budget = min<std::uint64_t>(128U << 20U, feed.most_host_bytes() / 16);
    const std::size_t slices =
        slice * layout.depth() <= budget
            ? layout.depth()
            : max(budget / 4 / slice, clamp<std::size_t>(2 * budget / slice, 1, 8));
    return min(slices, max_slab_slices);
  }

  std::unique_ptr<VolumeReader> open(const Feed& feed, const InputFile& option) const {
    fs::path file = std::get<std::string>(option.value);
    if (option.all().size() == 1 && is_directory(file)) file = only_volume_in(feed, file);
    const Format* format = feed.find_format(file, "volume");
    if (option.all().size() > 1 && (format == nullptr || format->group == nullptr)) {
      throw Error("volumes cannot be merged");
    }
    std::unique_ptr<VolumeReader> reader;
    if (*shape && (format == nullptr || format->name == "raw")) {
      reader =
          std::make_unique<RawReader>(**shape, VoxelData{file,
                                                         static_cast<std::uint64_t>(*raw_offset),
                                                         Encoding::raw,
                                                         0,
                                                         raw_big_endian,
                                                         {nullptr, scalar_named(raw_type)}});
    } else if (format == nullptr) {
      const RandomFile refuses_if_empty(file);
      throw Error(
          "not in any volume format that Headrace reads; if it holds bare voxels, name their "
          "header or --set shape=X,Y,Z");
    } else {
      reader.reset(&dynamic_cast<VolumeReader&>(*format->open(file, false).release()));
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
  registry.add<Read>("read", "Read a volume, a slab at a time").revision = 2;
  registry.add(volume_format<RawReader>("raw", {".raw"}));
}
