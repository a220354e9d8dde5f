// Reads bare coordinates, with a row for each row of the file: a scan's x, y and z, or 2 to 8
// columns of a table. With no path it gives nothing.
//   points: {use: points.read_coordinates, with: {path: $input}}
#include <fmt/ranges.h>

#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/points/cloud.hpp>
#include <headrace/points/crs.hpp>
#include <headrace/points/layout.hpp>

#include "points/io/axes.hpp"
#include "points/io/estimate.hpp"
#include "points/io/plain_tables.hpp"

using namespace headrace;
using namespace headrace::points;

namespace {

using Pieces = std::vector<std::vector<double>>;

struct Columns {
  std::unique_ptr<PointReader> reader;
  Axes axes;
};

void read_pieces(Feed& feed, const PointReader& reader, const Axes& axes, Pieces& pieces) {
  const std::size_t first = pieces.size();
  pieces.resize(first + reader.pieces());
  const double height_factor = axes.height ? axes.layout.height_factor : 1;
  const auto read_piece = [&](std::size_t piece) {
    feed.keep_going();
    std::vector<double>& values = pieces[first + piece];
    reader.look_at(piece, [&](const std::byte* records, std::size_t count) {
      values.resize(values.size() + count * axes.slots.size());
      auto to = values.end() - static_cast<std::ptrdiff_t>(count * axes.slots.size());
      std::size_t gaps = 0;
      for (std::size_t i = 0; i < count; ++i) {
        bool is_point = true;
        for (const Slot& slot : axes.slots) {
          *to = slot.read(records + i * reader.layout.stride);
          is_point = std::isfinite(*to++) && is_point;
        }
        if (height_factor != 1) *(to - axes.slots.size() + *axes.height) *= height_factor;
        gaps += is_point ? 0 : 1;
      }
      if (gaps > 0) feed.warn("skipped_points", "points with no valid position were skipped", gaps);
    });
  };
  for_each(feed, reader.pieces(), read_piece, 1);
}

void join(Feed& feed, const Pieces& pieces, Coordinates& all) {
  std::vector<std::size_t> starts = {0};
  for (const auto& piece : pieces) starts.push_back(starts.back() + piece.size());
  all.count = starts.back() / all.dimensions;
  all.buffers = {feed.buffer<double>(starts.back())};
  const auto copy = [&](std::size_t i) {
    std::ranges::copy(pieces[i], all.values().data() + starts[i]);
  };
  for_each(feed, pieces.size(), copy, 1);
}

struct ReadCoordinates : Source {
  Output<Coordinates> out{this, "points", Gives::once};

  InputFile path{this, "path", "points", "The point file", std::nullopt};
  Option<std::string> columns{this, "columns", "",
                              "The columns to use as axes, as NAME,NAME or all, or the names of a "
                              "text file's columns in their order, such as name,y,x,z,code"};
  Option<std::string> assume_crs{
      this, "assume_crs", "", "The coordinate system that the file is in, such as EPSG:25832+7837"};
  Option<bool> salvage{this, "salvage", false,
                       "Read what a file that is damaged or cut short still holds"};

  std::optional<Estimate> estimate(const Environment& environment) const override {
    return estimate_points(environment, path);
  }

  void produce(Feed& feed) const override {
    const std::vector<std::filesystem::path> files = path.all();
    if (files.empty()) return;
    Coordinates all;
    Pieces pieces;
    std::uint64_t rows = 0;
    const bool merging = files.size() > 1;
    for (const auto& file : files) {
      const Columns table = naming(file, merging, [&] { return open(feed, file, all); });
      const PointReader& reader = *table.reader;
      if (reader.layout.format == "laz") feed.name_decoder("laszip");
      rows += reader.layout.most_points;
      require_32_bit_rows(rows);
      feed.require_memory(2 * rows * all.row_bytes().front());
      naming(file, merging, [&] { read_pieces(feed, reader, table.axes, pieces); });
      if (!reader.damage.empty()) {
        feed.damaged("short_file", (merging ? file.string() + ": " : "") + reader.damage, 1);
      }
    }
    join(feed, pieces, all);
    feed.put(out, std::move(all));
  }

  /// Checks the file's axes against `all`, which takes them from the first file.
  Columns open(Feed& feed, const std::filesystem::path& file, Coordinates& all) const {
    const Format& format = point_format_of(feed, file);
    const bool is_table = format.name == "npy" || format.name == "text";
    // The list either names the columns of a text file, or picks the axes.
    const bool is_naming =
        lists_more_than_axes(columns) || (format.name == "text" && text_needs_names(file, columns));
    const std::string picked = is_naming ? "" : *columns;
    std::unique_ptr<PointReader> reader;
    if (format.name == "text") {
      reader = open_text(file, {salvage, is_naming ? *columns : "", feed.threads(), true});
    } else {
      reader = is_table ? open_npy_table(file, salvage)
                        : open_points(feed, file, {salvage, "", assume_crs});
    }
    Axes axes(reader->layout, picked, format.name != "npy" && !is_spreadsheet(file));
    if (is_table) settle_crs(axes.layout, assume_crs);
    if (is_table && (*columns).empty() && axes.slots.size() < reader->layout.fields.size()) {
      feed.warn("unused_columns",
                fmt::format("the axes are {}; --set columns=all adds the other columns",
                            attribute_names(axes.layout)),
                1);
    }
    if (is_table && !axes.layout.left_out.empty()) {
      feed.warn("not_read", fmt::format("not read: {}", fmt::join(axes.layout.left_out, ", ")), 1);
    }
    Coordinates own(static_cast<int>(axes.slots.size()));
    own.layout = std::make_shared<PointLayout>(axes.layout);
    if (all.layout) {
      require_same_axes(own, all, "an earlier file");
      const auto merged = std::make_shared<PointLayout>(*all.layout);
      merge_crs(*merged, axes.layout);
      own.layout = merged;
    }
    all = own;
    return {std::move(reader), std::move(axes)};
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) {
  registry.add<ReadCoordinates>("read_coordinates", "Read 2 to 8 coordinates of each row of a file",
                                2);
}
