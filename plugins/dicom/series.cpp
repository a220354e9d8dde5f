// Reads a DICOM series as a volume, with its slices in the order of their positions.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <headrace/random_file.hpp>
#include <headrace/volume_reader.hpp>
#include <optional>

#include "dicom_file.hpp"
#include "grouping.hpp"
#include "repeats.hpp"
#include "stacking.hpp"

namespace headrace::dicom {
namespace {

namespace fs = std::filesystem;

class SeriesReader final : public VolumeReader {
 public:
  explicit SeriesReader(const fs::path& paths) : files_(split_paths(paths.native())) {
    const std::vector<Header> headers = read_headers(files_);
    collect_frames(headers);
    drop_copies(frames_, headers, files_);
    scouts_left_out += drop_unmarked_scouts(frames_);
    const Frame reference = frames_.front();
    const auto& size = headers[reference.file].size;
    for (const Frame& frame : frames_) {
      const bool has_same_size = headers[frame.file].size == size &&
                                 std::abs(frame.spacing[0] / reference.spacing[0] - 1) < 1e-4 &&
                                 std::abs(frame.spacing[1] / reference.spacing[1] - 1) < 1e-4;
      if (!has_same_size || !have_same_orientation(frame, reference)) {
        throw Error(fmt::format("{} and {} differ in {}", name_of(reference, files_),
                                name_of(frame, files_),
                                has_same_size ? "orientation" : "size or pixel spacing"));
      }
    }
    const Vector normal = normal_of(reference);
    const auto phases = static_cast<std::int64_t>(sort_into_phases(frames_, normal, files_));
    const std::array sides{size[0], size[1], std::ssize(frames_) / phases, phases};
    settle_shape(std::span(sides).first(phases > 1 ? 4 : 3));
    const auto step = [](const Vector& direction, double length) {
      return VolumeLayout::flipped(scaled(direction, length / length_of(direction)));
    };
    settle_place(VolumeLayout::flipped(frames_.front().position),
                 {step(reference.axes[0], reference.spacing[0]),
                  step(reference.axes[1], reference.spacing[1]),
                  VolumeLayout::flipped(slice_step(frames_, layout.depth(), normal, files_))});
  }

  StoredSlice next() override {
    if (!pixels_) pixels_.emplace(files_in_slice_order());
    const Frame& frame = frames_.at(next_);
    if (starts_file(next_++)) {
      naming(files_[frame.file].filename(), files_.size() > 1, [&] { pixels_->read_next(); });
    }
    const std::size_t size = layout.width() * layout.height() * size_of(pixels_->scalar);
    if ((frame.index + 1) * size > pixels_->bytes.size()) {
      throw Error(name_of(frame, files_) + " holds fewer pixels than its header promises");
    }
    return {reinterpret_cast<const std::byte*>(&pixels_->bytes[frame.index * size]),
            pixels_->scalar, frame.slope, frame.intercept, frame.padding};
  }

 private:
  bool starts_file(std::size_t i) const { return i == 0 || frames_[i].file != frames_[i - 1].file; }

  Files files_in_slice_order() const {
    Files files;
    for (std::size_t i = 0; i < frames_.size(); ++i) {
      if (starts_file(i)) files.push_back(files_[frames_[i].file]);
    }
    return files;
  }

  void collect_frames(const std::vector<Header>& headers) {
    const bool is_single_file = headers.size() == 1;
    const auto is_slice = [&](const Header& header) {
      return !header.frames.empty() && (!header.is_scout || is_single_file);
    };
    const auto reference = std::ranges::find_if(headers, is_slice);
    for (const Header& header : headers) {
      naming(files_[&header - headers.data()].filename(), !is_single_file, [&] {
        if (!header.error.empty() && (!header.is_scout || is_single_file)) {
          throw Error(header.error);
        }
        if (is_slice(header)) {
          if (header.series != reference->series) throw Error("it is of another series");
          frames_.insert(frames_.end(), header.frames.begin(), header.frames.end());
          return;
        }
        if (!header.is_scout && reference != headers.end() && header.series == reference->series &&
            header.size == reference->size) {
          throw Error("it is a slice of the series, but has no position");
        }
        ++scouts_left_out;
      });
    }
    if (frames_.empty()) throw Error("it holds no grey slice with a position in the patient");
  }

  Files files_;
  std::vector<Frame> frames_;
  std::size_t next_ = 0;
  std::optional<PixelReader> pixels_;
};

}  // namespace

HEADRACE_PLUGIN(dicom, registry) {
  Format format = volume_format<SeriesReader>("dicom", {".dcm", ".dicom", ".ima"});
  format.probe = is_dicom;
  format.group = group_series;
  registry.add(format);
}

}  // namespace headrace::dicom
