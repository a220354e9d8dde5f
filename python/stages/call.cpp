#include "stages/call.hpp"

#include <fmt/format.h>

#include <headrace/rebatching.hpp>

namespace headrace::python {
namespace {

/// Holds the state of one input's calls.
class CallLoop {
 public:
  CallLoop(const Call& stage, Feed& feed, const Function& function)
      : stage_(stage), feed_(feed), function_(function), importer_(feed), emitter_(feed) {}

  /// Calls the function, and puts what it gives on the outputs. Returns the result, if there is
  /// one.
  Item call(const Item& item) {
    feed_.keep_going();
    // The host may queue one call's kernels while those of the last call run, but no more.
    if (const auto earlier = std::exchange(queued_[calls_++ % queued_.size()], nullptr)) {
      earlier->wait();
    }
    SharedRows rows = SharedRows::of(feed_, item, std::exchange(rows_, rows_ + item.batch->count));
    rows.is_read_only = true;
    std::optional<ForeignRows> given = function_(std::move(rows));
    if (!given) return {};
    if (stage_.per_row && given->rows() != item.batch->count) {
      throw Error(fmt::format(
          "the function got {} rows and gave {}; give one for each, or set per_row to false",
          item.batch->count, given->rows()));
    }
    for (const ForeignArray& array : given->arrays) {
      if (array.written) queued_[(calls_ - 1) % queued_.size()] = array.written;
    }
    if (!given->origin) given->origin = item;
    return put(*given, stage_.per_row ? item.batch->row_keys : RowKeys());
  }

  BatchEmitter& emitter() { return emitter_; }

 private:
  Item put(const ForeignRows& given, const RowKeys& keys) {
    Item result;
    if (given.has_columns) {
      if (feed_.is_used(stage_.tensor)) {
        throw Error("the next stage takes an array, but the function gave columns");
      }
      result = tables_.make(given, importer_.buffers_of(given), keys);
      feed_.put(stage_.table, result);
    } else {
      Tensor tensor = tensor_of(importer_, given.arrays.front());
      tensor.row_keys = keys;
      if (feed_.is_used(stage_.table)) {
        feed_.put(stage_.table, tables_.make(given, tensor.buffers, keys));
      }
      result = Item::of(std::move(tensor));
      feed_.put(stage_.tensor, result);
    }
    feed_.put(stage_.result, result);
    return result;
  }

  const Call& stage_;
  Feed& feed_;
  const Function& function_;
  ArrayImporter importer_;
  TableMaker tables_;
  BatchEmitter emitter_;
  std::uint64_t rows_ = 0;
  std::size_t calls_ = 0;
  std::array<std::shared_ptr<const GpuEvent>, 2> queued_;
};

}  // namespace

Interpreter& interpreter() {
  static Interpreter linked;
  return linked;
}

void Call::call_for_each_batch(Feed& feed, const Function& function, std::mutex* turns) const {
  CallLoop loop(*this, feed, function);
  const auto call = [&](const Item& item) {
    if (item.batch->count == 0) return;
    auto turn = turns != nullptr ? std::unique_lock(*turns) : std::unique_lock<std::mutex>();
    const Item given = loop.call(item);
    turn = {};  // Emitting waits for later stages, which may need the turn.
    if (given) loop.emitter().emit(*given.batch);
  };
  BatchFiller filler(feed, *batch, call);
  while (feed.next(in)) *batch > 0 ? filler.add(feed.item(in)) : call(feed.item(in));
  filler.flush();
  loop.emitter().close();
}

void CallFromFile::produce(Feed& feed) const {
  if (!interpreter().lend_function) {
    throw Error("this program has no Python; use the headrace command that pip installs");
  }
  const bool takes_turns = interpreter().runs_command && !concurrent;
  std::mutex* turns =
      takes_turns ? &feed.shared<std::mutex>("python " + (*file).string()) : nullptr;
  interpreter().lend_function({*file, *function, *data, *arguments}, [&](const Function& lent) {
    call_for_each_batch(feed, lent, turns);
  });
}

}  // namespace headrace::python
