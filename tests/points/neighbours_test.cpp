// Neighbours and pair counts against a brute force in double precision.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <rapidcheck.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "support/stages.hpp"

using namespace headrace;
using namespace headrace::test;

namespace {

enum class Kind : std::uint8_t { uniform, clustered, repeated, far, lattice, strays, gaps };
constexpr int kinds = 7;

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
  Result through(const std::string& stage, const char* port, const std::string& options) const {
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
    return through<NearestPoints>("points.neighbours", "queries", options);
  }
  std::vector<std::uint64_t> pairs(const std::string& options) const {
    const auto counts = through<PairCounts>("points.pair_distances", "others", options);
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
    const bool has_limit = clouds.kind == Kind::strays || random() % 2 == 0;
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
    const double width = apart / 4000;
    CHECK((clouds.pairs(fmt::format("bin_width: {}", width)) == brute_pairs(clouds, width, 1e99)));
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
