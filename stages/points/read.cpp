// Reads the points of one file, or under --merge of several, on many threads.
//   records: {use: points.read, with: {path: $input}}
#include <fmt/format.h>

#include <algorithm>
#include <headrace/headrace.hpp>
#include <mutex>
#include <thread>

#include "points/merging.hpp"
#include "points/opening.hpp"

using namespace headrace;
using namespace headrace::points;

namespace {

/// A file, open, and how it joins the others.
struct Part {
  const PointReader& reader;
  std::shared_ptr<const PointLayout> all;
  double colour_factor;
  std::filesystem::path name;  ///< For errors; empty if it is the only file.
};

/// Emits a reader's records as batches of one run.
class Emitter final : public PointSink {
 public:
  Emitter(Feed& feed, const Output<PointRecords>& port, Run run, const Part& part)
      : feed_(feed),
        port_(port),
        run_(run),
        own_(part.reader.layout),
        all_(part.all),
        colour_factor_(part.colour_factor) {}

  std::byte* room(std::size_t records) override {
    batch_ = feed_.allocate<PointRecords>(records, all_);
    if (own_.fields == all_->fields && own_.stride == all_->stride && colour_factor_ == 1) {
      return batch_.records().data();
    }
    foreign_.resize(records * own_.stride);
    return foreign_.data();
  }

  void commit(std::size_t records) override {
    if (!foreign_.empty()) recode(records);
    const std::size_t kept = keep_finite(*all_, batch_.records().data(), records);
    if (kept < records) {
      feed_.warn("skipped_points", "points with no valid position were skipped", records - kept);
    }
    batch_.keep(0, kept);
    feed_.put(port_, std::move(batch_));
    feed_.emit(run_);
  }

 private:
  void recode(std::size_t records) {
    PointLayout from = own_;
    for (Field& field : from.fields) {
      if (is_colour(field.name)) field.slot.scale *= colour_factor_;
    }
    Recoder(from, *all_)(foreign_.data(), batch_.records().data(), records);
  }

  Feed& feed_;
  const Output<PointRecords>& port_;
  Run run_;
  const PointLayout& own_;
  std::shared_ptr<const PointLayout> all_;
  double colour_factor_;
  PointRecords batch_;
  std::vector<std::byte> foreign_;
};

struct Read : Source {
  Output<PointRecords> out{this, "points"};

  InputFile path{this, "path", "points", "The point file"};
  Option<bool> salvage{this, "salvage", false, "Read what a file that is cut short still holds"};

  void produce(Feed& feed) const override {
    const std::vector<std::filesystem::path> files = path.all();
    const bool merging = files.size() > 1;
    // Only one file is open at a time, since there may be thousands of tiles.
    std::unique_ptr<PointReader> reader;
    const auto all = std::make_shared<PointLayout>();
    std::vector<double> whites;
    for (const auto& file : files) {
      naming(file, merging, [&] {
        feed.check_cancelled();
        const bool is_first = reader == nullptr;
        reader = open_points(feed, file, salvage);
        if (is_first) *all = reader->layout;
        if (clocks_differ(*all, reader->layout)) {
          feed.warn("mixed_clocks",
                    "gps_time counts from the week's start in some files, and from a fixed date in "
                    "others",
                    1);
        }
        if (!is_first) widen(*all, reader->layout);
        whites.push_back(merging ? white_of(*reader) : 0);
      });
      report(feed, *reader, merging ? file.string() + ": " : "");
    }
    feed.expect(all->most_points);
    for (const auto& file : files) {
      if (merging) reader = naming(file, true, [&] { return open_points(feed, file, salvage); });
      const double white = whites[&file - files.data()];
      read_pieces(feed, {*reader, all, white > 0 ? std::ranges::max(whites) / white : 1,
                         merging ? file : ""});
    }
    if (all->most_points > 0) return;
    const Run run = feed.open_run();
    feed.put(out, feed.allocate<PointRecords>(0, all));  // For its coordinate system.
    feed.emit(run);
    feed.close(run);
  }

  static void report(Feed& feed, const PointReader& reader, const std::string& prefix) {
    if (!reader.damage.empty()) feed.damaged("short_file", prefix + reader.damage, 1);
    const auto& left_out = reader.layout.left_out;
    if (!left_out.empty()) {
      feed.warn("not_read", fmt::format("{}not read: {}", prefix, fmt::join(left_out, ", ")), 1);
    }
  }

  void read_pieces(Feed& feed, const Part& part) const {
    const PointReader& reader = part.reader;
    std::mutex turn;
    std::size_t next = 0;
    const auto work = [&](Feed& own) {
      for (std::unique_lock lock(turn); next < reader.pieces(); lock.lock()) {
        const std::size_t piece = next++;
        const Run run = own.open_run();
        lock.unlock();
        Emitter emitter(own, out, run, part);
        reader.read(piece, emitter);
        own.close(run);
      }
    };
    std::vector<std::jthread> threads(min<std::size_t>(feed.threads(), reader.pieces()));
    for (auto& thread : threads) {
      thread = std::jthread([&] {
        try {
          naming(part.name, !part.name.empty(), [&] { work(*feed.fork()); });
        } catch (...) {
          feed.fail(std::current_exception());
        }
      });
    }
    threads.clear();
    feed.check_cancelled();
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) { registry.add<Read>("read", "Read the points of a file"); }
