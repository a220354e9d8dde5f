// Counts and bounds the points of a file, for `headrace info`.
#include <oneapi/tbb/combinable.h>
#include <oneapi/tbb/parallel_for.h>

#include <cmath>
#include <headrace/point_reader.hpp>

namespace headrace {
namespace {

struct Extent {
  void add(const PointLayout& layout, std::byte* records, std::size_t size) {
    const std::size_t kept = keep_finite(layout, records, size);
    const auto slots = layout.position();
    for (std::size_t i = 0; i < kept; ++i) include(position_of(slots, records + i * layout.stride));
    count += kept;
    skipped += size - kept;
  }
  void include(const Vector& point) {
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = min(low[axis], point[axis]);
      high[axis] = max(high[axis], point[axis]);
    }
  }

  std::size_t count = 0;
  std::size_t skipped = 0;
  Vector low{HUGE_VAL, HUGE_VAL, HUGE_VAL};
  Vector high{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
};

}  // namespace

Facts describe_points(const PointReader& reader) {
  const PointLayout& layout = reader.layout;
  Extent all;
  tbb::combinable<Extent> parts;
  tbb::parallel_for(std::size_t{0}, reader.pieces(), [&](std::size_t piece) {
    reader.look_at(piece, [&](std::byte* records, std::size_t count) {
      parts.local().add(layout, records, count);
    });
  });
  parts.combine_each([&](const Extent& part) {
    if (part.count > 0) {
      all.include(part.low);
      all.include(part.high);
    }
    all.count += part.count;
    all.skipped += part.skipped;
  });
  const auto corner = [&](const Vector& point) {
    return std::vector(point.begin(), all.count > 0 ? point.end() : point.begin());
  };
  std::vector<std::string> attributes;
  for (const Field& field : std::span(layout.fields).subspan(3)) attributes.push_back(field.name);
  return {{"count", static_cast<std::int64_t>(all.count)},
          {"skipped", static_cast<std::int64_t>(all.skipped)},
          {"min", corner(all.low)},
          {"max", corner(all.high)},
          {"units", layout.units},
          {"attributes", attributes},
          {"stations", std::ssize(layout.stations)},
          {"coordinate_system", layout.coordinate_system}};
}

}  // namespace headrace
