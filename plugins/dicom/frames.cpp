#include "frames.hpp"

#include <cmath>
#include <optional>

#include "geometry/directions.hpp"

namespace headrace::dicom {
namespace {

/// Looks up one frame's tags. An enhanced file keeps them in per-frame or shared functional groups,
/// and any other file at the top level.
struct FrameTags {
  DataSet holder(Tag group, Tag tag) const {
    for (const DataSet* groups : {&own, &shared}) {
      for (const DataSet& item : items_of(*groups, group)) {
        if (has_tag(item, tag)) return item;
      }
    }
    return {};
  }

  std::vector<double> numbers(Tag group, Tag tag, const std::vector<double>& fallback = {}) const {
    const DataSet item = holder(group, tag);
    return numbers_of(item.IsEmpty() ? top : item, tag, fallback);
  }

  /// Returns a binary number of the frame's content, or 0 if it is missing.
  template <class T>
  double content(Tag tag) const {
    const std::string bytes = bytes_of(holder(frame_content_group, tag), tag);
    return bytes.size() == sizeof(T) ? number_at<T>(bytes, 0) : 0;
  }

  const DataSet& top;
  const DataSet& own;
  const DataSet& shared;
};

/// Returns the range of stored numbers that are padding. The two tags are signed if the pixels are,
/// whichever value representation the file gives them.
std::array<double, 2> padding_of(const DataSet& set) {
  if (bytes_of(set, pixel_padding_value).size() != 2) return Frame().padding;
  const auto stored = [&](Tag tag) -> double {
    const std::int64_t number = short_of(set, tag);
    return short_of(set, pixel_representation) == 0 ? number : static_cast<std::int16_t>(number);
  };
  const double value = stored(pixel_padding_value);
  const double limit =
      bytes_of(set, pixel_padding_limit).size() == 2 ? stored(pixel_padding_limit) : value;
  return {min(value, limit), max(value, limit)};
}

/// Returns a frame's description, or nothing if it has no position.
std::optional<Frame> frame_of(const FrameTags& tags) {
  const auto position = tags.numbers(plane_position_group, image_position);
  const auto axes = tags.numbers(plane_orientation_group, image_orientation);
  const auto spacing = tags.numbers(pixel_measures_group, pixel_spacing);
  if (position.size() != 3 || axes.size() != 6) return std::nullopt;
  if (spacing.size() != 2 || !(std::ranges::min(spacing) > 0)) {
    throw Error("its pixel spacing is missing or 0");
  }
  const auto own_number = [&](Tag tag) { return numbers_of(tags.top, tag, {0})[0]; };
  const double thickness =
      std::abs(tags.numbers(pixel_measures_group, spacing_between_slices,
                            tags.numbers(pixel_measures_group, slice_thickness, {1}))[0]);
  const Frame frame{
      .position = {position[0], position[1], position[2]},
      .axes = {{{axes[0], axes[1], axes[2]}, {axes[3], axes[4], axes[5]}}},
      .spacing = {spacing[1], spacing[0], thickness > 0 ? thickness : 1},
      .slope = numbers_of(tags.top, dose_grid_scaling,
                          tags.numbers(value_transformation_group, rescale_slope, {1}))[0],
      .intercept = tags.numbers(value_transformation_group, rescale_intercept, {0})[0],
      .padding = padding_of(tags.top),
      .phase_keys = {tags.content<std::uint32_t>(temporal_position_index),
                     own_number(temporal_position), own_number(echo_number),
                     tags.content<std::uint16_t>(frame_acquisition_number),
                     own_number(acquisition_number), own_number(trigger_time)},
      .number = own_number(instance_number)};
  if (frame.slope == 0) throw Error("its rescale slope is 0");
  return frame;
}

/// Returns each frame's distance from the first along the normal, in a dose grid. The standard
/// allows distances that start at 0, or else the z coordinates of a transverse grid (PS3.3
/// C.8.8.3.2).
std::vector<double> dose_offsets(const DataSet& set, const Frame& first, double count) {
  std::vector<double> offsets = numbers_of(set, grid_frame_offsets);
  if (static_cast<double>(offsets.size()) != count) {
    throw Error(fmt::format("it has {} frames, but {} frame offsets", count, offsets.size()));
  }
  const double start = offsets[0];
  const bool are_z_coordinates = std::abs(start - first.position[2]) < 0.011 &&
                                 have_same_orientation(first, {.axes = {{{1, 0, 0}, {0, 1, 0}}}});
  if (std::abs(start) > 1e-4 && !are_z_coordinates) {
    throw Error("its frame offsets start neither at 0 nor at its position");
  }
  for (double& offset : offsets) offset -= start;
  return offsets;
}

/// Returns each frame's distance from the first along the normal, or nothing if the frames are not
/// known to be a stack. A cine loop's frames, for example, are moments at one position.
std::vector<double> implied_offsets(const FrameTags& tags, const Frame& first, double count) {
  if (has_tag(tags.top, grid_frame_offsets)) return dose_offsets(tags.top, first, count);
  for (const Tag tag : {frame_time, frame_time_vector, slice_location_vector, dose_grid_scaling}) {
    if (!bytes_of(tags.top, tag).empty()) return {};
  }
  double step = tags.numbers(pixel_measures_group, spacing_between_slices, {0})[0];
  if (step == 0 && bytes_of(tags.top, modality) == "CT") {
    step = tags.numbers(pixel_measures_group, slice_thickness, {0})[0];
  }
  if (step == 0) return {};
  // The size of compressed pixels does not limit the count, so a damaged one is caught here.
  constexpr double max_frames = 65'536;
  if (count > max_frames) throw Error(fmt::format("its header claims {} frames", count));
  std::vector<double> offsets(static_cast<std::size_t>(count));
  for (std::size_t i = 0; i < offsets.size(); ++i) offsets[i] = static_cast<double>(i) * step;
  return offsets;
}

std::vector<Frame> implied_frames(const FrameTags& tags, double count) {
  const std::optional<Frame> first = frame_of(tags);
  if (!first) return {};
  std::vector<Frame> frames;
  for (const double offset : implied_offsets(tags, *first, count)) {
    frames.push_back(*first);
    frames.back().index = frames.size() - 1;
    frames.back().position = added(first->position, scaled(normal_of(*first), offset));
  }
  return frames;
}

}  // namespace

bool has_implied_positions(const DataSet& set, double count) {
  return count > 1 && items_of(set, per_frame_groups).empty();
}

std::vector<Frame> frames_of(const DataSet& set, double count) {
  std::vector<DataSet> shared = items_of(set, shared_groups);
  shared.resize(1);
  std::vector<DataSet> per_frame = items_of(set, per_frame_groups);
  if (per_frame.empty()) per_frame.emplace_back();
  if (has_implied_positions(set, count)) {
    return implied_frames({set, per_frame[0], shared[0]}, count);
  }
  if (static_cast<double>(per_frame.size()) != count) return {};
  std::vector<Frame> frames;
  for (const DataSet& own : per_frame) {
    const std::optional<Frame> frame = frame_of({set, own, shared[0]});
    if (!frame) return {};
    frames.push_back(*frame);
    frames.back().index = frames.size() - 1;
  }
  return frames;
}

}  // namespace headrace::dicom
