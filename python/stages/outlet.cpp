#include "stages/outlet.hpp"

namespace headrace::python {

/// This is a source, so that it waits for the reader on a thread of its own.
struct OutletQueue::Outlet : Source {
  Outlet(OutletQueue* its_queue, std::size_t its_index) : queue(its_queue), index(its_index) {}

  void produce(Feed& feed) const override {
    std::vector<Item> parts;
    for (std::uint64_t rows = 0; feed.next(in); rows += feed.get(in).count) {
      if (queue->gathers_) {
        parts.push_back(feed.item(in));
      } else if (feed.get(in).count > 0) {
        queue->push(feed, index, feed.item(in), rows);
      }
    }
    if (!parts.empty()) queue->push(feed, index, feed.concatenate(parts), 0);
    queue->end(index);
  }

  Input<Batch> in{this, "batches", Need::in_order, Placement::anywhere};
  OutletQueue* queue;
  std::size_t index;
};

void OutletQueue::add_outlet(Pipeline& pipeline, Device device, const std::string& from) {
  const std::size_t index = outlets_.size();
  pipeline.add<Outlet>("take " + std::to_string(index), {.from = from, .device = name_of(device)},
                       this, index);
  outlets_.emplace_back();
}

void OutletQueue::push(Feed& feed, std::size_t outlet, Item item, std::uint64_t rows_before) {
  constexpr std::size_t most_queued = 2;
  std::unique_lock lock(mutex_);
  while (!gathers_ && entries_.size() >= most_queued) {
    feed.check_cancelled();
    changed_.wait_for(lock, std::chrono::milliseconds(20));
  }
  std::uint64_t& given = outlets_[outlet].rows;
  const std::uint64_t end = rows_before + item.batch->count;
  if (given > rows_before) {
    if (given >= end) return;
    item = item.slice(given - rows_before, end - given);
  }
  entries_.push_back({outlet, SharedRows::of(feed, std::move(item), std::exchange(given, end))});
  changed_.notify_all();
}

void OutletQueue::end(std::size_t outlet) {
  const std::lock_guard lock(mutex_);
  outlets_[outlet].has_ended = true;
  changed_.notify_all();
}

std::optional<OutletQueue::Entry> OutletQueue::pop(std::chrono::milliseconds time) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, time, [&] { return !entries_.empty() || all_ended(); });
  if (entries_.empty()) return std::nullopt;
  Entry entry = std::move(entries_.front());
  entries_.pop_front();
  changed_.notify_all();
  return entry;
}

bool OutletQueue::has_ended() {
  const std::lock_guard lock(mutex_);
  return entries_.empty() && all_ended();
}

}  // namespace headrace::python
