// Reads the points of one file, or under --merge of several, on many threads.
//   records: {use: points.read, with: {path: $input}}
#include <fmt/format.h>

#include <algorithm>
#include <headrace/headrace.hpp>
#include <mutex>
#include <thread>

#include "points/opening.hpp"
#include "points/recode.hpp"

using namespace headrace;
using namespace headrace::points;

namespace {

/// Holds the attributes of both.
void widen(PointLayout& all, const PointLayout& next) {
  const auto differ = [](const std::string& a, const std::string& b, const char* none) {
    return a != none && b != none && a != b;
  };
  if (differ(all.units, next.units, "unknown") ||
      differ(all.coordinate_system, next.coordinate_system, "")) {
    throw Error(
        "its coordinate system is not that of the files before it, so they cannot be merged");
  }
  const bool alike = all.fields == next.fields && all.stride == next.stride;
  if (all.coordinate_system.empty() && !next.coordinate_system.empty()) {
    all.coordinate_system = next.coordinate_system;
    all.extras = next.extras;
  }
  if (all.units == "unknown") all.units = next.units;
  if (all.format != next.format) all.format = "las";
  all.most_points += next.most_points;
  all.stations.insert(all.stations.end(), next.stations.begin(), next.stations.end());
  if (alike) return;
  const std::vector<Field> earlier = std::exchange(all.fields, {});
  all.stride = 0;
  for (const auto* fields : {&earlier, &next.fields}) {
    for (const Field& field : *fields) {
      if (all.find(field.name) != nullptr) continue;
      const Field* other = next.find(field.name);
      const bool agree = other == nullptr || plain_scalar(other->slot) == plain_scalar(field.slot);
      all.add(field.name, agree ? plain_scalar(field.slot) : Scalar::float64).untyped =
          field.untyped || !agree;
    }
  }
}

/// Emits a reader's records as batches of one run.
class Emitter final : public PointSink {
 public:
  Emitter(Feed& feed, const Output<PointRecords>& port, Run run, const PointLayout& own,
          std::shared_ptr<const PointLayout> all)
      : feed_(feed), port_(port), run_(run), own_(own), all_(std::move(all)) {}

  std::byte* room(std::size_t records) override {
    batch_ = feed_.allocate<PointRecords>(records, all_);
    if (own_.fields == all_->fields && own_.stride == all_->stride) return batch_.records().data();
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
  /// 8-bit colour joins deeper colour at 16 bits.
  void recode(std::size_t records) {
    PointLayout from = own_;
    for (Field& field : from.fields) {
      if (is_colour(field.name) && field.slot.scalar == Scalar::uint8 &&
          all_->find(field.name)->slot.scalar != Scalar::uint8) {
        field.slot.scale = 257;
      }
    }
    Recoder(from, *all_)(foreign_.data(), batch_.records().data(), records);
  }

  Feed& feed_;
  const Output<PointRecords>& port_;
  Run run_;
  const PointLayout& own_;
  std::shared_ptr<const PointLayout> all_;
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
    for (const auto& file : files) {
      naming(file, merging, [&] {
        feed.check_cancelled();
        const bool is_first = reader == nullptr;
        reader = open_points(feed, file, salvage);
        if (is_first) *all = reader->layout;
        if (!is_first) widen(*all, reader->layout);
      });
      report(feed, *reader, merging ? file.string() + ": " : "");
    }
    feed.expect(all->most_points);
    for (const auto& file : files) {
      if (merging) reader = naming(file, true, [&] { return open_points(feed, file, salvage); });
      read_pieces(feed, *reader, all, merging ? file : "");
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

  void read_pieces(Feed& feed, const PointReader& reader,
                   const std::shared_ptr<const PointLayout>& all,
                   const std::filesystem::path& name) const {
    std::mutex turn;
    std::size_t next = 0;
    const auto work = [&](Feed& own) {
      for (std::unique_lock lock(turn); next < reader.pieces(); lock.lock()) {
        const std::size_t piece = next++;
        const Run run = own.open_run();
        lock.unlock();
        Emitter emitter(own, out, run, reader.layout, all);
        reader.read(piece, emitter);
        own.close(run);
      }
    };
    std::vector<std::jthread> threads(min<std::size_t>(feed.threads(), reader.pieces()));
    for (auto& thread : threads) {
      thread = std::jthread([&] {
        try {
          naming(name, !name.empty(), [&] { work(*feed.fork()); });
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
