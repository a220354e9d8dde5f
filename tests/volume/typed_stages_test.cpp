// Compares the stages that keep the voxels' type with plain references, for random shapes, types,
// pitches and slab sizes.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <headrace/volume/conversion.hpp>
#include <limits>
#include <numeric>

#include "support/volumes.hpp"

using namespace headrace;
using namespace headrace::test;

namespace {

/// A long double holds every value of every voxel type.
using Exact = std::vector<long double>;
using Index = std::array<int, 4>;

Exact exact_values(const Slab& slab) {
  Exact values;
  visit(slab.voxel_type.scalar, [&](auto zero) {
    const auto numbers = slab.numbers<decltype(zero)>();
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      if (i % slab.pitch >= slab.layout->width()) continue;
      values.push_back(static_cast<long double>(numbers[i]) * slab.voxel_type.slope +
                       slab.voxel_type.intercept);
    }
  });
  return values;
}

Index index_of(std::size_t voxel, const VolumeLayout& layout) {
  Index index{};
  for (int axis = 0; axis < 4; ++axis) {
    index[axis] = static_cast<int>(voxel % layout.shape[axis]);
    voxel /= layout.shape[axis];
  }
  return index;
}

std::optional<std::size_t> voxel_at(const Index& index, const VolumeLayout& layout) {
  std::size_t voxel = 0;
  for (int axis = 3; axis >= 0; --axis) {
    if (index[axis] < 0 || index[axis] >= static_cast<int>(layout.shape[axis])) return {};
    voxel = voxel * layout.shape[axis] + index[axis];
  }
  return voxel;
}

class TypedSample {
 public:
  explicit TypedSample(std::uint32_t seed) : random(seed) {
    const auto side = [&] { return pick<std::size_t>({1, 2, 5, 9}); };
    layout->shape = {pick<std::size_t>({1, 7, 64, 65, 130}), side(), side(),
                     pick<std::size_t>({1, 1, 2})};
    layout->has_fourth_axis = layout->shape[3] > 1;
    layout->spacing = {0.5, 1, 2, 1};
    layout->has_spacing = true;
  }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[random() % choices.size()];
  }
  Scalar any_scalar() { return static_cast<Scalar>(random() % 10); }

  /// Returns a volume whose stored numbers `make` gives. It is called with a zero of their type.
  template <class Make>
  Slab volume_of(VoxelType type, Make make) {
    auto slab =
        make_batch<Slab>(layout->slices(), layout, layout->width() + random() % 2 * 3, type);
    visit(type.scalar, [&](auto zero) {
      for (auto& number : slab.numbers<decltype(zero)>()) {
        number = static_cast<decltype(zero)>(make(zero));
      }
    });
    return slab;
  }
  Slab small_numbers(VoxelType type) {
    return volume_of(type, [&](auto /*zero*/) { return random() % 100; });
  }
  /// Integers are often at the ends of their range.
  Slab any_numbers(Scalar scalar) {
    return volume_of({scalar}, [&]<class T>(T /*zero*/) {
      if constexpr (std::is_integral_v<T>) {
        using Limits = std::numeric_limits<T>;
        return pick<T>({Limits::min(), Limits::max(), static_cast<T>(random() >> random() % 64)});
      } else {
        return std::ldexp(std::normal_distribution<T>()(random), static_cast<int>(random() % 70));
      }
    });
  }

  /// Runs a stage on the sources `a` and `b`, and keeps what it gives.
  void run(const std::string& stage, const Slab& a, const Slab& b) {
    const std::size_t slab = pick<std::size_t>({1, 3, 99});
    const auto first = cut_up(a, layout->depth(), slab);
    const auto second = cut_up(b, layout->depth(), slab);
    Rig rig;
    rig.add<Give<Slab>>("a", &first);
    rig.add<Give<Slab>>("b", &second);
    rig.add<Look<Slab>>("look", [&](const Slab& part) {
      std::ranges::copy(exact_values(part), std::back_inserter(found));
      last = part;
    });
    rig.add<Look<Table>>("rows", [&](const Table& rows) { table = rows; });
    rig.run(fmt::format(
        "  a: {{use: test.a}}\n  b: {{use: test.b}}\n  s: {{use: volume.{}}}\n  l: {{use: "
        "test.look, from: s}}\n{}",
        stage, stage.starts_with("components") ? "  t: {use: test.rows, from: s.table}\n" : ""));
  }
  void run(const std::string& stage, const Slab& a) { run(stage, a, a); }

  std::mt19937_64 random;
  std::shared_ptr<VolumeLayout> layout = std::make_shared<VolumeLayout>();
  Exact found;
  Slab last;
  Table table;
};

/// Returns each component's voxels, largest first.
std::vector<std::vector<std::size_t>> flood_fill(Exact mask, const VolumeLayout& layout) {
  std::vector<std::vector<std::size_t>> components;
  for (std::size_t seed = 0; seed < mask.size(); ++seed) {
    if (std::exchange(mask[seed], 0) == 0) continue;
    auto& voxels = components.emplace_back(1, seed);
    for (std::size_t i = 0; i < voxels.size(); ++i) {
      for (int face = 0; face < 6; ++face) {
        Index index = index_of(voxels[i], layout);
        index[face / 2] += face % 2 * 2 - 1;
        const auto next = voxel_at(index, layout);
        if (next && std::exchange(mask[*next], 0) != 0) voxels.push_back(*next);
      }
    }
  }
  std::ranges::stable_sort(components, std::greater(), &std::vector<std::size_t>::size);
  return components;
}

Exact extremes_in_ball(const Exact& from, const VolumeLayout& layout, double radius_mm,
                       bool is_dilation) {
  Exact to = from;
  const auto reach = [&](int axis) { return static_cast<int>(radius_mm / layout.spacing[axis]); };
  for (int z = -reach(2); z <= reach(2); ++z) {
    for (int y = -reach(1); y <= reach(1); ++y) {
      for (int x = -reach(0); x <= reach(0); ++x) {
        if (x * x / 4.0 + y * y + 4 * z * z > radius_mm * radius_mm) continue;
        for (std::size_t i = 0; i < from.size(); ++i) {
          const Index own = index_of(i, layout);
          const long double other =
              from[voxel_at({own[0] + x, own[1] + y, own[2] + z, own[3]}, layout).value_or(i)];
          to[i] = is_dilation ? max(to[i], other) : min(to[i], other);
        }
      }
    }
  }
  return to;
}

long double interpolated(const Exact& from, const VolumeLayout& layout, const Vector& position,
                         int volume) {
  long double sum = 0;
  for (int corner = 0; corner < 8; ++corner) {
    Index index{0, 0, 0, volume};
    double weight = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const int step = static_cast<int>(position[axis]) + (corner >> axis & 1);
      weight *= 1 - std::abs(position[axis] - step);
      index[axis] = min(step, static_cast<int>(layout.shape[axis]) - 1);
    }
    sum += weight * from.at(voxel_at(index, layout).value_or(from.size()));
  }
  return sum;
}

}  // namespace

TEST_SUITE_BEGIN("volume");

TEST_CASE("a cast gives the nearest value of any type") {
  CHECK(rc::check([](std::uint32_t seed) {
    TypedSample sample(seed);
    const Slab from =
        sample.random() % 4 == 0
            ? sample.small_numbers({sample.any_scalar(), sample.pick({-3.0, 0.25}), -1024})
            : sample.any_numbers(sample.any_scalar());
    const Scalar to = sample.any_scalar();
    sample.run(fmt::format("cast, from: a, with: {{type: {}}}", volume::name_of(to)), from);
    Exact expected = exact_values(from);
    visit(to, [&]<class T>(T /*zero*/) {
      using Limits = std::numeric_limits<T>;
      for (long double& value : expected) {
        if (Limits::is_integer) {
          value = clamp<long double>(std::rint(value), Limits::min(), Limits::max());
        }
        value = static_cast<T>(value);
      }
    });
    RC_ASSERT(sample.last.voxel_type == VoxelType{to});
    RC_ASSERT(sample.found == expected);
  }));
}

TEST_CASE("arithmetic on integers is exact, or fails") {
  using Operation = long double (*)(long double, long double);
  const std::vector<std::pair<std::string, Operation>> cases = {
      {"multiply, from: {slices: a, other: b}", [](auto a, auto b) { return a * b; }},
      {"add, from: {slices: a, other: b}", [](auto a, auto b) { return a + b; }},
      {"subtract, from: {slices: a, other: b}", [](auto a, auto b) { return a - b; }},
      {"minimum, from: {slices: a, other: b}", [](auto a, auto b) { return min(a, b); }},
      {"add, from: a, with: {value: 16777217}", [](auto a, auto) { return a + 16777217; }},
      {"threshold, from: a, with: {value: 4294967295}",
       [](auto a, auto) { return a >= 4294967295 ? 1.0L : 0; }},
      {"scale, from: a, with: {factor: 1001, offset: -7}",
       [](auto a, auto) { return a * 1001 - 7; }},
      {"clamp, from: a, with: {most: 2147483646}",
       [](auto a, auto) { return min(a, 2147483646.0L); }}};
  CHECK(rc::check([&](std::uint32_t seed) {
    TypedSample sample(seed);
    const Slab a = sample.any_numbers(static_cast<Scalar>(sample.random() % 8));
    const Slab b = sample.any_numbers(static_cast<Scalar>(sample.random() % 8));
    const auto& [stage, operation] = cases[sample.random() % cases.size()];
    Exact expected = exact_values(a);
    std::ranges::transform(expected, exact_values(b), expected.begin(), operation);
    try {
      sample.run(stage, a, b);
    } catch (const Error& error) {
      RC_ASSERT(std::string(error.what()).find("does not fit") != std::string::npos);
      RC_ASSERT(max(size_of(a.voxel_type.scalar), size_of(b.voxel_type.scalar)) == 8U);
      return;
    }
    RC_ASSERT(sample.found == expected);
  }));
}

TEST_CASE("a mask leaves out both ends of its range") {
  CHECK(rc::check([](std::uint32_t seed) {
    TypedSample sample(seed);
    const Slab from = sample.small_numbers({sample.any_scalar(), 2, -10});
    sample.run("mask, from: a, with: {above: 20, below: 120}", from);
    Exact expected = exact_values(from);
    for (long double& value : expected) value = value > 20 && value < 120 ? 1 : 0;
    RC_ASSERT(sample.found == expected);
  }));
}

TEST_CASE("components and their table are those of a flood fill") {
  CHECK(rc::check([](std::uint32_t seed) {
    TypedSample sample(seed);
    const auto percent = sample.pick({0U, 10U, 31U, 60U, 98U, 100U});
    const Slab mask = sample.volume_of({sample.any_scalar()}, [&](auto /*zero*/) {
      return sample.random() % 100 < percent ? 1 + sample.random() % 255 : 0;
    });
    const Slab values = sample.small_numbers({sample.any_scalar(), 0.25, -20});
    const auto smallest = sample.pick<std::size_t>({1, 3});
    sample.run(
        fmt::format("components, from: {{slices: a, values: b}}, with: {{smallest: {}}}", smallest),
        mask, values);
    auto components = flood_fill(exact_values(mask), *sample.layout);
    std::erase_if(components, [&](const auto& voxels) { return voxels.size() < smallest; });
    RC_ASSERT(sample.table.count == components.size());
    const Exact numbers = exact_values(values);
    Exact expected(numbers.size());
    for (std::size_t i = 0; i < components.size(); ++i) {
      long double sum = 0;
      std::array<std::vector<std::uint32_t>, 3> indices;
      for (const std::size_t voxel : components[i]) {
        expected[voxel] = i + 1;
        sum += numbers[voxel];
        for (int axis = 0; axis < 3; ++axis) {
          indices[axis].push_back(index_of(voxel, *sample.layout)[axis]);
        }
      }
      RC_ASSERT(sample.table.view<std::uint64_t>(1)[i] == components[i].size());
      RC_ASSERT(std::abs(sample.table.view<double>(3)[i] - sum / components[i].size()) < 1e-12);
      for (int axis = 0; axis < 3; ++axis) {
        RC_ASSERT(sample.table.view<std::uint32_t>(4 + 2 * axis)[i] ==
                  std::ranges::min(indices[axis]));
        RC_ASSERT(sample.table.view<std::uint32_t>(5 + 2 * axis)[i] ==
                  std::ranges::max(indices[axis]));
      }
    }
    RC_ASSERT(sample.found == expected);
  }));
}

TEST_CASE("morphology takes the extremes within a ball") {
  const std::vector<std::pair<std::string, std::vector<bool>>> cases = {
      {"dilate", {true}}, {"erode", {false}}, {"open", {false, true}}, {"close", {true, false}}};
  CHECK(rc::check([&](std::uint32_t seed) {
    TypedSample sample(seed);
    const Slab from = sample.any_numbers(sample.any_scalar());
    const auto& [name, steps] = cases[sample.random() % cases.size()];
    const double radius = sample.pick({0.0, 1.0, 2.0, from.slice_size() < 70 ? 4.3 : 2.3});
    sample.run(fmt::format("{}, from: a, with: {{radius_mm: {}}}", name, radius), from);
    Exact expected = exact_values(from);
    for (const bool is_dilation : steps) {
      expected = extremes_in_ball(expected, *sample.layout, radius, is_dilation);
    }
    RC_ASSERT(sample.last.voxel_type == from.voxel_type);
    RC_ASSERT(sample.found == expected);
  }));
}

TEST_CASE("a crop keeps each voxel's value and place") {
  CHECK(rc::check([](std::uint32_t seed) {
    TypedSample sample(seed);
    const Slab from = sample.any_numbers(sample.any_scalar());
    std::array<int, 3> first{};
    std::array<int, 3> last{};
    for (int axis = 0; axis < 3; ++axis) {
      const auto any = [&] {
        return static_cast<int>(sample.random() % sample.layout->shape[axis]);
      };
      std::tie(first[axis], last[axis]) = std::minmax({any(), any()});
    }
    sample.run(fmt::format("crop, from: a, with: {{first: [{}], last: [{}]}}",
                           fmt::join(first, ", "), fmt::join(last, ", ")),
               from);
    const Exact all = exact_values(from);
    Exact expected;
    for (std::size_t i = 0; i < all.size(); ++i) {
      const Index index = index_of(i, *sample.layout);
      const auto is_within = [&](int axis) {
        return index[axis] >= first[axis] && index[axis] <= last[axis];
      };
      if (is_within(0) && is_within(1) && is_within(2)) expected.push_back(all[i]);
    }
    RC_ASSERT(sample.found == expected);
    RC_ASSERT(sample.last.first + sample.last.count == sample.last.layout->slices());
    RC_ASSERT(sample.last.layout->origin ==
              (Vector{-0.5 * first[0], -1.0 * first[1], 2.0 * first[2]}));
  }));
}

TEST_CASE("resampling gives the nearest voxel, or the weighted sum of eight") {
  CHECK(rc::check([](std::uint32_t seed, bool is_nearest) {
    TypedSample sample(seed);
    const Slab from = is_nearest
                          ? sample.any_numbers(sample.any_scalar())
                          : sample.small_numbers({sample.any_scalar(), sample.pick({1.0, 3.0}), 0});
    const double spacing = sample.pick({0.75, 1.0, 2.5, 40.0});
    sample.run(
        fmt::format("resample, from: a, with: {{spacing_mm: {}, slab: {}, interpolation: {}}}",
                    spacing, sample.pick({0, 1, 4}), is_nearest ? "nearest" : "linear"),
        from);
    const Exact old = exact_values(from);
    const VolumeLayout& layout = *sample.last.layout;
    RC_ASSERT(sample.found.size() == layout.width() * layout.height() * layout.slices());
    long double error = 0;
    for (std::size_t i = 0; i < sample.found.size(); ++i) {
      const Index index = index_of(i, layout);
      Vector position{};
      for (int axis = 0; axis < 3; ++axis) {
        position[axis] = index[axis] * spacing / sample.layout->spacing[axis];
        if (is_nearest) position[axis] = std::floor(position[axis] + 0.5);
      }
      error = max(
          error, std::abs(sample.found[i] - interpolated(old, *sample.layout, position, index[3])));
    }
    RC_ASSERT(error <= (is_nearest ? 0 : 1e-4));
  }));
}
