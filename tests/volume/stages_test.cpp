// Compares the arithmetic, filter and summary stages with plain references, for random shapes,
// pitches and slab sizes.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <headrace/volume/summaries.hpp>
#include <numeric>

#include "support/volumes.hpp"

using namespace headrace;
using namespace headrace::test;

namespace {

using Voxels = std::vector<double>;

Voxels without_padding(const Slab& slab) {
  Voxels values;
  for (std::size_t i = 0; i < slab.voxels().size(); ++i) {
    if (i % slab.pitch < slab.layout->width()) values.push_back(slab.voxels()[i]);
  }
  return values;
}

/// Two volumes of one shape, each with its own pitch.
struct Sample {
  explicit Sample(std::mt19937& random) {
    const auto side = [&] { return std::array<std::size_t, 6>{1, 2, 5, 8, 17, 35}[random() % 6]; };
    shape = {side(), side(), side(), random() % 4 == 0 ? 2U : 1U};
    if (random() % 8 == 0) shape = {random() % 2 == 0 ? 305U : 700U, 3, 2, 1};
    const auto pitch = [&] {
      return random() % 2 == 0 ? shape[0] : divide_up<std::size_t>(shape[0], 32) * 32;
    };
    a = noise_volume(shape, pitch(), random());
    b = noise_volume(shape, pitch(), random());
    slab = std::array{1, 3, 16, 99}[random() % 4];
  }

  template <class Result>
  void run(const std::string& stage, const std::function<void(const Result&)>& look) const {
    const auto first = cut_up(a, shape[2], slab);
    const auto second = cut_up(b, shape[2], slab);
    Rig rig;
    rig.add<Give<Slab>>("a", &first);
    rig.add<Give<Slab>>("b", &second);
    rig.add<Look<Result>>("look", look);
    rig.run(
        fmt::format("  a: {{use: test.a}}\n  b: {{use: test.b}}\n  s: {{use: volume.{}}}\n  l: "
                    "{{use: test.look, from: s}}\n",
                    stage));
  }

  Voxels output_of(const std::string& stage) const {
    Voxels all;
    run<Slab>(stage, [&](const Slab& part) {
      std::ranges::copy(without_padding(part), std::back_inserter(all));
    });
    return all;
  }

  /// Returns the index of the voxel that lies `by` steps further along an axis, mirrored at the
  /// edges.
  std::size_t neighbour(std::size_t voxel, int axis, int by) const {
    const std::size_t step =
        std::reduce(shape.begin(), shape.begin() + axis, 1UL, std::multiplies());
    const auto size = static_cast<int>(shape.at(axis));
    const auto from = static_cast<int>(voxel / step % size);
    int to = from + by;
    while (to < 0 || to >= size) to = to < 0 ? -1 - to : 2 * size - 1 - to;
    return voxel - from * step + to * step;
  }

  Voxels smoothed(double sigma) const {
    const auto radius = static_cast<int>(std::lround(4 * sigma));
    Voxels values = without_padding(a);
    for (int axis = 0; axis < 3; ++axis) {
      const Voxels from = values;
      for (std::size_t i = 0; i < from.size(); ++i) {
        double sum = 0;
        double weights = 0;
        for (int by = -radius; by <= radius; ++by) {
          const double weight = std::exp(-by * by / (2 * sigma * sigma));
          sum += weight * from[neighbour(i, axis, by)];
          weights += weight;
        }
        values[i] = sum / weights;
      }
    }
    return values;
  }

  std::array<std::size_t, 4> shape{};
  Slab a;
  Slab b;
  std::size_t slab;
};

bool are_close(const Voxels& a, const Voxels& b, double tolerance) {
  return std::ranges::equal(a, b, [&](double x, double y) { return std::abs(x - y) <= tolerance; });
}

}  // namespace

TEST_SUITE_BEGIN("volume");

TEST_CASE("arithmetic is that of floats, exactly") {
  using Operation = float (*)(float, float);
  const std::vector<std::pair<std::string, Operation>> cases = {
      {"multiply, from: {slices: a, other: b}", [](float a, float b) { return a * b; }},
      {"add, from: {slices: a, other: b}", [](float a, float b) { return a + b; }},
      {"subtract, from: {slices: a, other: b}", [](float a, float b) { return a - b; }},
      {"minimum, from: {slices: a, other: b}", [](float a, float b) { return min(a, b); }},
      {"maximum, from: a, with: {value: 7}", [](float a, float) { return max(a, 7.0F); }},
      {"threshold, from: a, with: {value: 9}", [](float a, float) { return a >= 9 ? 1.0F : 0; }},
      {"scale, from: a, with: {factor: 2, offset: 1}", [](float a, float) { return 2 * a + 1; }},
      {"clamp, from: a, with: {most: 5}", [](float a, float) { return min(a, 5.0F); }}};
  CHECK(rc::check([&](std::uint32_t seed) {
    std::mt19937 random(seed);
    const Sample sample(random);
    const auto& [stage, operation] = cases[random() % cases.size()];
    Voxels expected = without_padding(sample.a);
    std::ranges::transform(expected, without_padding(sample.b), expected.begin(), operation);
    RC_ASSERT(sample.output_of(stage) == expected);
  }));
}

TEST_CASE("the Gaussian and the unsharp mask are right to a millionth of the range") {
  CHECK(rc::check([](std::uint32_t seed) {
    std::mt19937 random(seed);
    const Sample sample(random);
    const bool is_small = sample.a.voxels().size() < 5000;
    const double sigma = is_small ? std::array{0.1, 0.25 * (1 + seed % 13), 0.25 * (1 + seed % 13),
                                               4.2, 50.0}[random() % 5]
                                  : 1;
    Voxels expected = sample.smoothed(sigma);
    const std::string options = fmt::format("from: a, with: {{sigma: {}", sigma);
    RC_ASSERT(are_close(sample.output_of("gaussian, " + options + "}"), expected, 4e-3));
    std::ranges::transform(without_padding(sample.a), expected, expected.begin(),
                           [](double v, double smooth) { return v + 0.5 * (v - smooth); });
    RC_ASSERT(
        are_close(sample.output_of("sharpen, " + options + ", amount: 0.5}"), expected, 4e-3));
  }));
}

TEST_CASE("the median is the 14th of 27, with NaN as the greatest") {
  CHECK(rc::check([](std::uint32_t seed) {
    std::mt19937 random(seed);
    Sample sample(random);
    for (float& voxel : sample.a.voxels()) voxel = voxel > 1500 && seed % 2 == 0 ? NAN : voxel;
    const auto with_nan_greatest = [](Voxels values) {
      std::ranges::replace_if(
          values, [](double value) { return std::isnan(value); }, 1e9);
      return values;
    };
    const Voxels from = with_nan_greatest(without_padding(sample.a));
    const Voxels found = sample.output_of("median, from: a");
    RC_ASSERT(std::ranges::count(found, HUGE_VAL) == 0);
    Voxels expected;
    for (std::size_t i = 0; i < from.size(); ++i) {
      double around[27];
      for (int n = 0; n < 27; ++n) {
        around[n] = from[sample.neighbour(
            sample.neighbour(sample.neighbour(i, 0, n % 3 - 1), 1, n / 3 % 3 - 1), 2, n / 9 - 1)];
      }
      std::nth_element(around, around + 13, around + 27);
      expected.push_back(around[13]);
    }
    RC_ASSERT(with_nan_greatest(found) == expected);
  }));
}

TEST_CASE("statistics count every finite voxel, also as the range grows from slab to slab") {
  CHECK(rc::check([](std::uint32_t seed) {
    std::mt19937 random(seed);
    Sample sample(random);
    for (std::size_t i = 0; i < sample.a.voxels().size(); ++i) {
      const std::size_t slice = i / sample.a.slice_size();
      sample.a.voxels()[i] *= i % 11 == 7 ? NAN : static_cast<float>(slice);
    }
    Voxels values = without_padding(sample.a);
    std::erase_if(values, [](double value) { return std::isnan(value); });
    volume::Statistics found;
    sample.run<volume::Statistics>(
        seed % 2 == 0 ? "statistics, from: a" : "statistics, from: a, with: {bin_width: 70}",
        [&](const auto& result) { found = result; });
    std::vector<std::uint64_t> bins(found.count);
    const double mean =
        std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
    double squared_deviations = 0;
    for (const double value : values) {
      ++bins.at(static_cast<std::size_t>(std::floor(value / found.bin_width) - found.first_bin));
      squared_deviations += (value - mean) * (value - mean);
    }
    RC_ASSERT(std::ranges::equal(found.bins(), bins));
    RC_ASSERT(bins.front() > 0U && bins.back() > 0U);
    RC_ASSERT(found.moments.minimum == std::ranges::min(values));
    RC_ASSERT(std::abs(found.moments.sum / found.moments.count - mean) < 1e-6);
    RC_ASSERT(std::abs(found.moments.squared_deviations - squared_deviations) <=
              1e-9 * squared_deviations);
  }));
}

TEST_CASE("planes are the middle slices, or the greatest voxels, of the first volume") {
  CHECK(rc::check([](std::uint32_t seed, bool is_projection) {
    std::mt19937 random(seed);
    const Sample sample(random);
    const auto& shape = sample.shape;
    const Voxels values = without_padding(sample.a);
    volume::Planes found;
    sample.run<volume::Planes>(is_projection ? "projections, from: a" : "slices, from: a",
                               [&](const auto& result) { found = result; });
    for (int axis = 0; axis < 3; ++axis) {
      const int fast = axis == 0 ? 1 : 0;
      Voxels expected(found.plane(axis).size(), -HUGE_VAL);
      for (std::size_t i = 0; i < values.size() / shape[3]; ++i) {
        const std::array at = {i % shape[0], i / shape[0] % shape[1], i / shape[0] / shape[1]};
        double& maximum = expected[at[fast] + shape[fast] * at[3 - axis - fast]];
        if (is_projection || at[axis] == shape[axis] / 2) maximum = max(maximum, values[i]);
      }
      RC_ASSERT(std::ranges::equal(found.plane(axis), expected));
    }
  }));
}
