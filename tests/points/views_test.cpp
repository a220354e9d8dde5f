// Checks what points.project draws of made-up scenes.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <random>

#include "support/clouds.hpp"

using namespace headrace;
using namespace headrace::test;

namespace {

constexpr int size = 128;
constexpr Views::Colour near_colour{0, 255, 0};
constexpr Views::Colour far_colour{255, 0, 0};

/// Coloured points, which are drawn from an eye at the origin.
struct Scene {
  void add(const Vector& point, const Views::Colour& colour) {
    values.insert(values.end(), point.begin(), point.end());
    values.insert(values.end(), colour.begin(), colour.end());
  }

  /// Adds a square that faces the eye from `x` ahead, with points about 5 cm apart.
  void add_wall(double x, double half, const Views::Colour& colour) {
    std::uniform_real_distribution across(-half, half);
    for (int i = 0; i < 1600 * half * half; ++i) {
      add({x + across(random) / half / 200, across(random), across(random)}, colour);
    }
  }

  Views draw(const std::string& options, const Vector& rotation = {}) const {
    const auto cloud = cut_up(records_of(values, {"red", "green", "blue"}), 50'000, 20'000);
    auto viewpoint = make_batch<Viewpoint>(1);
    viewpoint.has_eye = true;
    viewpoint.pose.rotation = rotation;
    const Script<Viewpoint> eyes = {{viewpoint}};
    Views views;
    Rig rig;
    rig.add<Give<PointRecords>>("cloud", &cloud);
    rig.add<Give<Viewpoint>>("eyes", &eyes);
    rig.add<Look<Views>>("look", [&](const Views& drawn) { views = drawn; });
    rig.run(fmt::format(R"(  points: {{use: test.cloud}}
  eyes: {{use: test.eyes}}
  cloud: {{use: points.load, from: points}}
  tree: {{use: points.octree, from: cloud}}
  views: {{use: points.project, from: {{viewpoints: eyes, cloud: cloud, octree: tree}}, with: {{size: {}, {}}}}}
  look: {{use: test.look, from: views}}
)",
                        size, options));
    return views;
  }

  std::vector<double> values;
  std::mt19937 random{1};
};

/// Counts the pixels of one colour in the front view, from `least` to `most` pixels from its
/// middle.
int count(const Views& views, const Views::Colour& colour, int least, int most) {
  int found = 0;
  for (int i = 0; i < size * size; ++i) {
    const int away =
        max(std::abs(2 * (i % size) + 1 - size), std::abs(2 * (i / size) + 1 - size)) / 2;
    found += away >= least && away <= most && views.colours()[i] == colour ? 1 : 0;
  }
  return found;
}

/// The near wall covers 32 pixels each way from the middle.
Scene two_walls() {
  Scene scene;
  scene.add_wall(2, 1, near_colour);
  scene.add_wall(6, 5, far_colour);
  return scene;
}

}  // namespace

TEST_SUITE_BEGIN("points");

TEST_CASE("a point falls in the stated pixel of the stated view, at its range") {
  const auto lit = [](const Vector& point, const Vector& rotation) {
    Scene scene;
    scene.add(point, near_colour);
    const Views views = scene.draw("fill: false", rotation);
    CHECK(std::ranges::count(views.colours(), near_colour) == 1);
    const std::size_t pixel =
        std::ranges::find(views.colours(), near_colour) - views.colours().begin();
    CHECK(views.ranges()[pixel] == doctest::Approx(std::hypot(point[0], point[1], point[2])));
    CHECK(std::isnan(views.ranges()[pixel + 1]));
    return std::array{pixel / size / size, pixel % size, pixel / size % size};
  };
  using Place = std::array<std::size_t, 3>;
  CHECK(lit({10, -5.1, 2.6}, {}) == Place{0, 96, 47});
  CHECK(lit({5.1, 10, 2.6}, {}) == Place{1, 96, 47});
  CHECK(lit({-10, 5.1, 2.6}, {}) == Place{2, 96, 47});
  CHECK(lit({-5.1, -10, 2.6}, {}) == Place{3, 96, 47});
  CHECK(lit({5.1, 10, 2.6}, {90, 0, 0}) == Place{0, 96, 47});
  CHECK(lit({2.6, -5.1, -10}, {0, 90, 0}) == Place{0, 96, 47});
  CHECK(lit({10, -2.6, -5.1}, {0, 0, 90}) == Place{0, 96, 47});
  CHECK(lit({2.6, 5.1, -10}, {90, 90, 90}) == lit({2.6, 5.1, -10}, {0, 90, 0}));
}

TEST_CASE("a wall hides what is behind it, and nothing beside it") {
  const Scene scene = two_walls();
  const Views plain = scene.draw("fill: false, method: plain");
  const Views surface = scene.draw("fill: false");
  CHECK(count(plain, far_colour, 0, 28) > 1500);
  CHECK(count(surface, far_colour, 0, 28) < 15);
  CHECK(count(scene.draw("fill: false, method: leaf"), far_colour, 0, 28) < 150);
  CHECK(count(surface, far_colour, 32, 64) == count(plain, far_colour, 32, 64));
  CHECK(count(surface, near_colour, 0, 64) == count(plain, near_colour, 0, 64));
}

TEST_CASE("stray points near the eye hide nothing, and a floor does not hide itself") {
  Scene scene;
  std::uniform_real_distribution across(-1.0, 1.0);
  const auto any = [&] { return across(scene.random); };
  for (int i = 0; i < 80'000; ++i) {
    scene.add({16 + 15 * any(), 3 * any(), -1.6 + any() / 200}, far_colour);
  }
  for (int i = 0; i < 20; ++i) scene.add({1 + any() / 2, any(), any()}, near_colour);
  CHECK(count(scene.draw("fill: false"), far_colour, 0, 64) >
        0.995 * count(scene.draw("fill: false, method: plain"), far_colour, 0, 64));
}

TEST_CASE("noise of a quarter spacing does not make a wall hide itself") {
  Scene scene;
  std::uniform_real_distribution across(-0.5, 0.5);
  std::normal_distribution noise(0.0, 0.005);
  for (int i = 0; i < 2500; ++i) {
    scene.add({0.6 + noise(scene.random), across(scene.random), across(scene.random)}, far_colour);
  }
  CHECK(count(scene.draw("fill: false"), far_colour, 0, 64) >
        0.97 * count(scene.draw("fill: false, method: plain"), far_colour, 0, 64));
}

TEST_CASE("filling closes a wall, and paints nothing over its edge") {
  const Views filled = two_walls().draw("fill: true");
  CHECK(count(filled, near_colour, 0, 28) > 0.97 * 58 * 58);
  CHECK(count(filled, near_colour, 33, 64) == 0);
  CHECK(count(filled, far_colour, 54, 64) == 0);
  CHECK(std::ranges::none_of(filled.ranges(),
                             [](float range) { return range > 2.6 && range < 5.9; }));
}
