// Implements `Need::whole_stream`.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "runtime/items.hpp"
#include "runtime/nodes/growing_batch.hpp"
#include "runtime/nodes/sequencer.hpp"

namespace headrace {

/// Turns a stream of small rows into one batch.
class Gather {
 public:
  Gather(Session& session, std::shared_ptr<Stream> stream)
      : session_(session), stream_(std::move(stream)) {}

  /// Returns the whole stream as one message, once its last part has arrived.
  std::optional<Message> add(const Message& message) {
    std::optional<Message> whole;
    order_.add(message.header, {message.item, message.header.ends_stream()}, [&](const Part& part) {
      if (part.item && part.item.batch->count > 0) recent_.push_back(part.item);
      // A small batch takes more memory than its rows do, so batches are packed as they arrive.
      if (recent_.size() == batches_per_block || part.is_last) pack_recent(part.is_last);
      if (part.is_last) whole = {single_value_header, {}, take_all(), {}, {}, stream_};
    });
    return whole;
  }

 private:
  static constexpr std::size_t batches_per_block = 64;

  struct Part {
    Item item;
    bool is_last;
  };

  void pack_recent(bool is_last) {
    if (recent_.empty()) return;
    Item block = concatenate(recent_, stream_, session_);
    recent_.clear();
    const bool is_only_block = is_last && !start_;
    if (is_only_block || !blocks_.empty() || !GrowingBatch::accepts(block)) {
      blocks_.push_back(std::move(block));
    } else if (start_) {
      start_->append(block);
    } else {
      start_.emplace(block);
    }
  }

  Item take_all() {
    if (start_) blocks_.insert(blocks_.begin(), std::move(*start_).finish());
    start_.reset();
    return concatenate(std::exchange(blocks_, {}), stream_, session_);
  }

  Session& session_;
  std::shared_ptr<Stream> stream_;
  Sequencer<Part> order_;
  /// The stream's rows so far are those of `start_`, `blocks_` and `recent_`, in that order.
  std::optional<GrowingBatch> start_;
  std::vector<Item> blocks_;  ///< These are copied at the end, and so are briefly held twice.
  std::vector<Item> recent_;
};

}  // namespace headrace
