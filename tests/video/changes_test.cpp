// Checks the stages of the `shots` pipeline that run on both devices against plain references.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <rapidcheck.h>

#include <cmath>
#include <random>

#include "support/stages.hpp"

using namespace headrace;
using namespace headrace::test;

namespace {

template <class Pixel>
GrayFrames make_frames(std::size_t count, int width, int height, Pixel pixel) {
  auto frames = make_batch<GrayFrames>(count, width, height);
  for (std::size_t i = 0; i < frames.pixels().size(); ++i) {
    const auto at = static_cast<int>(i);
    frames.pixels()[i] =
        static_cast<std::uint8_t>(pixel(at / (width * height), at % width, at / width % height));
  }
  return frames;
}

/// Returns a pixel of an endless random texture, whose squares are three pixels wide and have
/// levels from 60 to 160.
int texture(int seed, int x, int y) {
  return 60 +
         static_cast<int>(std::mt19937(seed + 1009 * ((x + 300) / 3) + 9176 * (y / 3))() % 101);
}

struct Analysis {
  std::vector<std::uint8_t> small;
  std::vector<Sketch> sketches;
  std::vector<std::uint8_t> apart;
  std::vector<std::uint8_t> off_blend;
  std::vector<std::uint8_t> off_ends;
  std::vector<std::uint8_t> inner_apart;
  std::vector<std::uint8_t> in_place;
  std::vector<std::uint8_t> blended;
  std::vector<std::uint16_t> sharpness;
  std::vector<std::uint16_t> deviations;
  std::vector<std::uint8_t> new_blocks;
};

constexpr std::size_t cell(std::size_t frame, int lag) {
  return frame * FrameChanges::lag_count + lag;
}

Analysis analyse(const GrayFrames& frames, const std::string& crop = "") {
  Analysis found;
  const auto append = [](auto& to, auto from) { to.insert(to.end(), from.begin(), from.end()); };
  const auto script = cut_up(frames, 7, 3);
  Rig rig;
  rig.add<Give<GrayFrames>>("give", &script, 2);
  rig.add<Look<SmallFrames>>(
      "small", [&](const SmallFrames& small) { append(found.small, small.pixels()); });
  rig.add<Look<Sketches>>("sketches",
                          [&](const Sketches& rows) { append(found.sketches, rows.rows()); });
  rig.add<Look<FrameChanges>>("changes", [&](const FrameChanges& changes) {
    append(found.apart, changes.apart());
    append(found.off_blend, changes.off_blend());
    append(found.off_ends, changes.off_ends());
    append(found.inner_apart, changes.inner_apart());
    append(found.in_place, changes.in_place());
    append(found.blended, changes.blended());
    append(found.sharpness, changes.sharpness());
    append(found.deviations, changes.deviations());
    append(found.new_blocks, changes.new_blocks());
  });
  rig.run(
      fmt::format(
          "  g: {{use: test.give}}\n  a: {{use: video.shrink, from: g, with: {{crop: '{}'}}}}\n",
          crop) +
      "  b: {use: video.sketch, from: a}\n  c: {use: video.changes, from: b}\n"
      "  x: {use: test.small, from: a}\n  y: {use: test.sketches, from: b}\n  z: {use: "
      "test.changes, from: c}\n");
  return found;
}

struct Match {
  int apart = 0;
  int inner_apart = 0;
  int new_blocks = 0;
};

/// Computes the columns of `FrameChanges` that come from the motion search, by brute force.
Match reference_match(const Sketch& earlier, const Sketch& later) {
  const Sketch& sought = later.energy > earlier.energy ? later : earlier;
  const Sketch& searched = &sought == &later ? earlier : later;
  const auto at = [](const Sketch& sketch, int x, int y) -> int {
    return x < 0 || x >= 64 || y < 0 || y >= 36 ? 128 : sketch.detail.at(y * 64 + x);
  };
  int residual = 0;
  int inner_residual = 0;
  int inner_energy = 0;
  int new_blocks = 0;
  for (int block = 0; block < 48; ++block) {
    const auto distance = [&](int dx, int dy) {
      int sum = 0;
      for (int i = 0; i < 48; ++i) {
        const int x = block % 8 * 8 + i % 8;
        const int y = block / 8 * 6 + i / 8;
        sum += std::abs(at(sought, x, y) - at(searched, x + dx, y + dy));
      }
      return sum;
    };
    int least = distance(100, 100);
    for (int shift = 0; shift < 13 * 9; ++shift) {
      least = min(least, distance(shift % 13 - 6, shift / 13 - 4));
    }
    residual += least;
    new_blocks += 2 * least > distance(100, 100) + 96 ? 1 : 0;
    if (block % 8 >= 2 && block % 8 < 6 && block / 8 >= 1 && block / 8 < 5) {
      inner_residual += least;
      inner_energy += distance(100, 100) + 96;
    }
  }
  return {static_cast<int>(std::lround(255.0 * residual / (sought.energy + 2 * 64 * 36))),
          static_cast<int>(std::lround(255.0 * inner_residual / inner_energy)), new_blocks};
}

}  // namespace

TEST_SUITE_BEGIN("video");

TEST_CASE("a small frame holds the mean of each cell, for any size and crop") {
  CHECK(rc::check([] {
    const int width = *rc::gen::element(1, 63, 64, 200, 2200);
    const int height = *rc::gen::inRange(1, 80);
    const int left = *rc::gen::inRange(0, divide_up(width, 20));
    const int top = *rc::gen::inRange(0, height);
    const int across = width - left - *rc::gen::inRange(0, divide_up(width, 20));
    const int down = *rc::gen::inRange(1, height - top + 1);
    std::minstd_rand random(*rc::gen::arbitrary<unsigned>());
    const GrayFrames frames =
        make_frames(1, width, height, [&](int, int, int) { return random() % 256; });
    const Analysis found = analyse(frames, fmt::format("{},{},{},{}", left, top, across, down));
    for (int i = 0; i < 64 * 36; ++i) {
      const int x0 = i % 64 * across / 64;
      const int y0 = i / 64 * down / 36;
      const int columns = max((i % 64 + 1) * across / 64 - x0, 1);
      const int pixels = columns * max((i / 64 + 1) * down / 36 - y0, 1);
      int sum = 0;
      for (int k = 0; k < pixels; ++k) {
        sum += frames.pixels()[(top + y0 + k / columns) * width + left + x0 + k % columns];
      }
      RC_ASSERT(found.small[i] == (sum + pixels / 2) / pixels);
    }
  }));
}

TEST_CASE("the tallest picture does not overflow its sums, and a crop must fit") {
  const GrayFrames white = make_frames(1, 2, 16'384, [](int, int, int) { return 255; });
  CHECK(analyse(white).small == std::vector<std::uint8_t>(Sketch::size, 255));
  CHECK_THROWS_WITH(analyse(white, "1,0,2,5"),
                    doctest::Contains("reaches past a picture of 2 x 16384"));
}

TEST_CASE("the unexplained detail is that of a plain search") {
  const Analysis found = analyse(make_frames(9, 64, 36, [](int frame, int x, int y) {
    return texture(frame / 5, x + frame * frame / 3, y + frame) + (x * y + frame) % 7;
  }));
  for (int lag = 0; lag < 7; ++lag) {
    const int length = FrameChanges::lag(lag);
    const Match match =
        length > 8 ? Match() : reference_match(found.sketches[8 - length], found.sketches[8]);
    CHECK(found.apart[cell(8, lag)] == match.apart);
    CHECK(found.inner_apart[cell(8, lag)] == match.inner_apart);
  }
  for (int frame = 1; frame < 9; ++frame) {
    CHECK(found.new_blocks[frame] ==
          reference_match(found.sketches[frame - 1], found.sketches[frame]).new_blocks);
  }
  CHECK(found.new_blocks[5] > 24);
}

TEST_CASE("the change in place is that of a plain sum") {
  const Analysis found = analyse(
      make_frames(2, 64, 36, [](int frame, int x, int y) { return texture(0, x + 2 * frame, y); }));
  const Sketch& earlier = found.sketches[0];
  const Sketch& later = found.sketches[1];
  int distance = 0;
  for (int i = 0; i < 64 * 36; ++i) distance += std::abs(later.detail.at(i) - earlier.detail.at(i));
  CHECK(found.in_place[cell(1, 0)] ==
        std::lround(255.0 * distance / (earlier.energy + later.energy + 2 * 64 * 36)));
}

TEST_CASE("sharpness and deviation are those of the inner picture") {
  // The stripes are 20 levels apart, and the rest of the frame is much rougher.
  const Analysis found = analyse(make_frames(1, 64, 36, [](int, int x, int y) {
    return x >= 16 && x <= 48 && y >= 6 && y <= 30 ? 100 + x % 2 * 20 : (x + y) % 2 * 255;
  }));
  CHECK(found.sharpness[0] == 64 * (20 + 0) / 2);
  CHECK(found.deviations[0] == 64 * 10);
}

TEST_CASE("light, motion and scratches change little, and bars do not hide a new picture") {
  const auto apart = [](auto second, int bars = 0) {
    return analyse(make_frames(2, 64, 36,
                               [&](int frame, int x, int y) {
                                 const bool is_bar = min(y, 35 - y) < bars || min(x, 63 - x) < bars;
                                 return is_bar ? 16
                                               : (frame == 0 ? texture(0, x, y) : second(x, y));
                               }))
        .apart[cell(1, 0)];
  };
  CHECK(apart([](int x, int y) { return texture(0, x, y) * 3 / 2 + 10; }) < 20);
  CHECK(apart([](int x, int y) { return texture(0, x, y) + x; }) < 20);
  CHECK(apart([](int x, int y) { return texture(0, x, y) + (x == 20 ? 90 : 0); }) < 20);
  CHECK(apart([](int x, int y) { return texture(0, x + 4, y + 2); }) < 90);
  for (const int bars : {0, 8}) {
    CHECK(apart([](int x, int y) { return texture(1, x, y); }, bars) > 150);
  }
}

TEST_CASE("a dissolve's middle is near the blend of its ends, and a wipe's near the ends") {
  const auto mixed = [](int frame, int x, int y) {
    return (texture(0, x, y) * (4 - frame) + texture(1, x, y) * frame) / 4;
  };
  const Analysis dissolve = analyse(make_frames(5, 64, 36, mixed));
  const Analysis wipe = analyse(make_frames(
      5, 64, 36, [](int frame, int x, int y) { return texture(x < 16 * frame ? 1 : 0, x, y); }));
  CHECK(dissolve.off_blend[cell(4, 3)] < 5);
  CHECK(dissolve.off_ends[cell(4, 3)] > 115);
  CHECK(wipe.off_blend[cell(4, 3)] > 120);
  CHECK(wipe.off_ends[cell(4, 3)] == 0);
  CHECK(dissolve.blended[cell(4, 3)] > 230);
  CHECK(wipe.blended[cell(4, 3)] == 0);
}
