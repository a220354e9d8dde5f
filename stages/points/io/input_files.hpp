// Opens the files of one input for `points.read`.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <atomic>
#include <deque>
#include <mutex>

#include "points/io/laz/laz_reader.hpp"
#include "points/io/merge/merge.hpp"
#include "points/io/opening.hpp"

namespace headrace::points {

struct OpenFile {
  std::unique_ptr<PointReader> reader;
  /// This converts the records to the layout of all the files, unless they are in it already.
  std::optional<RecordConverter> converter;
};

/// Holds what is known of a file while it is closed.
struct FileSummary {
  std::size_t pieces = 0;
  /// These three describe a LAZ file. Any other has no chunks.
  std::vector<laz::Chunk> chunks{};
  laz::Items items{};
  laz::Layers layers{};
};

/// Holds what was wrong with a file that several tiles share, so that each can report it.
struct FileFaults {
  std::string error;  ///< This says why the file could not be read.
  std::string damage;
  std::uint64_t skipped = 0;
};

inline void warn_of_skipped(Context& context, std::uint64_t count) {
  context.warn("skipped_points", "points with no valid position were skipped", count);
}

/// A merge may have thousands of tiles. So each is opened once to work out the common layout, and
/// again only for as long as its points are being read.
class InputFiles {
 public:
  /// `attributes` are those that later stages read, if that is known. If `faults` is given, what
  /// is wrong with the points goes there, and not to the feed. `first` may be the first file's
  /// reader, if that has been opened already.
  InputFiles(Feed& feed, std::vector<std::filesystem::path> paths, OpenSettings settings,
             std::optional<std::vector<std::string>> attributes, FileFaults* faults = nullptr,
             std::unique_ptr<PointReader> first = nullptr)
      : paths_(std::move(paths)),
        settings_(std::move(settings)),
        attributes_(std::move(attributes)),
        faults_(faults),
        merge_(paths_.size()),
        entries_(paths_.size()) {
    for (std::size_t index = 0; index < size(); ++index) {
      feed.keep_going();
      std::unique_ptr<PointReader> reader = in_file(index, [&] {
        auto opened = open_reader(feed, index, std::move(first));
        merge_.add(feed, *opened, paths_[index]);
        return opened;
      });
      entries_[index].summary = summary_of(*reader);
      if (is_own() && !reader->layout.left_out.empty()) {
        feed.warn(
            "not_read",
            fmt::format("{}not read: {}", prefix(index), fmt::join(reader->layout.left_out, ", ")),
            1);
      }
      if (reader->pieces() == 0) report_damage(feed, index, *reader);
      if (size() == 1) entries_[index].file.reader = std::move(reader);
    }
    layout_ = merge_.finish(feed);
  }

  std::size_t size() const { return paths_.size(); }
  const FileSummary& summary(std::size_t index) const { return entries_[index].summary; }
  const std::shared_ptr<const PointLayout>& layout() const { return layout_; }

  bool is_own() const { return faults_ == nullptr; }

  /// Sets the number of points that the stream will have, before any is read.
  void expect(std::uint64_t points) {
    const auto changed = std::make_shared<PointLayout>(*layout_);
    changed->most_points = points;
    layout_ = changed;
  }

  void report_skipped(Feed& feed, std::uint64_t count) {
    if (is_own()) return warn_of_skipped(feed, count);
    const std::lock_guard lock(faults_mutex_);
    faults_->skipped += count;
  }

  /// Calls `work`. If there are `FileFaults`, a fault in the file goes there, and ends the reading.
  template <class Work>
  void unless_failed(Work work) {
    if (is_own()) return work();
    if (has_failed_) return;
    try {
      work();
    } catch (const OutOfMemory&) {
      throw;
    } catch (const SystemError&) {
      throw;
    } catch (const Error& error) {
      if (!has_failed_.exchange(true)) faults_->error = error.what();
    }
  }

  /// Returns `work()`. In a merge, it names the file in any `Error`.
  template <class Work>
  std::invoke_result_t<Work> in_file(std::size_t index, Work work) const {
    return naming(paths_[index], size() > 1, work);
  }

  /// Says that one more task will `open` the file. Call it for all tasks before any starts.
  void add_user(std::size_t index) { ++entries_[index].users; }

  const OpenFile& open(const Feed& feed, std::size_t index) {
    Entry& entry = entries_[index];
    const std::lock_guard lock(entry.mutex);
    if (entry.is_open) return entry.file;
    in_file(index, [&] {
      if (!entry.file.reader) entry.file.reader = open_reader(feed, index);
      const FileSummary now = summary_of(*entry.file.reader);
      if (now.pieces != entry.summary.pieces || now.chunks != entry.summary.chunks ||
          now.items != entry.summary.items) {
        throw Error("the file changed while it was being read");
      }
      entry.file.converter = merge_.converter(index, entry.file.reader->layout);
    });
    entry.is_open = true;
    return entry.file;
  }

  /// Ends one task's use of the file. After the last, its damage is reported and it is closed.
  void release(Feed& feed, std::size_t index) {
    Entry& entry = entries_[index];
    const std::lock_guard lock(entry.mutex);
    if (--entry.users > 0) return;
    report_damage(feed, index, *entry.file.reader);
    entry.file = {};
  }

 private:
  struct Entry {
    FileSummary summary;
    std::mutex mutex;
    OpenFile file;
    bool is_open = false;
    std::size_t users = 0;
  };

  std::unique_ptr<PointReader> open_reader(const Feed& feed, std::size_t index,
                                           std::unique_ptr<PointReader> reader = nullptr) const {
    if (!reader) reader = open_points(feed, paths_[index], settings_);
    auto* compressed = dynamic_cast<laz::LazReader*>(reader.get());
    if (compressed != nullptr && attributes_) compressed->read_only(*attributes_);
    return reader;
  }

  static FileSummary summary_of(const PointReader& reader) {
    const auto* compressed = dynamic_cast<const laz::LazReader*>(&reader);
    if (compressed == nullptr) return {reader.pieces()};
    return {reader.pieces(), compressed->chunks(), compressed->items(), compressed->layers()};
  }

  std::string prefix(std::size_t index) const {
    return size() > 1 ? paths_[index].string() + ": " : "";
  }

  void report_damage(Feed& feed, std::size_t index, const PointReader& reader) const {
    if (reader.damage.empty()) return;
    if (is_own()) return feed.damaged("short_file", prefix(index) + reader.damage, 1);
    faults_->damage = reader.damage;
  }

  std::vector<std::filesystem::path> paths_;
  OpenSettings settings_;
  std::optional<std::vector<std::string>> attributes_;
  FileFaults* faults_;
  std::mutex faults_mutex_;
  std::atomic<bool> has_failed_ = false;
  Merge merge_;
  std::deque<Entry> entries_;
  std::shared_ptr<const PointLayout> layout_;
};

}  // namespace headrace::points
