// This header helps a source that reads a stream and emits batches of its own.
#pragma once

#include <functional>
#include <headrace/context.hpp>
#include <utility>
#include <vector>

namespace headrace {

/// Regroups rows into batches of `size` rows. Only the last batch, or one before a change of shape,
/// has fewer.
class BatchFiller {
 public:
  BatchFiller(Context& context, std::size_t size, std::function<void(Item)> take)
      : context_(context), size_(size), take_(std::move(take)) {}

  void add(const Item& item) {
    const std::size_t count = item.batch->count;
    if (rows_ > 0 && !parts_.back().batch->same_shape(*item.batch)) flush();
    if (count == 0 && parts_.empty()) parts_.push_back(item);
    for (std::size_t first = 0; first < count;) {
      const std::size_t taken = min(count - first, size_ - rows_);
      parts_.push_back(item.slice(first, taken));
      first += taken;
      rows_ += taken;
      if (rows_ == size_) flush();
    }
  }

  /// Passes on the rows that are left. Call it at the end of the stream.
  void flush() {
    if (parts_.empty()) return;
    rows_ = 0;
    take_(context_.concatenate(std::exchange(parts_, {})));
  }

 private:
  Context& context_;
  std::size_t size_;
  std::function<void(Item)> take_;
  std::vector<Item> parts_;
  std::size_t rows_ = 0;
};

/// Opens and closes the runs of a source that makes its batches on one thread.
class BatchEmitter {
 public:
  explicit BatchEmitter(Feed& feed) : feed_(feed) {}

  /// Emits what has been `put`, of which `batch` gives the size.
  void emit(const Batch& batch) {
    std::size_t bytes = 0;
    for (const Buffer& buffer : batch.buffers) bytes += buffer.size();
    if (!std::exchange(is_open_, true)) run_ = feed_.open_run();
    feed_.emit(run_);
    if (bytes <= most_bytes_for_own_run) close();
  }

  /// Call this after the last batch.
  void close() {
    if (std::exchange(is_open_, false)) feed_.close(run_);
  }

 private:
  /// A whole window of runs may be under way, but only two batches of one run. So small batches
  /// each get a run, which keeps all threads busy, and large ones share a run, which bounds the
  /// memory.
  static constexpr std::size_t most_bytes_for_own_run = 16U << 20U;

  Feed& feed_;
  Run run_{};
  bool is_open_ = false;
};

}  // namespace headrace
