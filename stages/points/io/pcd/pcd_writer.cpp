// Writes points as binary PCD.
#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include "points/io/plain_fields.hpp"
#include "points/rotation.hpp"

namespace headrace::points {
namespace {

/// Returns the header's VIEWPOINT: the position, and then the quaternion w, x, y, z.
std::string viewpoint_of(const PointLayout& layout) {
  const Pose pose = layout.stations.size() == 1 ? layout.stations[0] : Pose();
  const auto [cy, sy] = cosine_and_sine(pose.rotation[0] / 2);
  const auto [cp, sp] = cosine_and_sine(pose.rotation[1] / 2);
  const auto [cr, sr] = cosine_and_sine(pose.rotation[2] / 2);
  return fmt::format("{} {} {} {} {}", fmt::join(pose.eye, " "), cr * cp * cy + sr * sp * sy,
                     sr * cp * cy - cr * sp * sy, cr * sp * cy + sr * cp * sy,
                     cr * cp * sy - sr * sp * cy);
}

std::unique_ptr<PointWriter> write_pcd(Context& context, std::ostream& out,
                                       const PointLayout& layout,
                                       const PointStatistics& statistics) {
  const auto is_byte = [&](const char* name) {
    const Field* field = layout.find(name);
    return field != nullptr &&
           statistics.fields[field - layout.fields.data()].is_whole_within(0, UINT8_MAX) &&
           (field->untyped || !field->slot.is_real());
  };
  const bool packs_colour = is_byte("red") && is_byte("green") && is_byte("blue");
  PointLayout stored;
  const std::vector<std::string> names = stored_names(layout);
  std::array<std::string, 4> lines = {"FIELDS", "SIZE", "TYPE", "COUNT"};
  const auto declare = [&](const std::string& name, Scalar scalar) {
    const char type = visit(scalar, [](auto zero) {
      return std::is_integral_v<decltype(zero)> ? (std::is_signed_v<decltype(zero)> ? 'I' : 'U')
                                                : 'F';
    });
    lines[0] += " " + one_word(name);
    lines[1] += fmt::format(" {}", size_of(scalar));
    lines[2] += fmt::format(" {}", type);
    lines[3] += " 1";
  };
  for (std::size_t i = 0; i < layout.fields.size(); ++i) {
    const std::string& name = layout.fields[i].name;
    if (!packs_colour || !is_colour(name)) {
      declare(names[i], stored.add(name, scalar_for(layout, statistics, i)).slot.scalar);
    } else if (name == "red") {
      for (const char* channel : {"blue", "green", "red", ""}) stored.add(channel, Scalar::uint8);
      declare("rgb", Scalar::float32);
    }
  }
  fmt::print(out,
             "# .PCD v0.7 - Point Cloud Data file format\nVERSION 0.7\n{0}\nWIDTH {1}\nHEIGHT "
             "1\nVIEWPOINT {2}\nPOINTS {1}\nDATA binary\n",
             fmt::join(lines, "\n"), statistics.count, viewpoint_of(layout));
  warn_not_kept(context, "PCD", lost_georeferencing(layout, 1));
  return make_converting_writer(layout, stored, make_raw_writer(out));
}

struct PcdOutput : PointOutputFormat {
  std::unique_ptr<PointWriter> open_with_statistics(
      const PointOutput& output, const PointStatistics& statistics) const override {
    return write_pcd(output.context, output.out, output.layout, statistics);
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) { registry.extend<PcdOutput>("pcd", {"pcd"}); }

}  // namespace headrace::points
