#include "points/tiles/tile_reading.hpp"

#include "points/tiles/extent.hpp"

namespace headrace::points {
namespace {

namespace fs = std::filesystem;

std::string key_of(const ReadSettings& settings) {
  const OpenSettings& opening = settings.opening;
  return fmt::format("{} {}\n{}\n{}", opening.salvage, opening.columns, opening.assume_crs,
                     settings.attributes.value_or(std::vector<std::string>{"all attributes"}));
}

/// Remembers the files that options other than the input name, with their bounds. Each tile would
/// otherwise walk a reference's folder again.
class LocationCache {
 public:
  using Files = std::shared_ptr<const std::vector<LocatedFile>>;

  Files get(Feed& feed, const InputFile& option, const OpenSettings& settings) {
    // A folder's time changes when a file is added, removed or renamed.
    std::error_code error;
    const std::pair key(option.all(), last_write_time(*option, error));
    return remembered(lists_, key,
                      [&] { return locate(feed, point_files_of(feed, option), settings); });
  }

 private:
  Files locate(Feed& feed, const std::vector<fs::path>& paths, const OpenSettings& settings) {
    auto files = std::make_shared<std::vector<LocatedFile>>(paths.size());
    feed.split(paths.size(), 1, [&](std::size_t first, std::size_t end) {
      for (std::size_t i = first; i < end; ++i) {
        feed.keep_going();
        const auto find = [&] { return extent_of(*open_points(feed, paths[i], settings)).bounds; };
        (*files)[i] = {paths[i],
                       naming(paths[i], true, [&] { return remembered(bounds_, paths[i], find); })};
      }
    });
    return files;
  }

  /// The lock is not held during `find`, so the tiles that start together share out the files.
  template <class Key, class Value, class Find>
  Value remembered(std::map<Key, Value>& known, const Key& key, Find find) {
    std::unique_lock lock(mutex_);
    if (const auto entry = known.find(key); entry != known.end()) return entry->second;
    lock.unlock();
    const Value found = find();
    lock.lock();
    return known[key] = found;
  }

  std::mutex mutex_;
  std::map<fs::path, Region> bounds_;
  std::map<std::pair<std::vector<fs::path>, fs::file_time_type>, Files> lists_;
};

/// Opens a tile's own file. If it states no coordinate system, it and `opening` get the project's.
std::unique_ptr<PointReader> open_in_project_crs(Feed& feed, const Tile& tile,
                                                 OpenSettings& opening) {
  std::unique_ptr<PointReader> reader = open_points(feed, feed.work_item().files.front(), opening);
  PointLayout& own = reader->layout;
  if (!own.coordinate_system.empty() || !own.geo_keys.directory.empty()) return reader;
  const PointLayout other = naming(
      tile.labelled, true, [&] { return open_points(feed, tile.labelled, opening)->layout; });
  feed.warn("crs_assumed",
            "it states no coordinate system, and was given that of " + tile.labelled.string(), 1);
  const std::string definition = Crs::of(other).definition();
  opening.assume_crs = definition.empty() ? "local:" + other.units : definition;
  settle_crs(own, opening.assume_crs);
  return reader;
}

Region window_of(const Tile& tile) { return tile.area.widened(tile.margin); }

/// A file that only adjoins the tile needs just its border spooled, which serves all its
/// neighbours.
SpoolCache::Request request_for(const LocatedFile& file, const Tile& tile, bool is_cut) {
  const Region interior = file.bounds.widened(-1.25 * tile.margin - 2 * tile.resolution);
  return {file, !is_cut && interior.within(window_of(tile)).is_empty() ? interior : Region()};
}

/// Returns whether the file has points to give. A tile does without a neighbour that cannot be
/// read, and is redone when that file changes.
bool report_faults(Feed& feed, const fs::path& path, const FileFaults& faults, bool is_neighbour) {
  if (is_neighbour) {
    if (faults.error.empty()) return true;
    feed.warn("neighbour_left_out",
              fmt::format("its margin lacks the points of {}: {}", path.string(), faults.error), 1);
    return false;
  }
  if (!faults.error.empty()) throw Error(path.string() + ": " + faults.error);
  if (!faults.damage.empty()) feed.damaged("short_file", path.string() + ": " + faults.damage, 1);
  if (faults.skipped > 0) warn_of_skipped(feed, faults.skipped);
  return true;
}

/// Adds a spool's records in the tile's window to `records`. Those within `own` are the tile's own.
void take_window(const PointSpool& spool, const Tile& tile, const Region& own,
                 const PointLayout& layout, PartialRecords& records) {
  // The outermost parts of a file that is cut also own its strays.
  Region window = window_of(tile);
  const Region near = window;
  if (!own.is_empty()) window.include(own);
  const auto slots = spool.layout().position();
  const RecordConverter convert(spool.layout(), layout);
  const std::size_t stride = convert.from_stride();
  PartialRecords found;
  spool.read(window, [&](const std::byte* record) {
    const double x = slots[0].read(record);
    const double y = slots[1].read(record);
    const bool is_own = own.contains(x, y);
    if (!is_own && !near.contains(x, y)) return;
    std::vector<std::byte>& to = is_own ? found.own : found.margin;
    to.insert(to.end(), record, record + stride);
  });
  for (const auto list : {&PartialRecords::own, &PartialRecords::margin}) {
    std::vector<std::byte>& from = found.*list;
    std::vector<std::byte>& to = records.*list;
    // A tile's own records stay byte for byte as they are, with any bytes that no field describes.
    if (to.empty() && spool.layout().fields == layout.fields && stride == layout.stride) {
      to = std::move(from);
      continue;
    }
    const std::size_t before = to.size();
    to.resize(before + from.size() / stride * layout.stride);
    convert(from.data(), to.data() + before, from.size() / stride);
  }
}

}  // namespace

TileFiles::TileFiles(Feed& feed, const InputFile& option, const ReadSettings& settings)
    : is_input(option.all() == feed.work_item().files), opening(settings.opening) {
  const WorkItem& item = feed.work_item();
  const Tile& tile = item.tile.value();
  if (is_input) {
    if (item.region) {
      partial.push_back({item.files.front(), tile.bounds});
    } else {
      whole = item.files;
    }
    partial.insert(partial.end(), tile.neighbours.begin(), tile.neighbours.end());
    for_layout = item.files;
    if (!tile.labelled.empty()) first_reader = open_in_project_crs(feed, tile, opening);
    return;
  }
  const auto files = feed.shared<LocationCache>(key_of(settings)).get(feed, option, opening);
  for (const LocatedFile& file : *files) {
    const Region shared = file.bounds.within(window_of(tile));
    if (shared.is_empty()) continue;
    if (shared.area() >= file.bounds.area() / 2) {
      whole.push_back(file.path);
    } else {
      partial.push_back(file);
    }
  }
  for_layout =
      !whole.empty() ? whole : std::vector{(partial.empty() ? *files : partial).front().path};
}

PartialRecords read_partial_files(Feed& feed, const TileFiles& files, const PointLayout& layout,
                                  const ReadSettings& settings) {
  const WorkItem& item = feed.work_item();
  const Tile& tile = item.tile.value();
  const auto is_cut = [&](std::size_t i) { return files.is_input && item.region && i == 0; };
  std::vector<SpoolCache::Request> requests;
  requests.reserve(files.partial.size());
  for (std::size_t i = 0; i < files.partial.size(); ++i) {
    requests.push_back(request_for(files.partial[i], tile, is_cut(i)));
  }
  const auto spools = feed.shared<SpoolCache>(key_of(settings) + (files.is_input ? "" : "\nother"))
                          .get(feed, requests, settings);
  PartialRecords records;
  for (std::size_t i = 0; i < spools.size(); ++i) {
    feed.keep_going();
    const fs::path& path = files.partial[i].path;
    if (!report_faults(feed, path, spools[i]->faults, files.is_input && !is_cut(i))) continue;
    const PointSpool& spool = spools[i]->spool.value();
    if (const auto mismatch = find_crs_mismatch(layout, spool.layout())) {
      throw Error(fmt::format(
          "{} is in {}, and {} beside it in {}; scan-convert reprojects with --set "
          "crs=, and --set assume_crs= corrects a label",
          files.for_layout.front().string(), mismatch->first, path.string(), mismatch->second));
    }
    take_window(spool, tile, is_cut(i) ? item.region.value() : Region(), layout, records);
  }
  return records;
}

}  // namespace headrace::points
