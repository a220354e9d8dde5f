// Tests the device layer's sort, scan, reduce and host pool.
#include <doctest/doctest.h>

#include <algorithm>
#include <random>

#include "device/host_pool.hpp"
#include "support/stages.hpp"

using namespace headrace;
using namespace headrace::test;

namespace {

template <class T>
constexpr Scalar scalar_of = sizeof(T) == 4 ? Scalar::uint32 : Scalar::uint64;

/// Calls `operation` on a table of keys and indices, on the tested device. The table is fresh
/// from the test, and nothing else reads it, so the operation may work in place.
struct Operate : Stage {
  explicit Operate(std::function<void(Context&, Table&)> its_operation)
      : operation(std::move(its_operation)) {}
  void process(Context& context) const override {
    Table table = context.get(in);
    operation(context, table);
    context.put(out, std::move(table));
  }

  Input<Table> in{this, "in"};
  Output<Table> out{this, "out"};
  std::function<void(Context&, Table&)> operation;
};

template <class Key>
using Pairs = std::vector<std::pair<Key, std::uint32_t>>;

template <class Key>
Pairs<Key> random_pairs(std::size_t count, int bits) {
  std::mt19937_64 random(count);
  Pairs<Key> pairs;
  for (std::uint32_t i = 0; i < count; ++i) {
    pairs.emplace_back(static_cast<Key>(random() >> (64 - bits)), i);
  }
  return pairs;
}

template <class Key>
Pairs<Key> operate(Pairs<Key> pairs, const std::function<void(Context&, Table&)>& operation) {
  auto table = make_batch<Table>(
      pairs.size(), "row", std::vector<Column>{{"key", scalar_of<Key>}, {"index", Scalar::uint32}});
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    std::tie(table.template view<Key>(0)[i], table.template view<std::uint32_t>(1)[i]) = pairs[i];
  }
  const Script<Table> script = {{table}};
  Rig rig;
  rig.add<Give<Table>>("give", &script);
  rig.add_for_gpu<Operate>("operate", operation);
  rig.add<Look<Table>>("look", [&](const Table& result) {
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      pairs[i] = {result.view<Key>(0)[i], result.view<std::uint32_t>(1)[i]};
    }
  });
  rig.run(
      "  g: {use: test.give}\n  o: {use: test.operate, from: g}\n  l: {use: test.look, from: o}\n");
  return pairs;
}

template <class T>
T reduced(const std::vector<T>& values, Reduction reduction) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  Pairs<Bits> pairs(values.size() + 1);
  for (std::size_t i = 0; i < values.size(); ++i) pairs[i].first = std::bit_cast<Bits>(values[i]);
  T answer = 0;
  operate(pairs, [&](Context& context, Table& table) {
    answer = context.read(reduce<T>(context, table.view<T>(0).first(values.size()), reduction));
  });
  return answer;
}

constexpr std::array<std::size_t, 5> sizes = {1, 2, 1000, 65'537, 300'001};

}  // namespace

TEST_SUITE_BEGIN("device");

TEST_CASE_TEMPLATE("sort is stable, and moves values with keys", Key, std::uint32_t,
                   std::uint64_t) {
  for (const std::size_t size : sizes) {
    for (const int bits : {5, 13, static_cast<int>(8 * sizeof(Key))}) {
      Pairs<Key> pairs = random_pairs<Key>(size, bits);
      const Pairs<Key> sorted = operate(pairs, [&](Context& context, Table& table) {
        sort(context, table.view<Key>(0), table.view<std::uint32_t>(1), bits);
      });
      std::ranges::sort(pairs);
      CHECK(sorted == pairs);
    }
  }
}

TEST_CASE_TEMPLATE("scan sums what comes before", T, std::uint32_t, std::uint64_t) {
  for (const std::size_t size : sizes) {
    Pairs<T> pairs = random_pairs<T>(size, 4 * sizeof(T) - 4);
    const Pairs<T> scanned =
        operate(pairs, [](Context& context, Table& table) { scan(context, table.view<T>(0)); });
    T sum = 0;
    for (auto& pair : pairs) sum += std::exchange(pair.first, sum);
    CHECK(scanned == pairs);
  }
}

TEST_CASE_TEMPLATE("reduce finds the sum, the least and the most", T, std::uint32_t, std::uint64_t,
                   float, double) {
  for (const std::size_t size : sizes) {
    std::vector<T> values;
    for (const auto& pair : random_pairs<std::uint32_t>(size, 4)) {
      values.push_back(static_cast<T>(pair.first + 3));
    }
    CHECK(reduced(values, Reduction::sum) == std::accumulate(values.begin(), values.end(), T{0}));
    CHECK(reduced(values, Reduction::least) == std::ranges::min(values));
    CHECK(reduced(values, Reduction::most) == std::ranges::max(values));
  }
  CHECK(reduced<T>({}, Reduction::sum) == 0);
  CHECK(reduced<T>({}, Reduction::least) == std::numeric_limits<T>::max());
}

TEST_CASE("the host pool lends a block again, also for a shorter batch") {
  HostPool pool;
  const auto block = pool.acquire(1U << 20U);
  pool.release(block);
  const auto again = pool.acquire(300'000);
  CHECK(again.data() == block.data());
  CHECK(again.size() == block.size());
  pool.release(again);
}

TEST_CASE("in the host pool, a size that recurs neither takes nor frees the block of another") {
  for (const std::size_t small : {140'000, 600'000}) {
    HostPool pool;
    const auto first = pool.acquire(small);
    const auto large = pool.acquire(2'000'000);
    large.front() = std::byte{7};
    pool.release(large);
    const auto second = pool.acquire(small);
    CHECK(second.size() == small);
    const auto again = pool.acquire(large.size());
    CHECK(again.front() == std::byte{7});
    for (const auto block : {first, second, again}) pool.release(block);
  }
}
