// Reads the points of one file, or under --merge or from a folder of several, on many threads.
// Under --tiles, the tile's margin follows its own points.
//   records: {use: points.read, with: {path: $input}}
#include <headrace/context.hpp>
#include <headrace/plugin.hpp>
#include <headrace/points/cloud.hpp>
#include <headrace/points/layout.hpp>
#include <optional>

#include "points/io/estimate.hpp"
#include "points/io/read_options.hpp"
#include "points/io/record_stream.hpp"
#include "points/tiles/extent.hpp"
#include "points/tiles/tile_reading.hpp"

using namespace headrace;
using namespace headrace::points;

namespace {

struct Read : Source {
  Output<PointRecords> out{this, "points"};

  InputFile path{this, "path", "points", "The point file, or a folder of them"};
  Option<bool> salvage{this, "salvage", false,
                       "Read what a file that is damaged or cut short still holds"};
  ReadOptions options{this};
  Option<std::string> decoder{this, "decoder", "auto",
                              "For LAZ, software uses only LASzip; laz uses the CUDA decoder for "
                              "small files too, and emulates it on the CPU, for tests",
                              one_of({"auto", "software", "laz"})};

  std::optional<Estimate> estimate(const Environment& environment) const override {
    return estimate_points(environment, path, salvage, *decoder != "software");
  }

  std::optional<Extent> extent(const Environment& environment) const override {
    return extent_of(*open_points(environment, *path, options.settings(salvage)));
  }

  void produce(Feed& feed) const override {
    const ReadSettings settings{options.settings(salvage), decoder, feed.attributes_wanted(out)};
    if (feed.work_item().tile) return produce_tile(feed, settings);
    InputFiles files(feed, point_files_of(feed, path), settings.opening, settings.attributes);
    feed.expect(files.layout()->most_points);
    if (emit_files(feed, files) == 0 || salvage) emit_records(feed, files, {}, false);
  }

  void produce_tile(Feed& feed, const ReadSettings& settings) const {
    TileFiles tile(feed, path, settings);
    InputFiles files(feed, tile.for_layout, tile.opening, settings.attributes, nullptr,
                     std::move(tile.first_reader));
    const PartialRecords parts = read_partial_files(feed, tile, *files.layout(), settings);
    files.expect((tile.whole.empty() ? 0 : files.layout()->most_points) +
                 (parts.own.size() + parts.margin.size()) / files.layout()->stride);
    feed.expect(files.layout()->most_points);
    if (!tile.whole.empty()) emit_files(feed, files);
    emit_records(feed, files, parts.own, false);
    if (!parts.margin.empty()) emit_records(feed, files, parts.margin, tile.is_input);
  }

  /// Returns the number of runs.
  std::size_t emit_files(Feed& feed, InputFiles& files) const {
    return stream_records(feed, files, decoder,
                          [&](Feed& own, Run run, std::size_t /*part*/, PointRecords batch) {
                            own.put(out, std::move(batch));
                            own.emit(run);
                          });
  }

  /// Emits a run of at least one batch. An empty batch still carries the layout and its coordinate
  /// system.
  void emit_records(Feed& feed, const InputFiles& files, std::span<const std::byte> records,
                    bool is_margin) const {
    const std::size_t stride = files.layout()->stride;
    const Run run = feed.open_run();
    do {
      auto batch = feed.allocate_on_host<PointRecords>(
          min(records.size() / stride, records_per_piece(*files.layout())), files.layout());
      if (is_margin) batch.margin_start = 0;
      std::ranges::copy(records.first(batch.count * stride), batch.records().begin());
      records = records.subspan(batch.count * stride);
      feed.put(out, std::move(batch));
      feed.emit(run);
    } while (!records.empty());
    feed.close(run);
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) {
  registry.add<Read>("read", "Read the points of a file", 2).suits_any_device = true;
}
