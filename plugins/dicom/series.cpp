// Reads a DICOM series as a volume, with its slices in the order of their positions.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <headrace/random_file.hpp>
#include <headrace/volume_reader.hpp>
#include <optional>

#include "dicom_file.hpp"
#include "geometry/scouts.hpp"
#include "geometry/stacking.hpp"
#include "grouping.hpp"
#include "joining.hpp"
#include "pixels/blending.hpp"
#include "pixels/pixel_reader.hpp"
#include "pixels/values.hpp"

namespace headrace::dicom {
namespace {

namespace fs = std::filesystem;

class SeriesReader final : public VolumeReader {
 public:
  explicit SeriesReader(const fs::path& paths, bool salvage = false)
      : files_(split_paths(paths.native())), headers_(read_headers(files_)) {
    std::vector<Frame> frames = collect_frames();
    drop_copies(frames, headers_, files_);
    scouts_left_out += drop_unmarked_scouts(frames);
    require_alike(frames);
    stack_ = stack_of(frames, salvage, files_);
    warnings = stack_.warnings;
    voxel_type = voxel_type_of(frames, headers_);
    const Frame& reference = frames.front();
    const auto& size = headers_[reference.file].size;
    const auto phases = static_cast<std::int64_t>(stack_.phases);
    const std::array sides{size[0], size[1], std::ssize(stack_.slices) / phases, phases};
    settle_shape(std::span(sides).first(phases > 1 ? 4 : 3));
    const auto step = [](const Vector& direction, double length) {
      return VolumeLayout::flipped(scaled(direction, length / norm(direction)));
    };
    settle_place(
        VolumeLayout::flipped(stack_.frames.front().position),
        {step(reference.axes[0], reference.spacing[0]),
         step(reference.axes[1], reference.spacing[1]), VolumeLayout::flipped(stack_.step)});
    pixels_.emplace(stack_.frames, headers_, files_);
  }

  StoredSlice next() override {
    const auto [frame, weight] = stack_.slices.at(slices_given_++);
    const StoredSlice& below = read_up_to(frame);
    if (weight == 0) return below;
    const StoredSlice& above = read_up_to(frame + 1);
    const std::size_t count = layout.width() * layout.height();
    return weight <= 0.5 ? blender_.blend(below, above, weight, count)
                         : blender_.blend(above, below, 1 - weight, count);
  }

 private:
  struct HeldFrame {
    std::string numbers;
    StoredSlice slice;
  };

  /// Returns a frame of the stack. Only the last two that were read are held.
  const StoredSlice& read_up_to(std::size_t index) {
    for (; frames_read_ <= index; ++frames_read_) {
      const Frame& frame = stack_.frames[frames_read_];
      auto& [numbers, slice] = held_.at(frames_read_ % 2);
      pixels_->next(numbers);
      slice = slice_of(numbers, frame, headers_[frame.file].pixels, voxel_type);
    }
    return held_.at(index % 2).slice;
  }

  void require_alike(const std::vector<Frame>& frames) const {
    const Frame& reference = frames.front();
    for (const Frame& frame : frames) {
      const bool has_same_size = headers_[frame.file].size == headers_[reference.file].size &&
                                 have_same_pixel_spacing(frame, reference);
      if (!has_same_size || !have_same_orientation(frame, reference)) {
        throw Error(fmt::format("{} and {} differ in {}", name_of(reference, files_),
                                name_of(frame, files_),
                                has_same_size ? "orientation" : "size or pixel spacing"));
      }
    }
  }

  std::vector<Frame> collect_frames() {
    std::vector<Frame> frames;
    const bool is_single_file = headers_.size() == 1;
    const auto is_slice = [&](const Header& header) {
      return !header.frames.empty() && (!header.is_scout || is_single_file);
    };
    const auto reference = std::ranges::find_if(headers_, is_slice);
    for (const Header& header : headers_) {
      naming(name_of(&header - headers_.data(), files_), !is_single_file, [&] {
        if (!header.error.empty() && (!header.is_scout || is_single_file)) {
          throw Error(header.error);
        }
        if (is_slice(header)) {
          if (header.series != reference->series) throw Error("it is of another series");
          frames.insert(frames.end(), header.frames.begin(), header.frames.end());
          return;
        }
        if (!header.is_scout && reference != headers_.end() && header.series == reference->series &&
            header.size == reference->size) {
          throw Error("it is a slice of the series, but has no position");
        }
        ++scouts_left_out;
      });
    }
    if (frames.empty()) throw Error("it holds no grey slice with a position in the patient");
    return frames;
  }

  Files files_;
  std::vector<Header> headers_;
  Stack stack_;
  std::optional<PixelReader> pixels_;
  std::array<HeldFrame, 2> held_;
  SliceBlender blender_;
  std::size_t frames_read_ = 0;
  std::size_t slices_given_ = 0;
};

struct DicomSeriesFinder final : SeriesFinder {
  std::vector<SeriesGroup> group(const Files& files) const override { return group_series(files); }
  std::vector<SeriesJoin> join(std::span<const std::any* const> outlines) const override {
    return join_parts(outlines);
  }
};

}  // namespace

HEADRACE_PLUGIN(dicom, registry) {
  Format format = volume_format<SeriesReader>("dicom", {".dcm", ".dicom", ".ima"});
  format.probe = is_dicom;
  format.open = [](const fs::path& paths, bool salvage) -> std::unique_ptr<Reader> {
    return std::make_unique<SeriesReader>(paths, salvage);
  };
  format.group = [](const Files& files) {
    const std::vector<SeriesGroup> groups = group_series(files);
    return std::vector<FileGroup>(groups.begin(), groups.end());
  };
  registry.add(format);
  registry.extend<DicomSeriesFinder>("dicom", {"dicom"});
}

}  // namespace headrace::dicom
