// Writes the volumes of cut and fill as JSON, and a map of where the ground has risen and sunk.
//   map: {use: points.write_change, from: volumes}
#include <fmt/format.h>

#include <algorithm>
#include <headrace/context.hpp>
#include <headrace/image/annotation.hpp>
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/rounding.hpp>
#include <nlohmann/json.hpp>
#include <ostream>

#include "points/change/height_change.hpp"

using namespace headrace;

namespace {

/// The map's longer side has about this many pixels.
constexpr double map_pixels = 1200;
/// Where either scan is missing, the map has this colour, which is none of the ramp's.
constexpr image::Rgb missing_colour{150, 150, 150};

/// Holds the mean rise of the cells under each pixel, from the top row down.
struct RiseMap {
  int width;
  int height;
  double pixel_size;
  std::vector<float> rises;
};

RiseMap map_of(Context& context, const HeightChange& change) {
  const double cells_per_pixel = static_cast<double>(max(change.columns, change.rows)) / map_pixels;
  const auto pixels_for = [&](std::size_t cells) {
    return max(static_cast<int>(std::lround(static_cast<double>(cells) / cells_per_pixel)), 1);
  };
  RiseMap map{
      pixels_for(change.columns), pixels_for(change.rows), cells_per_pixel * change.cell, {}};
  map.rises.resize(static_cast<std::size_t>(map.width) * map.height);
  const auto cells_under = [&](std::size_t pixel, std::size_t pixels, std::size_t cells) {
    const std::size_t first = pixel * cells / pixels;
    return std::pair(first, max((pixel + 1) * cells / pixels, first + 1));
  };
  const auto draw_row = [&](std::size_t y) {
    const auto [first_row, end_row] = cells_under(map.height - 1 - y, map.height, change.rows);
    for (int x = 0; x < map.width; ++x) {
      const auto [first, end] = cells_under(x, map.width, change.columns);
      float sum = 0;
      float count = 0;
      for (std::size_t row = first_row; row < end_row; ++row) {
        for (const float rise : change.cells().subspan(row * change.columns + first, end - first)) {
          sum += std::isnan(rise) ? 0 : rise;
          count += std::isnan(rise) ? 0 : 1;
        }
      }
      map.rises[y * map.width + x] = count > 0 ? sum / count : NAN;
    }
  };
  for_each(context, map.height, draw_row, 32);
  return map;
}

/// Returns a round size of change that few pixels exceed.
double colour_limit(const RiseMap& map) {
  constexpr double least = 0.001;
  constexpr double without_change = 0.1;
  std::vector<float> sizes;
  for (const float rise : map.rises) {
    if (std::abs(rise) > 0) sizes.push_back(std::abs(rise));
  }
  if (sizes.empty()) return without_change;
  const auto most = sizes.begin() + std::ssize(sizes) * 99 / 100;
  std::ranges::nth_element(sizes, most);
  return round_up_125(max<double>(*most, least));
}

std::string volume_text(double volume, const std::string& unit) {
  const std::string number =
      volume < 100 ? fmt::format("{:.3g}", volume) : fmt::format("{:.0f}", volume);
  return unit.empty() ? number : fmt::format("{} {}³", number, unit);
}

void write_map(Context& context, const HeightChange& change, std::ostream& out) {
  const RiseMap map = map_of(context, change);
  const double limit = colour_limit(map);
  image::Canvas canvas(map.width, map.height, missing_colour);
  for (std::size_t i = 0; i < map.rises.size(); ++i) {
    if (std::isnan(map.rises[i])) continue;
    canvas.pixels[i] = image::diverging_ramp(0.5 + map.rises[i] / (2 * limit));
  }
  const std::string unit = image::unit_symbol(change.units);
  const std::string title = "Change in height" + (unit.empty() ? "" : " (" + unit + ")");
  const std::string caption =
      change.area > 0 ? fmt::format("Cut {} · Fill {} · Grey areas are not in both scans",
                                    volume_text(change.cut, unit), volume_text(change.fill, unit))
                      : "The scans have no ground in common";
  image::add_footer(canvas,
                    {.legend = image::RampLegend{title, image::diverging_ramp, -limit, limit},
                     .pixel_size = map.pixel_size,
                     .unit = unit,
                     .has_north_arrow = true,
                     .caption = caption});
  canvas.write_png(out);
}

nlohmann::ordered_json json_of(const HeightChange& change) {
  const auto far_side = [&](double start, std::size_t cells) {
    return start + static_cast<double>(cells) * change.cell;
  };
  nlohmann::ordered_json json = {{"format", 1},
                                 {"cut", change.cut},
                                 {"fill", change.fill},
                                 {"net", change.fill - change.cut},
                                 {"area", change.area},
                                 {"cut_area", change.cut_area},
                                 {"fill_area", change.fill_area},
                                 {"units", change.units},
                                 {"cell", nullptr},
                                 {"registration_error", change.registration_error},
                                 {"bounds", nullptr}};
  if (change.cell > 0) {
    json["cell"] = change.cell;
    json["bounds"] = {change.west, change.south, far_side(change.west, change.columns),
                      far_side(change.south, change.rows)};
  }
  return json;
}

struct WriteChange : Stage {
  Input<HeightChange> in{this, "change"};
  ResultFile file{this, "file", "change.json", "Name of the JSON file"};
  ResultFile picture{this, "picture", "change.png", "Name of the map"};

  void process(Context& context) const override {
    const HeightChange& change = context.get(in);
    if (change.count == 0) return;
    context.result_file(*file) << json_of(change).dump(2) << '\n';
    write_map(context, change, context.result_file(*picture));
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) {
  registry.add<WriteChange>("write_change", "Write cut and fill as JSON, and a map of the change");
}
