// Reads a DICOM series as a volume, with its slices in the order of their positions.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <headrace/random_file.hpp>
#include <headrace/volume_reader.hpp>
#include <map>
#include <optional>

#include "dicom_file.hpp"
#include "stacking.hpp"

namespace headrace::dicom {
namespace {

namespace fs = std::filesystem;

class SeriesReader final : public VolumeReader {
 public:
  explicit SeriesReader(const fs::path& paths) : files_(split_paths(paths.native())) {
    const std::vector<Header> headers = read_headers(files_);
    collect_frames(headers);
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
    std::ranges::stable_sort(frames_, {},
                             [&](const Frame& frame) { return dot(frame.position, normal); });
    const double spacing = even_spacing(frames_, normal, files_);
    require_no_tilt(frames_, normal, files_);
    settle_shape(std::array{size[0], size[1], std::ssize(frames_)});
    const auto step = [](const Vector& direction, double length) {
      return VolumeLayout::flipped(
          scaled(direction, length / std::sqrt(dot(direction, direction))));
    };
    settle_place(VolumeLayout::flipped(frames_.front().position),
                 {step(reference.axes[0], reference.spacing[0]),
                  step(reference.axes[1], reference.spacing[1]), step(normal, spacing)});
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
            pixels_->scalar, frame.slope, frame.intercept};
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
    scouts_left_out += drop_unmarked_scouts(frames_);
  }

  Files files_;
  std::vector<Frame> frames_;
  std::size_t next_ = 0;
  std::optional<PixelReader> pixels_;
};

/// Groups a folder's files by series. A file that is not a slice joins its own series, or else the
/// first one, whose reader skips it with a warning. A damaged file of unknown series joins every
/// series, since it may be the last slice of any of them.
std::vector<FileGroup> group_series(const Files& files) {
  const std::vector<Header> headers = read_headers(files);
  std::map<std::string, std::int64_t> numbers;
  for (const Header& header : headers) {
    const bool has_slices = header.error.empty() ? !header.frames.empty() : header.size[0] > 0;
    if (has_slices && !header.is_scout) numbers.emplace(header.series, header.series_number);
  }
  std::map<std::pair<std::int64_t, std::string>, Files> series;
  Files others;
  Files broken;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const Header& header = headers[i];
    if (numbers.contains(header.series) && !header.is_dicomdir) {
      series[{numbers[header.series], header.series}].push_back(files[i]);
    } else if (!header.is_dicomdir) {
      (header.error.empty() || header.is_scout ? others : broken).push_back(files[i]);
    }
  }
  if (series.empty() && !broken.empty()) series[{}] = {};
  if (series.empty() && !others.empty()) {
    return {{"scouts", others,
             "left out, as the folder has only scout images and other files that are no slices"}};
  }
  std::vector<FileGroup> groups;
  std::map<std::int64_t, int> uses;
  for (auto& [key, members] : series) {
    members.insert(members.end(), broken.begin(), broken.end());
    if (groups.empty()) members.insert(members.end(), others.begin(), others.end());
    const int use = ++uses[key.first];
    groups.push_back(
        {fmt::format("series-{}{}", key.first, use > 1 ? fmt::format("-{}", use) : ""), members});
  }
  return groups;
}

bool is_dicom(const fs::path& file) {
  try {
    return RandomFile(file).text(128, 4) == "DICM";
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

HEADRACE_PLUGIN(dicom, registry) {
  Format format = volume_format<SeriesReader>("dicom", {".dcm", ".dicom", ".ima"});
  format.probe = is_dicom;
  format.group = group_series;
  registry.add(format);
}

}  // namespace headrace::dicom
