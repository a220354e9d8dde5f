// These stages put a test's data into a pipeline, and take results out.
#pragma once

#include <atomic>
#include <numeric>

#include "support/rig.hpp"

namespace headrace::test {

/// Emits a script. With several feeds, runs are under way at once and end in any order.
template <class T>
struct Give : Source {
  explicit Give(const Script<T>* its_script, int its_feeds = 1)
      : script(its_script), feeds(its_feeds) {}

  void produce(Feed& feed) const override {
    feed.fill_runs(script->size(), feeds, [&](Feed& own, Run run, std::size_t index) {
      for (const T& batch : (*script)[index]) {
        own.put(out, batch);
        own.emit(run);
      }
    });
  }

  Output<T> out{this, "out"};
  const Script<T>* script;
  int feeds;
};

/// Calls a function on each batch.
template <class T>
struct Look : Stage {
  explicit Look(std::function<void(const T&)> its_look, Need need = Need::in_order)
      : in(this, "in", need), look(std::move(its_look)) {}

  void process(Context& context) const override { look(context.get(in)); }

  Input<T> in;
  std::function<void(const T&)> look;
};

/// Collects a stream of any type.
struct Take : Look<Batch> {
  explicit Take(Rows* rows) : Look([rows](const Batch& batch) { append_rows(*rows, batch); }) {}
};

/// Passes each batch on as it is.
template <class T>
struct Pass : Stage {
  void process(Context& context) const override { context.put(out, context.get(in)); }

  Input<T> in{this, "in"};
  Output<T> out{this, "out"};
};

/// This type has one number in each row.
struct Numbers : Table {
  static constexpr DataType type{"numbers", "", Weight::light, &Table::type};
  Numbers() : Table("row", {{"value", Scalar::uint64}}) {}
  auto values() { return view<std::uint64_t>(0); }
  auto values() const { return view<std::uint64_t>(0); }
};

/// These numbers count as bulky, as pictures do.
struct BulkyNumbers : Numbers {
  static constexpr DataType type{"bulky numbers", "", Weight::bulky, &Numbers::type};
};

template <class T = Numbers>
T count_to(std::size_t count) {
  auto numbers = make_batch<T>(count);
  std::iota(numbers.values().begin(), numbers.values().end(), 0);
  return numbers;
}

using Values = std::vector<std::uint64_t>;

struct TakeNumbers : Look<Numbers> {
  explicit TakeNumbers(Values* into, Need need = Need::in_order)
      : Look(
            [into](const Numbers& batch) {
              into->insert(into->end(), batch.values().begin(), batch.values().end());
            },
            need) {}
};

}  // namespace headrace::test
