// Checks neighbours and pair counts against a brute force in double precision, and the functions
// that plugins call.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <rapidcheck.h>

#include <algorithm>
#include <headrace/points/editing.hpp>
#include <headrace/points/pair_counts.hpp>
#include <headrace/points/search.hpp>
#include <headrace/vector_math.hpp>
#include <numeric>
#include <random>

#include "support/stages.hpp"

using namespace headrace;
using namespace headrace::test;

namespace {

enum class Kind : std::uint8_t {
  uniform,
  clustered,
  repeated,
  far,
  lattice,
  strays,
  gaps,
  tiny,
  huge
};
constexpr int kinds = 9;

Coordinates cloud_of(Kind kind, std::size_t count, int dimensions, std::mt19937& random) {
  auto cloud = make_batch<Coordinates>(count, dimensions);
  const auto values = cloud.values();
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double any = std::uniform_real_distribution<>()(random);
    const std::size_t row = i / dimensions;
    switch (kind) {
      case Kind::uniform: values[i] = any; break;
      case Kind::clustered: values[i] = double(row % 4) + any * std::pow(1e-3, row % 4); break;
      case Kind::repeated: values[i] = row < 7 ? any : values[i % (7 * dimensions)]; break;
      case Kind::far: values[i] = 5'400'000 + any; break;
      case Kind::lattice: values[i] = 0.1 * std::floor(9 * any); break;
      case Kind::strays: values[i] = any * (row % 97 == 3 ? 3e38 : 1); break;
      case Kind::gaps: values[i] = any < 0.05 ? NAN : any; break;
      case Kind::tiny: values[i] = any * (row % 2 == 0 ? 1e-21 : 1e-50); break;
      case Kind::huge: values[i] = any * (row % 2 == 0 ? 1e20 : 1e45); break;
    }
  }
  return cloud;
}

/// One cloud, or two of the same kind.
struct Clouds {
  explicit Clouds(std::mt19937& random) : kind(static_cast<Kind>(random() % kinds)) {
    const int dimensions = std::array{2, 3, 3, 3, 4, 5, 8}[random() % 7];
    const auto count = [&] { return std::array{1, 2, 9, 130, 400, 400, 700}[random() % 7]; };
    points = cloud_of(kind, count(), dimensions, random);
    is_one = random() % 3 != 0;
    others = is_one ? points : cloud_of(kind, count(), dimensions, random);
  }
  explicit Clouds(const Coordinates& cloud) : points(cloud), others(cloud) {}

  double distance(std::size_t other, std::size_t point) const {
    const double* a = others.values().data() + other * others.dimensions;
    const double* b = points.values().data() + point * points.dimensions;
    double sum = 0;
    for (int axis = 0; axis < points.dimensions; ++axis) {
      sum += (a[axis] - b[axis]) * (a[axis] - b[axis]);
    }
    return std::sqrt(sum);
  }

  template <class Result>
  Result run_stage(const std::string& stage, const char* port, const std::string& options) const {
    const Script<Coordinates> first = {{points}};
    const Script<Coordinates> second = {{others}};
    Result result;
    Rig rig;
    rig.add<Give<Coordinates>>("a", &first);
    rig.add<Give<Coordinates>>("b", &second);
    rig.add<Look<Result>>("look", [&](const Result& batch) { result = batch; });
    rig.run(fmt::format(
        "  a: {{use: test.a}}\n  b: {{use: test.b}}\n  s: {{use: {}, from: {}, with: {{{}}}}}\n"
        "  l: {{use: test.look, from: s}}\n",
        stage, is_one ? "a" : fmt::format("{{points: a, {}: b}}", port), options));
    return result;
  }
  NearestPoints nearest(const std::string& options) const {
    return run_stage<NearestPoints>("points.neighbours", "queries", options);
  }
  std::vector<std::uint64_t> pairs(const std::string& options) const {
    const auto counts = run_stage<PairCounts>("points.pair_distances", "others", options);
    std::vector<std::uint64_t> bins(counts.pairs().begin(), counts.pairs().end());
    while (!bins.empty() && bins.back() == 0) bins.pop_back();
    return bins;
  }

  Kind kind = Kind::uniform;
  bool is_one = true;
  Coordinates points;
  Coordinates others;
};

using Found = std::vector<std::pair<double, std::int64_t>>;

Found found_in(const NearestPoints& table) {
  Found found;
  for (std::size_t i = 0; i < table.indices().size(); ++i) {
    found.emplace_back(table.distances()[i], table.indices()[i]);
  }
  return found;
}

Found brute_neighbours(const Clouds& clouds, std::size_t k, double radius) {
  Found all;
  for (std::size_t query = 0; query < clouds.others.count; ++query) {
    Found own(k, {HUGE_VAL, -1});
    for (std::size_t row = 0; row < clouds.points.count; ++row) {
      const double distance = clouds.distance(query, row);
      if (distance <= radius && !(clouds.is_one && row == query)) own.emplace_back(distance, row);
    }
    std::partial_sort(own.data(), own.data() + k, own.data() + own.size());
    all.insert(all.end(), own.data(), own.data() + k);
  }
  return all;
}

std::vector<std::uint64_t> brute_pairs(const Clouds& clouds, double width, double limit) {
  std::vector<std::uint64_t> bins;
  for (std::size_t other = 0; other < clouds.others.count; ++other) {
    for (std::size_t row = clouds.is_one ? other + 1 : 0; row < clouds.points.count; ++row) {
      const double distance = clouds.distance(other, row);
      if (!(distance <= limit)) continue;
      const auto bin = static_cast<std::size_t>(distance / width);
      if (bin >= bins.size()) bins.resize(bin + 1);
      ++bins[bin];
    }
  }
  return bins;
}

/// Calls a function with a stage's context, on the CPU.
struct Call : Stage {
  explicit Call(std::function<void(Context&)> its_body) : body(std::move(its_body)) {}
  void process(Context& context) const override { body(context); }

  Input<Numbers> in{this, "in"};
  std::function<void(Context&)> body;
};

void call_in_stage(const std::function<void(Context&)>& body) {
  const Script<Numbers> script = {{count_to(1)}};
  Rig rig;
  rig.add<Give<Numbers>>("give", &script);
  rig.add<Call>("call", body);
  rig.run("  g: {use: test.give}\n  c: {use: test.call, from: g}\n");
}

}  // namespace

TEST_SUITE_BEGIN("points");

TEST_CASE("exact search equals a brute force, as does shifted sorting with a window over all") {
  CHECK(rc::check([](std::uint32_t seed) {
    std::mt19937 random(seed);
    const Clouds clouds(random);
    const int k = std::array{1, 3, 8, 8, 9, 128}[random() % 6];
    const double radius = std::array{0.0, 0.2, 1e99, 1e99, 1e99}[random() % 5];
    const std::string options =
        fmt::format("k: {}{}", k, radius < 1 ? fmt::format(", radius: {}", radius) : "");
    const Found expected = brute_neighbours(clouds, k, radius);
    RC_ASSERT(found_in(clouds.nearest(options)) == expected);
    RC_ASSERT(found_in(clouds.nearest(options + ", method: shifted, shifts: 2, window: 700")) ==
              expected);
  }));
}

TEST_CASE("queries far from a tilted or curved surface equal a brute force, at any scale") {
  std::mt19937 random(7);
  std::uniform_real_distribution<> any(-1, 1);
  for (int trial = 0; trial < 24; ++trial) {
    const bool is_sphere = trial % 2 == 0;
    const double noise = std::array{0.0, 1e-9, 1e-3}[trial % 3];
    const double scale = std::array{1.0, 1e-160, 1e30, 1e120}[trial / 6];
    const double shift = scale == 1 ? 5'400'000 : 0;
    Clouds clouds(make_batch<Coordinates>(2000 + random() % 1000, 3));
    const auto points = clouds.points.values();
    for (std::size_t i = 0; i < points.size(); i += 3) {
      Vector point = {any(random), any(random), any(random)};
      if (is_sphere) point = normalised(point);
      if (!is_sphere) point[2] = 2 + 0.5 * point[0] - 0.25 * point[1];
      for (int axis = 0; axis < 3; ++axis) {
        points[i + axis] = shift + scale * (point[axis] + noise * any(random));
      }
    }
    clouds.is_one = false;
    clouds.others = make_batch<Coordinates>(40, 3);
    for (double& value : clouds.others.values()) value = shift + scale * any(random);
    // Every point of a sphere is about equally far from its centre.
    std::ranges::fill(clouds.others.values().first(3), shift);
    const int k = std::array{1, 1, 3, 8}[random() % 4];
    CAPTURE(trial);
    CHECK(found_in(clouds.nearest(fmt::format("k: {}", k))) == brute_neighbours(clouds, k, 1e300));
  }
}

TEST_CASE("a search that is out of range is refused, and an empty cloud is not") {
  const auto flat = make_batch<Coordinates>(4, 2);
  const auto solid = make_batch<Coordinates>(4, 3);
  const auto ignore = [](const points::KnnResults& /*results*/) {};
  const auto exact = [&](const points::KnnRequest& request) {
    call_in_stage([&](Context& context) { knn_search(context, request, ignore); });
  };
  const auto shifted = [&](int k, points::ShiftedSortOptions options) {
    call_in_stage([&](Context& context) {
      approximate_knn_search(context, {.data = solid, .k = k}, options, ignore);
    });
  };
  using doctest::Contains;
  CHECK_THROWS_WITH(exact({.data = solid, .k = 0}), Contains("k is 0"));
  CHECK_THROWS_WITH(exact({.data = solid, .k = 129}), Contains("1 to 128 neighbours"));
  CHECK_THROWS_WITH(exact({.data = Coordinates()}), Contains("1 to 8 dimensions"));
  CHECK_THROWS_WITH(exact({.data = solid, .queries = flat}), Contains("and the queries 2"));
  CHECK_THROWS_WITH(exact({.data = solid, .squared_radius = HUGE_VAL}), Contains("finite"));
  CHECK_THROWS_WITH(shifted(-1, {}), Contains("k is -1"));
  CHECK_THROWS_WITH(shifted(1, {.window = 0}), Contains("at least 1"));
  CHECK_THROWS_AS(points::squared_radius_for(-1), Error);
  CHECK_NOTHROW(exact({.data = PointCloud()}));
}

TEST_CASE("an attribute takes the nearest value that its type holds") {
  const auto layout = std::make_shared<PointLayout>();
  layout->add("scaled", Scalar::int16).slot.scale = 0.5;
  layout->add("long", Scalar::int64);
  Slot& bits = layout->add("bits", Scalar::uint8).slot;
  bits.shift = 2;
  bits.bits = 3;
  auto cloud = make_batch<PointCloud>(1, layout);
  cloud.records().back() = std::byte{0xff};
  const auto stored = [&](const char* name, double value) {
    points::AttributeWriter(cloud, name).set(0, value);
    return points::AttributeReader(cloud, name).get(0);
  };
  CHECK(stored("scaled", -1.4) == -1.5);
  CHECK(stored("scaled", -1e9) == -16384);
  CHECK(stored("scaled", NAN) == 0);
  CHECK(stored("long", 1e30) == 0x1p63);
  CHECK(stored("bits", 9) == 7);
  CHECK(stored("bits", -1) == 0);
  CHECK(cloud.records().back() == std::byte{0xe3});
  CHECK_THROWS_WITH(stored("age", 0), doctest::Contains("no attribute age"));
}

TEST_CASE("shifted sorting finds nearly all neighbours, also beside a far stray") {
  std::mt19937 random(1);
  Coordinates cloud = cloud_of(Kind::uniform, 1U << 15U, 3, random);
  const auto recall = [&](int orders) {
    const NearestPoints exact = Clouds(cloud).nearest("k: 8");
    const auto near = Clouds(cloud).nearest(fmt::format("method: shifted, orders: {}", orders));
    double hits = 0;
    for (std::size_t i = 0; i < near.indices().size(); ++i) {
      hits += near.distances()[i] <= exact.distances()[i / 8 * 8 + 7] ? 1 : 0;
    }
    return hits / static_cast<double>(near.indices().size());
  };
  CHECK(recall(1) >= 0.97);
  CHECK(recall(6) >= 0.997);
  cloud.values()[0] = 1e7;
  CHECK(recall(1) >= 0.95);
}

TEST_CASE("one point many times has the lowest rows as its neighbours, and all pairs in one bin") {
  const auto nearest = Clouds(make_batch<Coordinates>(300'000, 3)).nearest("k: 2");
  const Found expected = {{0, 1}, {0, 2}, {0, 0}, {0, 2}, {0, 0}, {0, 1}};
  CHECK(std::equal(expected.begin(), expected.end(), found_in(nearest).begin()));
  CHECK(std::ranges::count(nearest.indices(), 0) == 299'999);
  CHECK(std::ranges::count(nearest.indices(), 1) == 299'999);
  CHECK(Clouds(make_batch<Coordinates>(300'000, 3)).pairs("") ==
        std::vector<std::uint64_t>{44'999'850'000});
}

TEST_CASE("pair counts equal a brute force, with distances on the bins' edges too") {
  CHECK(rc::check([](std::uint32_t seed) {
    std::mt19937 random(seed);
    const Clouds clouds(random);
    const double width = std::array{0.1, 0.1, 0.0125, 1e-3, 1.1e-5, 7.0}[random() % 6];
    const bool has_limit =
        clouds.kind == Kind::strays || clouds.kind == Kind::huge || random() % 2 == 0;
    const double limit = has_limit ? std::array{0.3, 0.5, 0.777, 9.0}[random() % 4] : 1e99;
    RC_ASSERT(clouds.pairs(fmt::format("bin_width: {}{}", width,
                                       has_limit ? fmt::format(", max_distance: {}", limit)
                                                 : "")) == brute_pairs(clouds, width, limit));
  }));
}

TEST_CASE("pairs of two clumps are counted exactly in thousands of bins, however far apart") {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> within(-1, 1);
  for (const double apart : {5.0, 7.0, 10.0, 1000.0}) {
    auto clumps = make_batch<Coordinates>(1024, 3);
    for (std::size_t i = 0; i < clumps.values().size(); ++i) {
      clumps.values()[i] = within(random) + (i < clumps.values().size() / 2 ? 0 : apart);
    }
    const Clouds clouds(clumps);
    for (const double width : {apart / 4000, apart / 15'000, apart / 50'000}) {
      CHECK(
          (clouds.pairs(fmt::format("bin_width: {}", width)) == brute_pairs(clouds, width, 1e99)));
    }
  }
}

TEST_CASE("a lattice's pairs, which are more than 2^32, follow from its offsets") {
  constexpr int side = 46;
  auto lattice = make_batch<Coordinates>(side * side * side, 3);
  std::vector<std::uint64_t> expected(78);
  for (int i = 0; i < side * side * side; ++i) {
    std::uint64_t ways = 1;
    double squared = 0;
    for (int axis = 0, rest = i; axis < 3; ++axis, rest /= side) {
      const int step = rest % side;
      lattice.values()[3 * i + axis] = 512'000 + step;
      ways *= step == 0 ? side : 2 * (side - step);
      squared += step * step;
    }
    if (i > 0) expected.at(static_cast<std::size_t>(std::sqrt(squared))) += ways / 2;
  }
  CHECK(std::reduce(expected.begin(), expected.end()) == lattice.count * (lattice.count - 1) / 2);
  CHECK(Clouds(lattice).pairs("bin_width: 1") == expected);
  CHECK(Clouds(lattice).pairs("bin_width: 100") ==
        std::vector<std::uint64_t>{lattice.count * (lattice.count - 1) / 2});
  expected.resize(7);
  CHECK(Clouds(lattice).pairs("bin_width: 1, max_distance: 6.99") == expected);
}
