// DICOM series as volumes. Slices are ordered by their position, and must form a straight, even
// grid.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <headrace/random_file.hpp>
#include <map>
#include <numbers>

#include "dicom_file.hpp"

namespace headrace::dicom {
namespace {

namespace fs = std::filesystem;
using Files = std::vector<fs::path>;

double dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

Vector times(const Vector& vector, double factor) {
  return {vector[0] * factor, vector[1] * factor, vector[2] * factor};
}

Vector normal_of(const Frame& frame) {
  const auto& [a, b] = frame.axes;
  const Vector cross = {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2],
                        a[0] * b[1] - a[1] * b[0]};
  if (!(std::abs(dot(cross, cross) - 1) < 0.02)) throw Error("the slices' orientation is broken");
  return times(cross, 1 / std::sqrt(dot(cross, cross)));
}

bool lie_alike(const Frame& a, const Frame& b) {
  for (int i = 0; i < 6; ++i) {
    if (std::abs(a.axes[i / 3][i % 3] - b.axes[i / 3][i % 3]) > 1e-3) return false;
  }
  return true;
}

std::string name_of(const Frame& frame, const Files& files) {
  return files[frame.file].filename().string() +
         (frame.index > 0 ? fmt::format(" (frame {})", frame.index + 1) : "");
}

/// Scanners put a picture or two that show where the slices lie into the series itself, across it,
/// and do not always mark them. Returns how many were dropped.
std::size_t drop_crosswise(std::vector<Frame>& frames) {
  constexpr std::size_t most_scouts = 3;
  const auto is_across = [](const Frame& a, const Frame& b) {
    return std::abs(dot(normal_of(a), normal_of(b))) < 0.7;
  };
  for (const Frame& each : std::span(frames).first(min(frames.size(), most_scouts + 1))) {
    const auto across = [model = each, is_across](const Frame& frame) {
      return is_across(model, frame);
    };
    const std::size_t count = std::ranges::count_if(frames, across);
    if (count <= most_scouts && 2 * count < frames.size()) return std::erase_if(frames, across);
  }
  return 0;
}

/// Of sorted frames. Headers round positions, so they may be off by 2% of it, or 0.01 mm.
double even_spacing(const std::vector<Frame>& frames, const Vector& normal, const Files& files) {
  if (frames.size() == 1) return frames[0].spacing[2];
  const auto height = [&](std::size_t i) { return dot(frames[i].position, normal); };
  std::vector<double> gaps;
  for (std::size_t i = 1; i < frames.size(); ++i) gaps.push_back(height(i) - height(i - 1));
  const auto between = [&](auto gap) {
    const std::size_t i = gap - gaps.begin();
    return fmt::format("{} and {}", name_of(frames[i], files), name_of(frames[i + 1], files));
  };
  const auto [least, most] = std::ranges::minmax_element(gaps);
  if (*least < 1e-4) {
    throw Error(fmt::format("{} lie at one position; the series holds copies, or several phases",
                            between(least)));
  }
  const double mean = (height(gaps.size()) - height(0)) / static_cast<double>(gaps.size());
  const double slack = min(max(0.02 * mean, 0.011), 0.1 * mean);
  bool is_even = true;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    is_even = is_even && std::abs(height(i) - height(0) - static_cast<double>(i) * mean) <= slack;
  }
  if (is_even) return mean;
  const auto is_usual = [usual = *least](double gap) { return gap < 1.1 * usual; };
  const double steps = *most / *least;
  if (steps > 1.9 && std::abs(steps - std::round(steps)) < 0.1 &&
      2 * std::ranges::count_if(gaps, is_usual) >= std::ssize(gaps)) {
    throw Error(
        fmt::format("a slice is missing between {}: they are {:.4g} mm apart, and others {:.4g}",
                    between(most), *most, *least));
  }
  throw Error(fmt::format("the slices' spacing is uneven, from {:.4g} mm to {:.4g} between {}",
                          *least, *most, between(most)));
}

void require_straight(const std::vector<Frame>& frames, const Vector& normal, const Files& files) {
  const Frame& first = frames.front();
  const auto drift_of = [&](const Frame& frame) {
    const auto along = [&](const Vector& axis) {
      return dot(frame.position, axis) - dot(first.position, axis);
    };
    const double aside = std::hypot(along(first.axes[0]), along(first.axes[1]));
    // Directions of few digits are a little off, which tells over the length of a scan.
    const bool is_off =
        aside > 0.1 * min(first.spacing[0], first.spacing[1]) + 0.011 + 2e-4 * along(normal);
    return is_off ? std::atan2(aside, along(normal)) * 180 / std::numbers::pi : 0;
  };
  if (drift_of(frames.back()) > 0) {
    throw Error(fmt::format(
        "the series has a gantry tilt of {:.3g} degrees; resample it to a straight grid first",
        drift_of(frames.back())));
  }
  for (const Frame& frame : frames) {
    if (drift_of(frame) > 0) {
      throw Error(fmt::format("{} lies to the side of the other slices", name_of(frame, files)));
    }
  }
}

class SeriesReader final : public VolumeReader {
 public:
  explicit SeriesReader(const fs::path& paths) : files_(split_paths(paths.native())) {
    const std::vector<Header> headers = read_headers(files_);
    gather(headers);
    const Frame model = frames_.front();
    const auto& size = headers[model.file].size;
    for (const Frame& frame : frames_) {
      const bool is_like = headers[frame.file].size == size &&
                           std::abs(frame.spacing[0] / model.spacing[0] - 1) < 1e-4 &&
                           std::abs(frame.spacing[1] / model.spacing[1] - 1) < 1e-4;
      if (!is_like || !lie_alike(frame, model)) {
        throw Error(fmt::format("{} and {} differ in {}", name_of(model, files_),
                                name_of(frame, files_),
                                is_like ? "orientation" : "size or pixel spacing"));
      }
    }
    const Vector normal = normal_of(model);
    std::ranges::stable_sort(frames_, {},
                             [&](const Frame& frame) { return dot(frame.position, normal); });
    const double spacing = even_spacing(frames_, normal, files_);
    require_straight(frames_, normal, files_);
    settle_shape(std::array{size[0], size[1], std::ssize(frames_)});
    const auto step = [](const Vector& way, double length) {
      return VolumeLayout::flipped(times(way, length / std::sqrt(dot(way, way))));
    };
    settle_place(VolumeLayout::flipped(frames_.front().position),
                 {step(model.axes[0], model.spacing[0]), step(model.axes[1], model.spacing[1]),
                  step(normal, spacing)});
  }

  StoredSlice next() override {
    if (!pixels_) pixels_.emplace(files_in_turn());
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

  Files files_in_turn() const {
    Files files;
    for (std::size_t i = 0; i < frames_.size(); ++i) {
      if (starts_file(i)) files.push_back(files_[frames_[i].file]);
    }
    return files;
  }

  void gather(const std::vector<Header>& headers) {
    const bool is_alone = headers.size() == 1;
    const auto is_slice = [&](const Header& header) {
      return !header.frames.empty() && (!header.is_scout || is_alone);
    };
    const auto model = std::ranges::find_if(headers, is_slice);
    for (const Header& header : headers) {
      naming(files_[&header - headers.data()].filename(), !is_alone, [&] {
        if (!header.flaw.empty() && (!header.is_scout || is_alone)) throw Error(header.flaw);
        if (is_slice(header)) {
          if (header.series != model->series) throw Error("it is of another series");
          frames_.insert(frames_.end(), header.frames.begin(), header.frames.end());
          return;
        }
        if (!header.is_scout && model != headers.end() && header.series == model->series &&
            header.size == model->size) {
          throw Error("it is a slice of the series, but has no position");
        }
        ++scouts_left_out;
      });
    }
    if (frames_.empty()) throw Error("it holds no grey slice with a position in the patient");
    scouts_left_out += drop_crosswise(frames_);
  }

  Files files_;
  std::vector<Frame> frames_;
  std::size_t next_ = 0;
  std::optional<PixelFiles> pixels_;
};

/// What is no slice goes with its own series, or else the first, whose reader leaves it out and
/// says so. A broken file of no known series goes with every one, since it may be the last slice of
/// any.
std::vector<FileGroup> group_series(const Files& files) {
  const std::vector<Header> headers = read_headers(files);
  std::map<std::string, std::int64_t> numbers;
  for (const Header& header : headers) {
    const bool counts = header.flaw.empty() ? !header.frames.empty() : header.size[0] > 0;
    if (counts && !header.is_scout) numbers.emplace(header.series, header.series_number);
  }
  std::map<std::pair<std::int64_t, std::string>, Files> series;
  Files others;
  Files broken;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const Header& header = headers[i];
    if (numbers.contains(header.series) && !header.is_index) {
      series[{numbers[header.series], header.series}].push_back(files[i]);
    } else if (!header.is_index) {
      (header.flaw.empty() || header.is_scout ? others : broken).push_back(files[i]);
    }
  }
  if (series.empty() && !broken.empty()) series[{}] = {};
  if (series.empty() && !others.empty()) {
    return {{"scouts", others,
             "left out, as the folder has only scout images and other files that are no slices"}};
  }
  std::vector<FileGroup> groups;
  std::map<std::int64_t, int> uses;
  for (auto& [key, own] : series) {
    own.insert(own.end(), broken.begin(), broken.end());
    if (groups.empty()) own.insert(own.end(), others.begin(), others.end());
    const int use = ++uses[key.first];
    groups.push_back(
        {fmt::format("series-{}{}", key.first, use > 1 ? fmt::format("-{}", use) : ""), own});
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
