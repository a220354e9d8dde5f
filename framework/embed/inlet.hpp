// The way from a program's thread into a source.
#pragma once

#include <chrono>
#include <condition_variable>
#include <headrace/context.hpp>
#include <mutex>

namespace headrace {

/// Holds one batch at a time.
class Inlet {
 public:
  explicit Inlet(const DataType& its_type) : type(its_type) {}

  /// Returns false if the inlet is closed.
  bool push(Item item) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !item_ || is_closed_; });
    if (is_closed_) return false;
    item_ = std::move(item);
    changed_.notify_all();
    return true;
  }

  /// Nothing, once the inlet is closed and empty.
  Item pop(const Context& context) {
    std::unique_lock lock(mutex_);
    do {
      context.check_cancelled();
    } while (!changed_.wait_for(lock, std::chrono::milliseconds(20),
                                [&] { return item_ || is_closed_; }));
    changed_.notify_all();
    return std::exchange(item_, {});
  }

  void close() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    changed_.notify_all();
  }

  const DataType& type;

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  Item item_;
  bool is_closed_ = false;
};

/// Each batch is a run of its own, so that a window of them is worked on at once.
class InletSource final : public Source {
 public:
  explicit InletSource(Inlet& inlet) : inlet_(inlet), out_(this, inlet.type) {}

  void produce(Feed& feed) const override {
    while (Item item = inlet_.pop(feed)) {
      const Run run = feed.open_run();
      feed.put(out_, std::move(item));
      feed.emit(run);
      feed.close(run);
    }
  }

 private:
  struct Port : OutputPort {
    Port(Stage* stage, const DataType& its_type)
        : OutputPort(stage, "batches", its_type, Gives::each_batch, Lies::with_stage) {}
  };

  Inlet& inlet_;
  Port out_;
};

}  // namespace headrace
