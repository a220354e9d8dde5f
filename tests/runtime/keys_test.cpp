// Tests that rows keep their keys, that streams join on them, and that a stage can start a stream.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <rapidcheck.h>

#include <algorithm>
#include <chrono>
#include <mutex>
#include <thread>

#include "support/stages.hpp"

using namespace headrace;
using namespace headrace::test;

namespace {

/// Numbers its rows as a decoder does, in the stream's order. Row n holds the value n.
struct GiveKeyed : Source {
  GiveKeyed(const std::vector<std::vector<int>>* its_sizes, int its_feeds)
      : sizes(its_sizes), feeds(its_feeds) {}

  bool gives_keys() const override { return true; }

  void produce(Feed& feed) const override {
    std::vector<std::uint64_t> firsts = {0};
    for (const auto& run : *sizes) {
      firsts.push_back(std::accumulate(run.begin(), run.end(), firsts.back()));
    }
    const auto next = std::make_shared<std::int64_t>(0);
    feed.fill_runs(sizes->size(), feeds, [&](Feed& own, Run run, std::size_t index) {
      std::uint64_t value = firsts[index];
      for (const int size : (*sizes)[index]) {
        auto batch = make_batch<BulkyNumbers>(size);
        for (auto& held : batch.values()) held = value++;
        batch.row_keys = size > 0 ? RowKeys::pending({"row", 25, 1}, size) : RowKeys();
        own.in_order([next, keys = batch.row_keys] {
          std::vector<RowKey> values(keys.size());
          for (RowKey& key : values) {
            key = {*next, static_cast<double>(*next) / 25, static_cast<double>(*next + 1) / 25};
            ++*next;
          }
          if (!keys.empty()) keys.settle(values);
        });
        own.put(out, batch);
        own.emit(run);
      }
    });
  }

  Output<BulkyNumbers> out{this, "out"};
  const std::vector<std::vector<int>>* sizes;
  int feeds;
};

/// Copies its rows into a new batch, which says nothing of keys.
struct Copy : Stage {
  Input<Numbers> in{this, "in"};
  Output<BulkyNumbers> out{this, "out"};
  void process(Context& context) const override {
    auto copy = context.allocate<BulkyNumbers>(context.get(in).count);
    std::ranges::copy(context.get(in).values(), copy.values().begin());
    context.put(out, std::move(copy));
  }
};

/// Keeps the multiples of a number, in any order and without reading keys.
struct Multiples : Stage {
  Input<BulkyNumbers> in{this, "in"};
  Output<BulkyNumbers> out{this, "out"};
  Option<int> of{this, "of", 2, "The number", at_least(1)};
  void process(Context& context) const override {
    const BulkyNumbers& numbers = context.get(in);
    std::vector<std::uint32_t> rows;
    for (std::uint32_t row = 0; row < numbers.count; ++row) {
      if (numbers.values()[row] % *of == 0) rows.push_back(row);
    }
    context.put(out, context.select(numbers, rows));
  }
};

/// Checks in any order that all its inputs have the same rows, with the right keys.
struct Same : Stage {
  InputList<Numbers> in{this, "in"};
  Output<Numbers> out{this, "out"};
  bool reads_keys() const override { return true; }
  void process(Context& context) const override {
    const auto all = context.get_all(in);
    for (const Numbers* numbers : all) {
      if (!std::ranges::equal(numbers->values(), all.front()->values())) throw Error("unlike rows");
      for (std::size_t row = 0; row < numbers->count; ++row) {
        if (std::cmp_not_equal(numbers->row_keys[row].number, numbers->values()[row])) {
          throw Error("a wrong key");
        }
      }
    }
    context.put(out, *all.front());
  }
};

struct KeyedStreams {
  KeyedStreams() {
    for (auto& runs : sizes) {
      runs = *rc::gen::resize(12, rc::gen::container<std::vector<std::vector<int>>>(
                                      rc::gen::container<std::vector<int>>(rc::gen::resize(
                                          rc::kNominalSize, rc::gen::inRange(0, 6)))));
    }
    rig.settings.threads = *rc::gen::element(1, 2, 8);
    rig.settings.window = *rc::gen::element(1, 2, 16);
    rig.add<GiveKeyed>("one", sizes.data(), *rc::gen::element(1, 4));
    rig.add<GiveKeyed>("two", &sizes[1], *rc::gen::element(1, 4));
    rig.add<Copy>("copy");
    rig.add<Multiples>("multiples");
    rig.add<Same>("same");
    rig.add<TakeNumbers>("take", &taken);
    rig.add_for_gpu<Pass<BulkyNumbers>>("pass");
  }

  std::uint64_t rows(std::size_t source) const {
    std::uint64_t count = 0;
    for (const auto& run : sizes.at(source)) count = std::accumulate(run.begin(), run.end(), count);
    return count;
  }

  std::array<std::vector<std::vector<int>>, 2> sizes;
  Rig rig;
  Values taken;
};

Values multiples_below(std::uint64_t end, std::uint64_t step) {
  Values values;
  for (std::uint64_t value = 0; value < end; value += step) values.push_back(value);
  return values;
}

/// Counts the rows that exist between a source and a slow reader.
struct Backlog {
  std::atomic<std::int64_t> rows = 0;
  std::int64_t most = 0;
};

struct GiveMany : Source {
  explicit GiveMany(Backlog* its_backlog) : backlog(its_backlog) {}
  void produce(Feed& feed) const override {
    feed.fill_runs(100, 1, [&](Feed& own, Run run, std::size_t /*index*/) {
      for (int batch = 0; batch < 10; ++batch) {
        backlog->rows += 3;
        own.put(out, make_batch<BulkyNumbers>(3));
        own.emit(run);
      }
    });
  }
  Output<BulkyNumbers> out{this, "out"};
  Backlog* backlog;
};

struct TakeSlowly : Stage {
  explicit TakeSlowly(Backlog* its_backlog) : backlog(its_backlog) {}
  void process(Context& context) const override {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
    backlog->most = max(backlog->most, backlog->rows.load());
    backlog->rows -= static_cast<std::int64_t>(context.get_all(in).front()->count);
  }
  InputList<Numbers> in{this, "in", Need::in_order};
  Backlog* backlog;
};

/// Emits each row twice, and stops early.
struct Stutter : Source {
  Input<Numbers> in{this, "in"};
  Output<Numbers> out{this, "out"};
  Option<int> batches{this, "batches", 2, "The number of batches to read"};
  void produce(Feed& feed) const override {
    const Run run = feed.open_run();
    for (int left = *batches; left > 0 && feed.next(in); --left) {
      for (int copy = 0; copy < 2; ++copy) {
        feed.put(out, feed.get(in));
        feed.emit(run);
      }
    }
    feed.close(run);
  }
};

}  // namespace

TEST_SUITE_BEGIN("runtime");

TEST_CASE("keys pass through stages, and branches that dropped different rows join on them") {
  CHECK(rc::check([] {
    KeyedStreams streams;
    streams.rig.run(R"(  a: {use: test.one}
  b: {use: test.pass, from: a}
  twos: {use: test.multiples, from: b}
  copy: {use: test.copy, from: twos}
  threes: {use: test.multiples, from: a, with: {of: 3}}
  both: {use: test.same, from: [copy, threes, a]}
  take: {use: test.take, from: both}
)");
    RC_ASSERT(streams.taken == multiples_below(streams.rows(0), 6));
  }));
}

TEST_CASE("joined keys share their memory only if they are equal") {
  const auto key = [](std::int64_t number) { return RowKeys({"row"}, {RowKey{number}}); };
  const RowKeys first = key(0);
  const RowKeys joined = RowKeys::concatenate(std::vector{first, key(1)});
  const RowKeys equal = RowKeys::concatenate(std::vector{first, key(1)});
  CHECK(&equal[0] == &joined[0]);
  CHECK(RowKeys::concatenate(std::vector{first, key(2)})[1].number == 2);
  CHECK(RowKeys::concatenate(std::vector{first, key(1), key(2)}).size() == 3);
}

TEST_CASE("two sources join row by row, however they are cut") {
  CHECK(rc::check([] {
    KeyedStreams streams;
    const RunReport report = streams.rig.run(R"(  a: {use: test.one}
  b: {use: test.two}
  both: {use: test.same, from: [a, b]}
  take: {use: test.take, from: both}
)");
    const auto [fewer, more] = std::minmax({streams.rows(0), streams.rows(1)});
    RC_ASSERT(streams.taken == multiples_below(fewer, 1));
    RC_ASSERT((report.warnings.empty() ? 0 : report.warnings.front().count) == more - fewer);
  }));
}

TEST_CASE("a rebatched stream has batches of one size, and joins the stream that it came from") {
  CHECK(rc::check([] {
    KeyedStreams streams;
    const std::size_t size = *rc::gen::element(1, 4, 50);
    std::vector<std::size_t> counts;
    streams.rig.add<Look<Numbers>>("look",
                                   [&](const Numbers& batch) { counts.push_back(batch.count); });
    streams.rig.run(fmt::format(R"(  a: {{use: test.one}}
  there: {{use: test.pass, from: a}}
  some: {{use: video.sample, from: there, with: {{every: 0.12}}}}
  even: {{use: stream.rebatch, from: some, with: {{size: {}}}}}
  look: {{use: test.look, from: even}}
  both: {{use: test.same, from: [{}]}}
  take: {{use: test.take, from: both}}
)",
                                size, *rc::gen::element<std::string>("even, a", "a, even")));
    const Values expected = multiples_below(streams.rows(0), 3);
    RC_ASSERT(streams.taken == expected);
    RC_ASSERT(counts.size() == divide_up(expected.size(), size));
    RC_ASSERT(std::ranges::count(counts, size) ==
              static_cast<std::ptrdiff_t>(expected.size() / size));
  }));
}

TEST_CASE("memory stays flat through a rebatching stage") {
  for (const int threads : {1, 4}) {
    for (const char* inputs : {"b", "[b, a]", "[a, b]"}) {
      CAPTURE(threads);
      CAPTURE(std::string(inputs));
      Backlog backlog;
      Rig rig;
      rig.settings.threads = threads;
      rig.settings.window = 4;
      rig.add<GiveMany>("give", &backlog);
      rig.add<TakeSlowly>("take", &backlog);
      rig.run(fmt::format(
          "  a: {{use: test.give}}\n  b: {{use: stream.rebatch, from: a, with: {{size: 7}}}}\n"
          "  c: {{use: test.take, from: {}}}\n",
          inputs));
      CHECK(backlog.rows == 0);
      CHECK(backlog.most < 200);  // The stream has 3,000 rows.
    }
  }
}

TEST_CASE("a source with an input may emit more than it gets, stop early, and fail") {
  Rig rig;
  rig.settings.threads = 1;
  const auto script = cut_up(count_to(200), 10, 2);
  Values taken;
  rig.add<Give<Numbers>>("give", &script, 3);
  rig.add<Stutter>("stutter");
  rig.add<TakeNumbers>("take", &taken);
  rig.add<Look<Numbers>>("fail", [](const Numbers&) { throw Error("no"); });
  const std::string stages = "  a: {use: test.give}\n  b: {use: test.stutter, from: a}\n";
  rig.run(stages + "  c: {use: test.take, from: b}\n");
  CHECK(taken == Values{0, 1, 0, 1, 2, 3, 2, 3});
  CHECK_THROWS_WITH(rig.run(stages + "  c: {use: test.fail, from: b}\n"),
                    "no (stage \"c\", test.fail)");
}

TEST_CASE("an option takes its value from a port, within its limits") {
  Rig rig;
  const auto script = cut_up(count_to<BulkyNumbers>(20), 6, 2);
  const auto few = cut_up(count_to(4), 2, 1);
  Values taken;
  rig.add<Give<BulkyNumbers>>("give", &script, 3);
  rig.add<Give<Numbers>>("few", &few);
  rig.add<Copy>("copy");
  rig.add<Multiples>("multiples");
  rig.add<Stutter>("stutter");
  rig.add<TakeNumbers>("take", &taken);
  const auto run = [&](const std::string& use, const std::string& with) {
    taken.clear();
    rig.run(
        "  a: {use: test.give}\n  b: {use: test.copy, from: a}\n  few: {use: test.few}\n"
        "  all: {use: table.aggregate, from: few, with: {functions: [min, max]}}\n"
        "  c: {use: " +
        use + ", from: b, with: " + with + "}\n  d: {use: test.take, from: c}\n");
    return taken;
  };
  CHECK(run("test.multiples", "{of: {from: all, column: value_max}}") == multiples_below(20, 3));
  CHECK(run("test.stutter", "{batches: {from: all, column: count}}").size() == 16);
  CHECK_THROWS_WITH(run("test.multiples", "{of: {from: all, column: value_min}}"),
                    doctest::Contains("\"of\" takes a whole number from 1"));
  CHECK_THROWS_WITH(run("test.multiples", "{of: {from: all, column: value_mix}}"),
                    doctest::Contains("did you mean"));
  CHECK_THROWS_WITH(run("test.multiples", "{of: {from: few}}"),
                    doctest::Contains("needs one row from \"few\", which gave 4"));
}

TEST_CASE("a batch of any type describes its arrays") {
  const auto frames = make_batch<Frames>(3, PictureFormat{5, 4, ColourModel::ycbcr, 10, 1, 1});
  const Array cb = frames.arrays().at(1);
  CHECK(cb.name == "cb");
  CHECK(cb.scalar == Scalar::uint16);
  CHECK(cb.shape == std::vector<std::size_t>{3, 2, 3});
  CHECK(cb.strides == std::vector<std::size_t>{6, 3, 1});
  const auto tensor = make_batch<Tensor>(2, Scalar::float32, std::vector<std::size_t>{3, 4, 5});
  CHECK(tensor.arrays().at(0).strides == std::vector<std::size_t>{60, 20, 5, 1});
  CHECK(tensor.buffers.at(0).size() == 480);
  CHECK(count_to(7).arrays().at(0).shape == std::vector<std::size_t>{7});
  CHECK(make_batch<Shots>(2).arrays().at(0).shape == std::vector<std::size_t>{2, sizeof(Shot)});
}
