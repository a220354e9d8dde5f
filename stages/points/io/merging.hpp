// Reconciles the layouts of several files, so that their points can be one cloud.
#pragma once

#include <fmt/format.h>

#include <headrace/points/crs.hpp>
#include <utility>

#include "points/io/las/las.hpp"
#include "points/io/record_converter.hpp"

namespace headrace::points {

/// Returns whether one LAS file counts GPS time from the week's start, and the other from a fixed
/// date.
inline bool clocks_differ(const PointLayout& a, const PointLayout& b) {
  const auto clock = [](const PointLayout& layout) {
    const auto* metadata = dynamic_cast<const las::Metadata*>(layout.extras.get());
    if (metadata == nullptr || layout.find("gps_time") == nullptr) return 0;
    return 1 + (number_at<std::uint16_t>(metadata->header, las::at::encoding) & 1);
  };
  return clock(a) + clock(b) == 3;
}

/// Makes `all` hold the attributes of `next` too.
inline void merge_layout(PointLayout& all, const PointLayout& next) {
  if (const auto mismatch = find_crs_mismatch(next, all)) {
    throw Error(
        fmt::format("it is in {:.60}, and the files before it in {:.60}, so they cannot be merged",
                    mismatch->first, mismatch->second));
  }
  if (all.coordinate_system.empty() && !next.coordinate_system.empty()) {
    all.coordinate_system = next.coordinate_system;
    all.geo_keys = next.geo_keys;
    all.extras = next.extras;
  }
  if (all.units == "unknown") all.units = next.units;
  if (all.format != next.format) all.format = "las";
  all.most_points += next.most_points;
  all.stations.insert(all.stations.end(), next.stations.begin(), next.stations.end());
  if (all.fields == next.fields && all.stride == next.stride) return;
  const std::vector<Field> earlier = std::exchange(all.fields, {});
  all.stride = 0;
  for (const auto* fields : {&earlier, &next.fields}) {
    for (const Field& field : *fields) {
      if (all.find(field.name) != nullptr) continue;
      const Field* other = next.find(field.name);
      const bool agree =
          other == nullptr || unscaled_scalar(other->slot) == unscaled_scalar(field.slot);
      all.add(field.name, agree ? unscaled_scalar(field.slot) : Scalar::float64).untyped =
          field.untyped || !agree;
    }
  }
}

/// Returns the value of white in a file: 1, 255 or 65535, or 0 if it has no colour. It is judged by
/// the values, since 16-bit fields often hold 8-bit colours.
inline double white_level(const PointReader& reader) {
  std::vector<Slot> channels;
  for (const Field& field : reader.layout.fields) {
    if (is_colour(field.name)) channels.push_back(field.slot);
  }
  if (channels.empty()) return 0;
  if (channels[0].scalar == Scalar::uint8) return UINT8_MAX;
  double brightest = 0;
  for (std::size_t piece = 0; piece < reader.pieces() && brightest <= UINT8_MAX; ++piece) {
    reader.look_at(piece, [&](const std::byte* records, std::size_t count) {
      for (const Slot& slot : channels) {
        for (std::size_t i = 0; i < count; ++i) {
          brightest = std::fmax(brightest, slot.read(records + i * reader.layout.stride));
        }
      }
    });
  }
  if (brightest == 0) return 0;
  if (brightest > UINT8_MAX) return UINT16_MAX;
  return brightest <= 1 && channels[0].is_real() ? 1 : UINT8_MAX;
}

}  // namespace headrace::points
