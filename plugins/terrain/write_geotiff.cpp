// Writes the height and the density as two GeoTIFF files, in the scan's coordinate system.
//   files: {use: terrain.write_geotiff, from: rasters}
#include <fmt/format.h>

#include <algorithm>
#include <headrace/context.hpp>
#include <headrace/markup.hpp>
#include <headrace/plugin.hpp>
#include <headrace/points/layout.hpp>
#include <headrace/terrain/rasters.hpp>
#include <map>
#include <ostream>

#include "coordinate_system.hpp"
#include "tiff.hpp"

namespace headrace::terrain {
namespace {

enum GeoTag : std::uint16_t {
  pixel_scale = 33550,
  tie_point = 33922,
  key_directory = 34735,
  key_numbers = 34736,
  key_texts = 34737,
  gdal_nodata = 42113
};

enum GeoKey : std::uint16_t {
  model_type = 1024,
  raster_type = 1025,
  projected_system = 3072,
  projected_citation = 3073,
  linear_unit = 3076,
  vertical_system = 4096
};

int unit_code(const std::string& units) {
  return units == "metre" ? 9001 : units == "foot" ? 9002 : units == "us-survey-foot" ? 9003 : 0;
}

void set_keys(Tiff& tiff, const CoordinateSystem& system, const std::string& units) {
  constexpr int projected = 1;
  constexpr int user_defined = 32767;
  constexpr int pixel_is_area = 1;
  constexpr std::size_t longest_citation = 2300;  // GDAL cuts off a longer one.
  const bool has_heights = system.projected != 0 && system.vertical != 0;
  // GDAL heeds a vertical system only from GeoTIFF 1.1 on.
  std::vector<std::uint16_t> keys = {1, 1, has_heights, 0};
  const auto add = [&](GeoKey key, int value, std::uint16_t tag = 0, std::size_t count = 1) {
    keys.insert(keys.end(),
                {key, tag, static_cast<std::uint16_t>(count), static_cast<std::uint16_t>(value)});
    ++keys[3];
  };
  add(model_type, system.projected != 0 ? projected : user_defined);
  add(raster_type, pixel_is_area);
  if (system.projected != 0) {
    add(projected_system, system.projected);
  } else if (!system.text.empty() && system.text.size() <= longest_citation) {
    const std::string citation = "ESRI PE String = " + system.text + "|";
    tiff.set_text(key_texts, citation);
    add(projected_citation, 0, key_texts, citation.size());
  } else if (unit_code(units) == 0) {
    return;
  }
  // A scan may be in feet though its code is for metres.
  if (unit_code(units) != 0) add(linear_unit, unit_code(units));
  if (has_heights) add(vertical_system, system.vertical);
  tiff.set(key_directory, keys);
}

template <class T>
std::vector<T> array_in(const std::string& bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  std::ranges::copy_n(bytes.data(), values.size() * sizeof(T),
                      reinterpret_cast<char*>(values.data()));
  return values;
}

bool has_user_defined_keys(const PointLayout& layout) {
  return layout.coordinate_system.starts_with("user-defined") && !layout.geo_keys.directory.empty();
}

/// Copies the scan's own GeoKeys, without the zero entries that some writers end them with, and
/// marks the cells as areas.
void copy_keys(Tiff& tiff, const GeoKeys& source) {
  const auto given = array_in<std::uint16_t>(source.directory);
  std::map<std::uint16_t, std::array<std::uint16_t, 3>> entries;
  for (std::size_t at = 4; at + 4 <= given.size(); at += 4) {
    if (given[at] != 0) entries[given[at]] = {given[at + 1], given[at + 2], given[at + 3]};
  }
  entries[raster_type] = {0, 1, 1};
  std::vector<std::uint16_t> keys = {1, 1, 0, static_cast<std::uint16_t>(entries.size())};
  for (const auto& [key, rest] : entries) keys.insert(keys.end(), {key, rest[0], rest[1], rest[2]});
  tiff.set(key_directory, keys);
  if (source.numbers.size() >= sizeof(double)) {
    tiff.set(key_numbers, array_in<double>(source.numbers));
  }
  std::string texts = source.texts;
  // LAS ends each text with a zero, and GeoTIFF with a bar.
  std::ranges::replace(texts, '\0', '|');
  if (!texts.empty()) tiff.set_text(key_texts, texts);
}

void write(Context& context, const std::string& name, Tiff& tiff, const Rasters& rasters,
           const CoordinateSystem& system) {
  const RasterGrid& grid = rasters.grid;
  tiff.set<double>(pixel_scale, {grid.cell, grid.cell, 0});
  tiff.set<double>(tie_point, {0, 0, 0, grid.west * grid.cell, grid.north * grid.cell, 0});
  if (has_user_defined_keys(*rasters.layout)) {
    copy_keys(tiff, rasters.layout->geo_keys);
  } else {
    set_keys(tiff, system, rasters.layout->units);
  }
  tiff.write(context.result_file(name));
  if (system.text.empty()) return;
  context.result_file(name + ".aux.xml")
      << "<PAMDataset><SRS>" << escaped(system.text) << "</SRS></PAMDataset>\n";
}

struct WriteGeotiff : Stage {
  Input<Rasters> in{this, "rasters"};
  ResultFile height{this, "height", "height.tif", "Name of the height raster"};
  ResultFile density{this, "density", "density.tif", "Name of the density raster"};

  void process(Context& context) const override {
    const Rasters& rasters = context.get(in);
    if (rasters.count == 0) return;
    const std::string& stated = rasters.layout->coordinate_system;
    const CoordinateSystem system = coordinate_system_of(stated);
    if (!stated.empty() && system.projected == 0 && system.text.empty() &&
        !has_user_defined_keys(*rasters.layout)) {
      context.warn("coordinate_system_lost",
                   fmt::format("the rasters name no coordinate system, since \"{:.40}\" is no map "
                               "projection in WKT or by EPSG code; gdal_edit -a_srs assigns one",
                               stated),
                   1);
    }
    Tiff tiff(context, rasters.heights(), rasters.grid.columns);
    tiff.set_text(gdal_nodata, fmt::format("{}", Rasters::no_height));
    write(context, *height, tiff, rasters, system);
    tiff = Tiff(context, rasters.densities(), rasters.grid.columns);
    write(context, *density, tiff, rasters, system);
  }
};

}  // namespace

HEADRACE_PLUGIN(terrain, registry) {
  registry.add<WriteGeotiff>("write_geotiff", "Write the height and the density as GeoTIFF");
}

}  // namespace headrace::terrain
