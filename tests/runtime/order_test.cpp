// Tests that stages get their inputs as declared, with any runs, batches, threads and window.
#include <doctest/doctest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <thread>

#include "support/stages.hpp"

using namespace headrace;
using namespace headrace::test;

namespace {

/// Cuts the numbers 0, 1, 2 ... into random runs and batches, some of them empty, and picks a
/// random thread count and window.
struct RandomStream {
  RandomStream() {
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

/// Sums each row with the rows of its margin. It adds 1 to each, so that a missing 0 shows too.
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
    RandomStream stream;
    int calls = 0;
    Values whole;
    stream.rig.add<Look<Numbers>>(
        "whole",
        [&](const Numbers& all) {
          ++calls;
          whole.assign(all.values().begin(), all.values().end());
        },
        Need::whole_stream);
    stream.rig.run(
        "  g: {use: test.give}\n  p: {use: test.pass, from: g}\n"
        "  t: {use: test.take, from: p}\n  w: {use: test.whole, from: p}\n");
    RC_ASSERT(stream.taken == stream.values);
    RC_ASSERT(whole == stream.values);
    RC_ASSERT(calls == 1);
  }));
}

TEST_CASE("neighbours are the true ones, across batches and runs") {
  CHECK(rc::check([] {
    RandomStream stream;
    const Margin reach{*rc::gen::element<std::size_t>(0, 1, 3, 11),
                       *rc::gen::element<std::size_t>(0, 1, 3, 11)};
    stream.rig.add<WindowSum>("sum", reach);
    stream.rig.add<Add>("add");
    stream.rig.run(
        "  g: {use: test.give}\n  s: {use: test.sum, from: g}\n"
        "  a: {use: test.add, from: {a: g, b: s}}\n  t: {use: test.take, from: a}\n");
    Values expected;
    for (const auto value : stream.values) {
      expected.push_back(value + WindowSum::around(stream.values, value, reach));
    }
    RC_ASSERT(stream.taken == expected);
  }));
}

TEST_CASE("rows wait for a value of their own whole stream") {
  CHECK(rc::check([] {
    RandomStream stream;
    stream.rig.add<CountRows>("count");
    stream.rig.add<Add>("add");
    stream.rig.run(
        "  g: {use: test.give}\n  p: {use: test.pass, from: g}\n  c: {use: test.count, from: g}\n"
        "  a: {use: test.add, from: {a: p, b: c}}\n  t: {use: test.take, from: a}\n");
    for (auto& value : stream.values) value += 1000 + stream.values.size();
    RC_ASSERT(stream.taken == stream.values);
  }));
}

TEST_CASE("another source's single value is shown to every batch") {
  CHECK(rc::check([] {
    RandomStream stream;
    stream.rig.add<GiveSeven>("seven");
    stream.rig.add<Add>("add");
    stream.rig.run(
        "  g: {use: test.give}\n  s: {use: test.seven}\n"
        "  a: {use: test.add, from: {a: g, b: s}}\n  t: {use: test.take, from: a}\n");
    for (auto& value : stream.values) value += 7;
    RC_ASSERT(stream.taken == stream.values);
  }));
}

TEST_CASE("a stream rejoins a branch that met another source and then looked ahead") {
  CHECK(rc::check([] {
    RandomStream stream;
    stream.rig.add<Add>("add");
    stream.rig.add<WindowSum>("sum", Margin{0, 11});
    stream.rig.run(
        "  g: {use: test.give}\n  h: {use: test.give}\n  a: {use: test.add, from: {a: g, b: h}}\n"
        "  s: {use: test.sum, from: a}\n  b: {use: test.add, from: {a: g, b: s}}\n  t: {use: "
        "test.take, from: b}\n");
    RC_ASSERT(stream.taken.size() == stream.values.size());
  }));
}

TEST_CASE("two sources join by position") {
  CHECK(rc::check([] {
    RandomStream stream;
    stream.rig.add<Add>("add");
    stream.rig.run(
        "  g: {use: test.give}\n  h: {use: test.give}\n"
        "  a: {use: test.add, from: {a: g, b: h}}\n  t: {use: test.take, from: a}\n");
    for (auto& value : stream.values) value *= 2;
    RC_ASSERT(stream.taken == stream.values);
  }));
}

TEST_CASE("a stage may drop batches") {
  CHECK(rc::check([] {
    RandomStream stream;
    stream.rig.add<KeepEven>("even");
    stream.rig.run(
        "  g: {use: test.give}\n  e: {use: test.even, from: g}\n  t: {use: test.take, from: e}\n");
    Values expected;
    for (const auto& run : stream.script) {
      for (const auto& batch : run) {
        if (batch.count > 0 && batch.values()[0] % 2 == 0) {
          std::ranges::copy(batch.values(), std::back_inserter(expected));
        }
      }
    }
    RC_ASSERT(stream.taken == expected);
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

TEST_CASE("a long whole stream may not change its shape") {
  Rig rig;
  auto script = cut_up(count_to(256), 64, 1);
  for (Numbers& batch : script[2]) batch.columns[0].name = "other";
  Values whole;
  rig.add<Give<Numbers>>("give", &script);
  rig.add<TakeNumbers>("take", &whole, Need::whole_stream);
  CHECK_THROWS_WITH(rig.run("  g: {use: test.give}\n  t: {use: test.take, from: g}\n"),
                    doctest::Contains("the rows change shape"));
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
