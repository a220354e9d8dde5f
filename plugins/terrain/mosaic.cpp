// Joins the rasters of a project's tiles into one GeoTIFF, a band of rows at a time. It goes under
// collect:, and outputs a small copy for terrain.write_preview.
//   dtm: {use: terrain.mosaic, with: {file: dtm.tif}}
#include <fmt/format.h>

#include <fstream>
#include <headrace/plugin.hpp>
#include <headrace/points/crs.hpp>
#include <headrace/random_file.hpp>

#include "tiff.hpp"

namespace headrace::terrain {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t band_rows = 2 * tile_side;
constexpr std::size_t overview_side = 1024;

struct Piece {
  fs::path file;
  RasterGrid grid;
};

/// Returns a layout that has only the raster's coordinate system and units.
PointLayout layout_of(const GeoTags& tags) {
  PointLayout layout;
  points::Crs(tags.keys).apply_to(layout);
  return layout;
}

/// Holds the tiles' rasters, which all have the same cell and coordinate system.
struct Pieces {
  Pieces(Feed& feed, const std::string& name) {
    for (const FinishedResult& result : feed.results()) {
      feed.keep_going();
      const fs::path file = result.folder / name;
      if (exists(file)) add(file, naming(file, true, [&] { return GeotiffReader(file).tags(); }));
    }
  }

  void add(const fs::path& file, const GeoTags& own) {
    if (list.empty() || (tags.keys.directory.empty() && own.grid.cell == tags.grid.cell)) {
      tags = own;
      labelled = file;
    }
    if (own.grid.cell != tags.grid.cell) {
      throw Error(fmt::format(
          "{} has cells of {}, and {} of {}; run all tiles together with --tiles, or --set cell=",
          file.string(), own.grid.cell, labelled.string(), tags.grid.cell));
    }
    if (own.keys.directory != tags.keys.directory || own.keys.numbers != tags.keys.numbers) {
      if (const auto mismatch = points::find_crs_mismatch(layout_of(own), layout_of(tags))) {
        throw Error(
            fmt::format("{} is in {}, and {} in {}; one project needs one coordinate system",
                        file.string(), mismatch->first, labelled.string(), mismatch->second));
      }
    }
    list.push_back({file, own.grid});
  }

  /// Returns the grid that covers all pieces, unless they lie so far apart that it would be nearly
  /// empty and take far longer to write than they did.
  RasterGrid whole_grid() const {
    constexpr double most_emptiness = 100;
    constexpr double small_raster = 1e8;
    Region all{{HUGE_VAL, HUGE_VAL, 0}, {-HUGE_VAL, -HUGE_VAL, 0}};
    double cells = 0;
    for (const auto& [file, grid] : list) {
      const auto columns = static_cast<double>(grid.columns);
      const auto rows = static_cast<double>(grid.rows);
      all.include({{grid.west, grid.north - rows, 0}, {grid.west + columns, grid.north, 0}});
      cells += columns * rows;
    }
    if (all.area() > max(small_raster, most_emptiness * cells)) {
      const RasterGrid& usual = list[list.size() / 2].grid;
      const Piece& farthest = *std::ranges::max_element(list, {}, [&](const Piece& piece) {
        return std::hypot(piece.grid.west - usual.west, piece.grid.north - usual.north);
      });
      throw Error(fmt::format(
          "the tiles cover less than 1% of the box around them, and {} lies far from the rest; "
          "give each site an output folder of its own, or leave the mosaics out with --no-collect",
          farthest.file.string()));
    }
    return {tags.grid.cell, all.least[0], all.most[1], static_cast<std::size_t>(all.side(0)),
            static_cast<std::size_t>(all.side(1))};
  }

  std::vector<Piece> list;
  GeoTags tags;
  fs::path labelled;  ///< The tags are those of this file.
};

/// Returns the mosaic's rows from `top` up to `bottom`. Where pieces overlap, the first that has a
/// value gives it.
std::vector<float> band_of(Feed& feed, const Pieces& pieces, const RasterGrid& grid,
                           std::size_t top, std::size_t bottom) {
  struct Part {
    const Piece* piece;
    std::size_t top;  ///< This is the mosaic's row at which the piece starts.
    std::vector<float> pixels;
  };
  std::vector<Part> parts;
  for (const Piece& piece : pieces.list) {
    const auto start = static_cast<std::size_t>(grid.north - piece.grid.north);
    if (start < bottom && start + piece.grid.rows > top) parts.push_back({&piece, start, {}});
  }
  feed.split(parts.size(), 1, [&](std::size_t first, std::size_t end) {
    for (Part& part : std::span(parts).subspan(first, end - first)) {
      feed.keep_going();
      part.pixels = naming(part.piece->file, true, [&] {
        return GeotiffReader(part.piece->file)
            .read_rows(max(top, part.top) - part.top,
                       min(bottom - part.top, part.piece->grid.rows));
      });
    }
  });
  const float none = pieces.tags.nodata.value_or(0);
  std::vector<float> band(grid.columns * (bottom - top), none);
  for (const Part& part : parts) {
    const std::size_t columns = part.piece->grid.columns;
    float* to = &band[(max(top, part.top) - top) * grid.columns +
                      static_cast<std::size_t>(part.piece->grid.west - grid.west)];
    for (std::size_t row = 0; row < part.pixels.size() / columns; ++row) {
      const float* from = &part.pixels[row * columns];
      float* line = to + row * grid.columns;
      for (std::size_t x = 0; x < columns; ++x) line[x] = line[x] == none ? from[x] : line[x];
    }
  }
  return band;
}

/// Takes the middle cell of each square block of the mosaic.
class Overview {
 public:
  Overview(Feed& feed, const GeoTags& tags)
      : whole_(tags.grid),
        nodata_(tags.nodata),
        step_(divide_up(max(whole_.columns, whole_.rows), overview_side)) {
    const auto layout = std::make_shared<PointLayout>(layout_of(tags));
    const auto step = static_cast<double>(step_);
    const RasterGrid grid{whole_.cell * step, whole_.west / step, whole_.north / step,
                          divide_up(whole_.columns, step_), divide_up(whole_.rows, step_)};
    raster = feed.allocate_on_host<HeightRaster>(grid.rows, grid, layout);
  }

  void add(std::span<const float> band, std::size_t top) {
    const RasterGrid& grid = raster.grid;
    for (std::size_t y = top / step_; y < grid.rows; ++y) {
      const std::size_t row = min(y * step_ + step_ / 2, whole_.rows - 1);
      if (row < top || row >= top + band.size() / whole_.columns) continue;
      for (std::size_t x = 0; x < grid.columns; ++x) {
        const float value =
            band[(row - top) * whole_.columns + min(x * step_ + step_ / 2, whole_.columns - 1)];
        raster.heights()[y * grid.columns + x] = value == nodata_ ? HeightRaster::no_height : value;
      }
    }
  }

  HeightRaster raster;

 private:
  RasterGrid whole_;
  std::optional<float> nodata_;
  std::size_t step_;
};

struct Mosaic : Source {
  Output<HeightRaster> out{this, "overview", Gives::once};
  ResultFile file{this, "file", "height.tif",
                  "Name of the raster in each tile's result, and of the mosaic"};

  void produce(Feed& feed) const override {
    const Pieces pieces(feed, *file);
    if (pieces.list.empty()) return feed.warn("no_rasters", "no tile has a raster " + *file, 1);
    GeoTags tags = pieces.tags;
    const RasterGrid& grid = tags.grid = pieces.whole_grid();
    Pyramid pyramid(feed, grid.columns, grid.rows, tags.nodata);
    Overview overview(feed, tags);
    for (std::size_t top = 0; top < grid.rows; top += band_rows) {
      const std::vector<float> band =
          band_of(feed, pieces, grid, top, min(top + band_rows, grid.rows));
      pyramid.add_rows(band);
      overview.add(band, top);
    }
    write_geotiff(feed, feed.result_file(*file), pyramid.finish(), tags);
    if (const std::ifstream beside(pieces.labelled.string() + ".aux.xml"); beside) {
      feed.result_file(*file + ".aux.xml") << beside.rdbuf();
    }
    feed.put(out, std::move(overview.raster));
  }
};

}  // namespace

HEADRACE_PLUGIN(terrain, registry) {
  registry.add<Mosaic>("mosaic", "Join the rasters of a project's tiles into one GeoTIFF");
}

}  // namespace headrace::terrain
