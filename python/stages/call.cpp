#include "stages/call.hpp"

#include <fmt/format.h>

#include <headrace/queue.hpp>
#include <headrace/rebatching.hpp>
#include <thread>

namespace headrace::python {
namespace {

/// Holds what one call has given.
struct CallResult {
  ForeignRows rows;
  RowKeys keys;
  std::vector<Buffer> buffers{};  ///< This is empty unless the arrays have been imported already.
};

/// Sends the results of one input's calls to the stage's outputs.
class ResultSender {
 public:
  ResultSender(const Call& stage, Feed& feed)
      : stage_(stage), feed_(feed), importer_(feed), emitter_(feed) {}

  void send(CallResult given) {
    if (given.buffers.empty()) given.buffers = importer_.buffers_of(given.rows);
    Item result;
    if (given.rows.has_columns || feed_.is_used(stage_.table)) {
      result = tables_.make(given.rows, given.buffers, given.keys);
      feed_.put(stage_.table, result);
    }
    if (!given.rows.has_columns) {
      Tensor tensor = tensor_of(given.rows.arrays.front(), given.buffers.front());
      tensor.row_keys = given.keys;
      result = Item::of(std::move(tensor));
      feed_.put(stage_.tensor, result);
    } else if (feed_.is_used(stage_.tensor)) {
      throw Error("the next stage takes an array, but the function gave columns");
    }
    feed_.put(stage_.result, result);
    emitter_.emit(*result.batch);
  }

  void close() { emitter_.close(); }

 private:
  const Call& stage_;
  Feed& feed_;
  ArrayImporter importer_;
  TableMaker tables_;
  BatchEmitter emitter_;
};

/// Calls the function on each batch of the stream, and passes its results to `take`.
void make_calls(const Call& stage, Feed& feed, const Function& function, std::mutex* turns,
                const std::function<void(CallResult)>& take) {
  std::uint64_t rows_before = 0;
  const auto call = [&](const Item& item) {
    const std::size_t count = item.batch->count;
    if (count == 0) return;
    auto turn = turns != nullptr ? std::unique_lock(*turns) : std::unique_lock<std::mutex>();
    feed.keep_going();
    SharedRows rows = SharedRows::of(feed, item, std::exchange(rows_before, rows_before + count));
    rows.is_read_only = true;
    std::optional<ForeignRows> given = function(std::move(rows));
    if (!given) return;
    if (stage.per_row && given->rows() != count) {
      throw Error(fmt::format(
          "the function got {} rows and gave {}; give one for each, or set per_row to false", count,
          given->rows()));
    }
    if (!given->origin) given->origin = item;
    CallResult result{std::move(*given), stage.per_row ? item.batch->row_keys : RowKeys()};
    // The next call may overwrite an array that the function has kept.
    if (std::ranges::any_of(result.rows.arrays, &ForeignArray::needs_copy)) {
      result.buffers = ArrayImporter(feed).buffers_of(result.rows);
    }
    turn = {};  // Sending waits for later stages, which may need the turn.
    take(std::move(result));
  };
  BatchFiller filler(feed, *stage.batch, call);
  while (feed.next(stage.in)) {
    *stage.batch > 0 ? filler.add(feed.item(stage.in)) : call(feed.item(stage.in));
  }
  filler.flush();
}

/// Does the work, and turns its exception into the input's failure, which wakes all other threads.
void or_fail(Feed& feed, const std::function<void()>& work) {
  try {
    work();
  } catch (...) {
    feed.fail(std::current_exception());
  }
}

}  // namespace

Interpreter& interpreter() {
  static Interpreter linked;
  return linked;
}

void Call::call_for_each_batch(Feed& feed, const Function& function, std::mutex* turns) const {
  if (feed.device() == Device::cpu) {
    ResultSender sender(*this, feed);
    make_calls(*this, feed, function, turns, std::bind_front(&ResultSender::send, &sender));
    return sender.close();
  }
  // Another thread waits for a call's kernels, so that the next call can queue its own meanwhile.
  BoundedQueue<CallResult> results(1);
  const auto send_all = [&] {
    const std::unique_ptr<Feed> own = feed.fork();
    ResultSender sender(*this, *own);
    while (std::optional<CallResult> given = results.pop(*own)) sender.send(std::move(*given));
    sender.close();
  };
  const std::jthread sending([&] { or_fail(feed, send_all); });
  or_fail(feed, [&] {
    make_calls(*this, feed, function, turns,
               [&](CallResult given) { results.push(std::move(given), 1, &feed); });
  });
  results.close();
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
