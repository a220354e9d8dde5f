#include "points/tiles/extent.hpp"

#include <bitset>
#include <headrace/points/units.hpp>

#include "points/io/las/las_file.hpp"

namespace headrace::points {
namespace {

using Place = std::array<double, 2>;

constexpr Region nowhere = {{HUGE_VAL, HUGE_VAL, 0}, {-HUGE_VAL, -HUGE_VAL, 0}};

void include(Region& region, const Place& place) {
  for (int axis = 0; axis < 2; ++axis) {
    region.least[axis] = min(region.least[axis], place[axis]);
    region.most[axis] = max(region.most[axis], std::nextafter(place[axis], HUGE_VAL));
  }
}

Place place_of(const PointLayout& layout, const std::byte* record) {
  return {layout.fields[0].slot.read(record), layout.fields[1].slot.read(record)};
}

struct Survey {
  Region bounds = nowhere;
  std::vector<Place> sample;
};

/// Returns the header's box if the starts of pieces lie in it and spread over much of it. A box
/// that is stale, or that a stray point has stretched, fails that test.
std::optional<Survey> survey_by_header(const las::LasReader& reader) {
  constexpr std::size_t least_pieces = 4;
  constexpr double most_stretch = 4;
  const PointLayout& layout = reader.layout;
  if (reader.pieces() < least_pieces) return std::nullopt;
  Survey survey;
  for (const std::size_t corner : {8, 0}) {
    const std::string& header = reader.source().metadata->header;
    include(survey.bounds, {number_at<double>(header, las::at::bounds + corner),
                            number_at<double>(header, las::at::bounds + 16 + corner)});
  }
  // Only a large file needs enough places to show its shape.
  const std::size_t count =
      min<std::size_t>(reader.pieces(), layout.most_points > 1U << 24U ? 1024 : 16);
  const Region allowed = survey.bounds.widened(std::abs(layout.fields[0].slot.scale));
  Region sampled = nowhere;
  for (std::size_t i = 0; i < count; ++i) {
    const std::vector<std::byte> record = reader.start_of(i * reader.pieces() / count, 1);
    if (record.empty()) return std::nullopt;
    const Place place = survey.sample.emplace_back(place_of(layout, record.data()));
    if (!allowed.contains(place[0], place[1])) return std::nullopt;
    include(sampled, place);
  }
  if (!(survey.bounds.longer_side() <= most_stretch * sampled.longer_side())) return std::nullopt;
  return survey;
}

/// Reads all points, and takes those that lie in `limits`.
Survey survey_by_reading(const PointReader& reader, const Region& limits) {
  constexpr std::uint64_t samples = 2048;
  const PointLayout& layout = reader.layout;
  const std::uint64_t step = max<std::uint64_t>(layout.most_points / samples, 1);
  Survey survey;
  std::uint64_t row = 0;
  for (std::size_t piece = 0; piece < reader.pieces(); ++piece) {
    reader.look_at(piece, [&](std::byte* records, std::size_t count) {
      for (std::size_t i = 0; i < count; ++i) {
        const Place place = place_of(layout, records + i * layout.stride);
        if (!limits.contains(place[0], place[1]) || !std::isfinite(place[0] + place[1])) continue;
        if (!survey.bounds.contains(place[0], place[1])) include(survey.bounds, place);
        if (row++ % step == 0) survey.sample.push_back(place);
      }
    });
  }
  return survey;
}

/// Returns the box beyond which a point is a stray. A place that is repeated, as 0,0 is for missing
/// returns, counts once.
Region limits_of(std::vector<Place> sample) {
  constexpr double reach = 8;
  std::ranges::sort(sample);
  sample.erase(std::ranges::unique(sample).begin(), sample.end());
  const std::size_t outer = sample.size() > 8 ? divide_up<std::size_t>(sample.size(), 50) : 0;
  Region core;
  for (int axis = 0; axis < 2; ++axis) {
    std::ranges::sort(sample, {}, [&](const Place& place) { return place[axis]; });
    core.least[axis] = sample[outer][axis];
    core.most[axis] = std::nextafter(sample[sample.size() - 1 - outer][axis], HUGE_VAL);
  }
  return core.widened(reach * core.longer_side());
}

Survey survey_of(const PointReader& reader) {
  if (const auto* las = dynamic_cast<const las::LasReader*>(&reader)) {
    if (std::optional<Survey> survey = survey_by_header(*las)) return std::move(*survey);
  }
  Survey survey = survey_by_reading(reader, Region().widened(HUGE_VAL));
  if (survey.sample.empty()) return {{}, {}};
  const Region limits = limits_of(survey.sample);
  const Region kept = limits.within(survey.bounds);
  const bool has_strays =
      kept.side(0) < survey.bounds.side(0) || kept.side(1) < survey.bounds.side(1);
  return has_strays ? survey_by_reading(reader, limits) : survey;
}

/// Returns the share of its box that a scan covers, which is small for a diagonal corridor.
double covered_share(const Survey& survey) {
  constexpr std::size_t side = 8;
  std::bitset<side * side> is_covered;
  if (survey.sample.size() < 4 * is_covered.size()) return 1;
  for (const Place& place : survey.sample) {
    const auto cell = [&](int axis) {
      const double share = (place[axis] - survey.bounds.least[axis]) / survey.bounds.side(axis);
      return static_cast<std::size_t>(clamp(share * side, 0.0, side - 1.0));
    };
    is_covered.set(cell(1) * side + cell(0));
  }
  return static_cast<double>(is_covered.count()) / static_cast<double>(is_covered.size());
}

}  // namespace

Extent extent_of(const PointReader& reader) {
  const Survey survey = survey_of(reader);
  // A file that holds only missing returns, at 0, 0, lies nowhere.
  if (survey.sample.empty() || (survey.bounds.contains(0, 0) && survey.bounds.area() == 0)) {
    return {};
  }
  const std::uint64_t rows = reader.layout.most_points;
  // Points along one line, or in one place, still get a density that a grid can follow.
  const double length = survey.bounds.longer_side();
  const double area = max(survey.bounds.area() * covered_share(survey),
                          length * length / static_cast<double>(rows));
  return {survey.bounds, rows, rows > 1 ? static_cast<double>(rows) / area : 0,
          metre_in(reader.layout, 0)};
}

}  // namespace headrace::points
