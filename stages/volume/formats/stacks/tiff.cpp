// Reads TIFF stacks, which are the pages of one file or numbered files of one page each.
#include <fmt/format.h>
#include <tiffio.h>

#include <algorithm>
#include <cmath>
#include <headrace/random_file.hpp>
#include <headrace/volume_reader.hpp>
#include <optional>

#include "volume/formats/stacks/numbered_files.hpp"
#include "volume/formats/stacks/tiff_description.hpp"
#include "volume/formats/stacks/tiff_file.hpp"

namespace headrace::volume {
namespace {

namespace fs = std::filesystem;

/// Returns whether the file holds all its slices behind its only page, which is how ImageJ saves a
/// stack of more than 4 GB.
bool is_single_directory_stack(const TiffFile& tiff, const TiffDescription& description) {
  return description.is_imagej && description.images > 1 && tiff.is_last() &&
         description.images <= static_cast<double>(tiff.room_for_slices(tiff.page_format()));
}

/// Returns whether slices follow the present page. It may move to the next page.
bool holds_more_slices(TiffFile& tiff, const TiffDescription& description) {
  return tiff.is_last() ? is_single_directory_stack(tiff, description) : tiff.next_page();
}

bool has_several_slices(const fs::path& file) {
  try {
    TiffFile tiff(file);
    return holds_more_slices(tiff, TiffDescription(tiff));
  } catch (const Error&) {
    return false;  // The error is reported later, for the stack that the file's name puts it in.
  }
}

class TiffReader final : public VolumeReader {
 public:
  explicit TiffReader(const fs::path& paths) : files_(split_paths(paths.native())) {
    require_consecutive(files_);
    std::int64_t pages = 0;
    bool do_calibrations_differ = false;
    for (const fs::path& file : files_) {
      naming_errors(file, [&] {
        TiffFile tiff(file);
        const TiffDescription described(tiff);
        const ImageJCalibration& own = described.calibration;
        do_calibrations_differ |= pages > 0 && own != calibration_;
        calibration_ = own;
        do {
          if (pages++ == 0) page_format_ = tiff.page_format();
          if (tiff.page_format() != page_format_) throw Error("the slices differ in size or type");
        } while (files_.size() == 1 && tiff.next_page());
        if (files_.size() > 1 && holds_more_slices(tiff, described)) {
          throw Error("it holds several slices, and each file of a numbered stack must hold one");
        }
      });
    }
    const TiffFile first(files_.front());
    const TiffDescription description(first);
    is_single_directory_ = files_.size() == 1 && is_single_directory_stack(first, description);
    set_shape(description, is_single_directory_ ? std::llround(description.images) : pages);
    set_spacing(description);
    voxel_type = calibration_.type_of(page_format_.scalar);
    if (do_calibrations_differ && size_of(page_format_.scalar) <= 2) voxel_type = {Scalar::float32};
    // ImageJ stores signed CT as unsigned numbers with an offset.
    if (voxel_type == VoxelType{Scalar::uint16, 1, INT16_MIN}) voxel_type = {Scalar::int16};
  }

  StoredSlice next() override {
    const fs::path& file = files_[min(next_, files_.size() - 1)];
    naming_errors(file, [&] {
      if (files_.size() > 1 || !open_ || (!is_single_directory_ && !open_->next_page())) {
        calibration_ = TiffDescription(open_.emplace(file)).calibration;
      }
      if (open_->page_format() != page_format_) {
        throw Error("the file changed while it was being read");
      }
      if (is_single_directory_) {
        open_->read_contiguous(page_format_, next_, slice_);
      } else {
        open_->read(page_format_, slice_);
      }
    });
    ++next_;
    return calibrator_.apply(calibration_, slice_, page_format_.scalar);
  }

 private:
  /// Runs `work`. In a stack of several files, an error gets the file's name.
  template <class Work>
  void naming_errors(const fs::path& file, Work work) const {
    headrace::naming(file.filename(), files_.size() > 1, work);
  }

  void set_shape(const TiffDescription& description, std::int64_t pages) {
    std::vector<std::int64_t> sides = {page_format_.width, page_format_.height, pages};
    if (description.channels != 1) throw Error("it has several channels; split them first");
    if (files_.size() == 1 && pages == 1 && description.is_imagej && description.images > 1) {
      throw Error(
          fmt::format("its description promises {} slices, and it holds fewer; it may be cut short",
                      description.images));
    }
    if (files_.size() == 1 && description.images > 0 &&
        description.images != static_cast<double>(pages)) {
      throw Error(fmt::format("it has {} pages, and its description promises {}", pages,
                              description.images));
    }
    if (files_.size() == 1 && description.slices > 1 && description.slices < description.images) {
      sides.back() = std::llround(description.slices);
      if (pages % sides.back() != 0) {
        throw Error(fmt::format("it has {} pages, which make no whole volumes of {} slices", pages,
                                sides.back()));
      }
      sides.push_back(pages / sides.back());
    }
    settle_shape(sides);
  }

  void set_spacing(const TiffDescription& description) {
    if (!description.unknown_unit.empty()) {
      warnings.push_back(
          {"spacing_assumed",
           fmt::format("the unit \"{:.40}\" is no known length, so the spacing was taken as 1",
                       description.unknown_unit)});
    }
    const auto is_given = [](double step) { return step > 0 && std::isnormal(step); };
    const auto [x, y, z] = description.spacing;
    if (!is_given(x) || !is_given(y)) return;
    layout.spacing = {x, y, is_given(z) ? z : 1, 1};
    layout.has_spacing = true;
    layout.unit_in_mm = description.unit_in_mm;
    if (!is_given(z) && layout.depth() > 1) {
      warnings.push_back(
          {"spacing_assumed",
           fmt::format("the file gives no distance between slices, so it was taken as {:g} mm",
                       layout.unit_in_mm)});
    }
  }

  std::vector<fs::path> files_;
  TiffPageFormat page_format_{};
  bool is_single_directory_ = false;
  std::optional<TiffFile> open_;
  std::vector<std::byte> slice_;
  ImageJCalibration calibration_;
  ImageJCalibrator calibrator_;
  std::size_t next_ = 0;
};

/// Tells `headrace info` whether the files may be a stack.
bool may_be_stack(const fs::path& paths) {
  const std::vector<fs::path> files = split_paths(paths.native());
  return files.size() <= most_described_slices &&
         TiffFile(files.front()).field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) == 1;
}

}  // namespace

HEADRACE_PLUGIN(volume, registry) {
  Format format = volume_format<TiffReader>("tiff stack", {".tif", ".tiff"});
  format.group = [](const std::vector<fs::path>& files) {
    return group_numbered(files, has_several_slices);
  };
  format.suits = may_be_stack;
  registry.add(format);
}

}  // namespace headrace::volume
