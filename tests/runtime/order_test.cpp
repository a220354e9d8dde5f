// Whatever the runs, batches, threads and window, stages see what they declared.
#include <doctest/doctest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <thread>

#include "support/stages.hpp"

using namespace headrace;
using namespace headrace::test;

namespace {

/// Any cut of 0, 1, 2 ... into runs and batches, empty ones too, on any machine.
struct Trial {
  Trial() {
    const auto sizes = *rc::gen::resize(
        12, rc::gen::container<std::vector<std::vector<int>>>(rc::gen::container<std::vector<int>>(
                rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, 5)))));
    for (const auto& run : sizes) {
      auto& batches = script.emplace_back();
      for (const int size : run) {
        for (auto& value : batches.emplace_back(make_batch<BulkyNumbers>(size)).values()) {
          value = values.emplace_back(values.size());
        }
      }
    }
    rig.settings.threads = *rc::gen::element(1, 2, 8);
    rig.settings.window = *rc::gen::element(1, 2, 16);
    rig.add<Give<BulkyNumbers>>("give", &script, *rc::gen::element(1, 4));
    rig.add<TakeNumbers>("take", &taken);
    rig.add_for_gpu<Pass<Numbers>>("pass");
  }

  Rig rig;
  Script<BulkyNumbers> script;
  Values values;
  Values taken;
};

/// Sums each row with the rows of its margin, each plus one.
struct WindowSum : Stage {
  explicit WindowSum(Margin its_reach) : reach(its_reach) {}
  Margin margin(const Batch& /*sample*/) const override { return reach; }

  void process(Context& context) const override {
    Values rows;
    std::size_t own = 0;
    for (const Numbers* part : {context.before(in), &context.get(in), context.after(in)}) {
      if (part == &context.get(in)) own = rows.size();
      if (part != nullptr) rows.insert(rows.end(), part->values().begin(), part->values().end());
    }
    Numbers sums = context.allocate_like(context.get(in));
    for (std::size_t i = 0; i < sums.count; ++i) sums.values()[i] = around(rows, own + i, reach);
    context.put(out, std::move(sums));
  }

  static std::uint64_t around(const Values& rows, std::size_t at, Margin reach) {
    std::uint64_t sum = 0;
    for (std::size_t i = at - min(at, reach.before); i < min(rows.size(), at + reach.after + 1);
         ++i) {
      sum += rows[i] + 1;
    }
    return sum;
  }

  Input<Numbers> in{this, "in", Need::neighbours};
  Output<Numbers> out{this, "out"};
  Margin reach;
};

/// Adds two streams, or a stream and a single number.
struct Add : Stage {
  void process(Context& context) const override {
    const Numbers& other = context.get(b);
    Numbers sums = context.allocate_like(context.get(a));
    for (std::size_t i = 0; i < sums.count; ++i) {
      sums.values()[i] = context.get(a).values()[i] + other.values()[other.count == 1 ? 0 : i];
    }
    context.put(out, std::move(sums));
  }

  Input<Numbers> a{this, "a"};
  Input<Numbers> b{this, "b"};
  Output<Numbers> out{this, "out"};
};

struct CountRows : Stage {
  using Total = std::atomic<std::uint64_t>;
  void start(Context& context) const override { context.state<Total>() = 1000; }
  void process(Context& context) const override { context.state<Total>() += context.get(in).count; }
  void finish(Context& context) const override {
    auto total = context.allocate<Numbers>(1);
    total.values()[0] = context.state<Total>();
    context.put(out, std::move(total));
  }

  Input<Numbers> in{this, "in"};
  Output<Numbers> out{this, "out", Gives::once};
};

struct GiveSeven : Source {
  void produce(Feed& feed) const override {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    auto seven = feed.allocate<Numbers>(1);
    seven.values()[0] = 7;
    feed.put(out, std::move(seven));
  }

  Output<Numbers> out{this, "out", Gives::once};
};

/// Drops the batches that start with an odd number, and checks the row numbers of all.
struct KeepEven : Stage {
  void process(Context& context) const override {
    const Numbers& numbers = context.get(in);
    if (numbers.values()[0] != context.first_row()) throw Error("misnumbered");
    if (numbers.values()[0] % 2 == 0) context.put(out, numbers);
  }

  Input<Numbers> in{this, "in", Need::in_order};
  Output<Numbers> out{this, "out"};
};

}  // namespace

TEST_SUITE_BEGIN("runtime");

TEST_CASE("the whole stream arrives as one batch, in order") {
  CHECK(rc::check([] {
    Trial trial;
    int calls = 0;
    Values whole;
    trial.rig.add<Look<Numbers>>(
        "whole",
        [&](const Numbers& all) {
          ++calls;
          whole.assign(all.values().begin(), all.values().end());
        },
        Need::whole_stream);
    trial.rig.run(
        "  g: {use: test.give}\n  p: {use: test.pass, from: g}\n"
        "  t: {use: test.take, from: p}\n  w: {use: test.whole, from: p}\n");
    RC_ASSERT(trial.taken == trial.values);
    RC_ASSERT(whole == trial.values);
    RC_ASSERT(calls == 1);
  }));
}

TEST_CASE("neighbours are the true ones, across batches and runs") {
  CHECK(rc::check([] {
    Trial trial;
    const Margin reach{*rc::gen::element<std::size_t>(0, 1, 3, 11),
                       *rc::gen::element<std::size_t>(0, 1, 3, 11)};
    trial.rig.add<WindowSum>("sum", reach);
    trial.rig.add<Add>("add");
    trial.rig.run(
        "  g: {use: test.give}\n  s: {use: test.sum, from: g}\n"
        "  a: {use: test.add, from: {a: g, b: s}}\n  t: {use: test.take, from: a}\n");
    Values expected;
    for (const auto value : trial.values) {
      expected.push_back(value + WindowSum::around(trial.values, value, reach));
    }
    RC_ASSERT(trial.taken == expected);
  }));
}

TEST_CASE("rows wait for a value of their own whole stream") {
  CHECK(rc::check([] {
    Trial trial;
    trial.rig.add<CountRows>("count");
    trial.rig.add<Add>("add");
    trial.rig.run(
        "  g: {use: test.give}\n  p: {use: test.pass, from: g}\n  c: {use: test.count, from: g}\n"
        "  a: {use: test.add, from: {a: p, b: c}}\n  t: {use: test.take, from: a}\n");
    for (auto& value : trial.values) value += 1000 + trial.values.size();
    RC_ASSERT(trial.taken == trial.values);
  }));
}

TEST_CASE("another source's single value is shown to every batch") {
  CHECK(rc::check([] {
    Trial trial;
    trial.rig.add<GiveSeven>("seven");
    trial.rig.add<Add>("add");
    trial.rig.run(
        "  g: {use: test.give}\n  s: {use: test.seven}\n"
        "  a: {use: test.add, from: {a: g, b: s}}\n  t: {use: test.take, from: a}\n");
    for (auto& value : trial.values) value += 7;
    RC_ASSERT(trial.taken == trial.values);
  }));
}

TEST_CASE("a stream rejoins a branch that met another source and then looked ahead") {
  CHECK(rc::check([] {
    Trial trial;
    trial.rig.add<Add>("add");
    trial.rig.add<WindowSum>("sum", Margin{0, 11});
    trial.rig.run(
        "  g: {use: test.give}\n  h: {use: test.give}\n  a: {use: test.add, from: {a: g, b: h}}\n"
        "  s: {use: test.sum, from: a}\n  b: {use: test.add, from: {a: g, b: s}}\n  t: {use: "
        "test.take, from: b}\n");
    RC_ASSERT(trial.taken.size() == trial.values.size());
  }));
}

TEST_CASE("two sources join by position") {
  CHECK(rc::check([] {
    Trial trial;
    trial.rig.add<Add>("add");
    trial.rig.run(
        "  g: {use: test.give}\n  h: {use: test.give}\n"
        "  a: {use: test.add, from: {a: g, b: h}}\n  t: {use: test.take, from: a}\n");
    for (auto& value : trial.values) value *= 2;
    RC_ASSERT(trial.taken == trial.values);
  }));
}

TEST_CASE("a stage may drop batches") {
  CHECK(rc::check([] {
    Trial trial;
    trial.rig.add<KeepEven>("even");
    trial.rig.run(
        "  g: {use: test.give}\n  e: {use: test.even, from: g}\n  t: {use: test.take, from: e}\n");
    Values expected;
    for (const auto& run : trial.script) {
      for (const auto& batch : run) {
        if (batch.count > 0 && batch.values()[0] % 2 == 0) {
          std::ranges::copy(batch.values(), std::back_inserter(expected));
        }
      }
    }
    RC_ASSERT(trial.taken == expected);
  }));
}

TEST_CASE("a long whole stream is packed without loss") {
  Rig rig;
  const Numbers numbers = count_to(5000);
  const auto script = cut_up(numbers, 100, 3);
  Values whole;
  rig.add<Give<Numbers>>("give", &script, 4);
  rig.add<TakeNumbers>("take", &whole, Need::whole_stream);
  rig.run("  g: {use: test.give}\n  t: {use: test.take, from: g}\n");
  CHECK(std::ranges::equal(whole, numbers.values()));
}

TEST_CASE("sources that are cut differently fail, and do not hang") {
  Rig rig;
  const auto one = cut_up(count_to<BulkyNumbers>(400), 100, 5);
  const auto other = cut_up(count_to<BulkyNumbers>(300), 100, 5);
  rig.add<Give<BulkyNumbers>>("one", &one);
  rig.add<Give<BulkyNumbers>>("other", &other);
  rig.add<Add>("add");
  CHECK_THROWS_WITH(rig.run("  g: {use: test.one}\n  h: {use: test.other}\n  a: {use: test.add, "
                            "from: {a: g, b: h}}\n"),
                    "its inputs differ in length, or are cut into different runs or batches (stage "
                    "\"a\", test.add)");
}
