// Checks `video.gray` and the histogram stages of `shots-otsu` against slow, obvious references.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <rapidcheck.h>

#include <array>
#include <cmath>
#include <cstring>
#include <numeric>
#include <opencv2/imgproc.hpp>

#include "support/pictures.hpp"
#include "support/stages.hpp"

using namespace headrace;
using namespace headrace::test;

namespace {

using Histogram = std::array<std::int64_t, 256>;

/// Runs the batches through a chain of stages, and returns the rows that the last stage gives.
template <class T>
Rows rows_after(const Script<T>& script, const std::vector<std::string>& chain) {
  Rig rig;
  Rows rows;
  rig.add<Give<T>>("give", &script, 2);
  rig.add<Take>("take", &rows);
  std::string yaml = "  s0: {use: test.give}\n";
  for (std::size_t i = 0; i < chain.size(); ++i) {
    yaml += fmt::format("  s{}: {{from: s{}, use: {}}}\n", i + 1, i, chain[i]);
  }
  rig.run(yaml + fmt::format("  take: {{use: test.take, from: s{}}}\n", chain.size()));
  return rows;
}

template <class T>
T number_at(const std::string& row, std::size_t index) {
  T value{};
  std::memcpy(&value, row.data() + index * sizeof(T), sizeof(T));
  return value;
}

int any_side(int most) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(1, most)); }

Frames any_gray_film(std::size_t count) {
  return sample_film({any_side(400), any_side(150)}, count, *rc::gen::arbitrary<unsigned>());
}

cv::Mat picture(Frames film, std::size_t frame) {
  return cv::Mat(film.format.height, film.format.width, CV_8U,
                 film.plane<std::uint8_t>(0).data() + frame * film.format.plane_bytes(0))
      .clone();
}

/// Counts a block of the shifted copy pixel by pixel, as the paper defines it.
Histogram block_histogram(const cv::Mat& frame, int percent, int view, int block) {
  const int right = std::array{0, -1, 1, -1, 1}[view] * (frame.cols / 8 * percent / 100);
  const int down = std::array{0, -1, -1, 1, 1}[view] * (frame.rows / 8 * percent / 100);
  Histogram counts{};
  for (int y = block / 8 * frame.rows / 8; y < (block / 8 + 1) * frame.rows / 8; ++y) {
    for (int x = block % 8 * frame.cols / 8; x < (block % 8 + 1) * frame.cols / 8; ++x) {
      const cv::Point from(x - right, y - down);
      ++counts[from.inside({0, 0, frame.cols, frame.rows}) ? frame.at<std::uint8_t>(from) : 0];
    }
  }
  return counts;
}

std::int64_t sum_to(const Histogram& counts, int level) {
  return std::accumulate(counts.begin(), counts.begin() + level + 1, std::int64_t{0});
}

std::int64_t distance(const Histogram& a, const Histogram& b) {
  const std::int64_t in_a = sum_to(a, 255);
  const std::int64_t in_b = sum_to(b, 255);
  std::int64_t l1 = 0;
  for (int level = 0; level < 256; ++level) l1 += std::abs(a[level] * in_b - b[level] * in_a);
  return l1 == 0 ? 0 : 255 * l1 / (2 * in_a * in_b);
}

bool is_lit(const Histogram& counts) { return 4 * sum_to(counts, 24) < sum_to(counts, 255); }

}  // namespace

TEST_SUITE_BEGIN("video");

TEST_CASE("gray is the luma, from any layout") {
  CHECK(rc::check([] {
    const PictureFormat format{
        any_side(70), any_side(30),
        *rc::gen::element(ColourModel::gray, ColourModel::ycbcr, ColourModel::rgb),
        *rc::gen::element(8, 10, 16)};
    const Frames film = sample_film(format, 5, 1);
    const Rows rows = rows_after(cut_up(film, 3, 2), {"video.gray"});
    const auto sample = [&](int plane, std::size_t i) -> double {
      return format.bits > 8 ? film.plane<std::uint16_t>(plane)[i]
                             : film.plane<std::uint8_t>(plane)[i];
    };
    const bool is_rgb = format.model == ColourModel::rgb;
    std::size_t i = 0;
    for (const unsigned char gray : std::accumulate(rows.begin(), rows.end(), std::string())) {
      const double luma = is_rgb
                              ? 0.299 * sample(0, i) + 0.587 * sample(1, i) + 0.114 * sample(2, i)
                              : sample(0, i);
      RC_ASSERT(std::abs(gray - std::floor(luma / (1 << (format.bits - 8)))) <= (is_rgb ? 1 : 0));
      ++i;
    }
    RC_ASSERT(i == 5UL * format.width * format.height);
  }));
}

TEST_CASE("a plugin's for_each reaches every pixel") {
  const Frames film = sample_film({701, 333}, 3, 1);
  const Rows rows =
      rows_after(cut_up(film, 3, 3), {"video.gray", "negative.invert, with: {white: 100}"});
  const cv::Mat expected = 100 - picture(film, 2);
  CHECK(std::equal(expected.datastart, expected.dataend,
                   reinterpret_cast<const std::uint8_t*>(rows.at(2).data())));
}

TEST_CASE("frame histograms count every pixel, and Otsu divides them as OpenCV does") {
  CHECK(rc::check([] {
    const Frames film = any_gray_film(4);
    const Rows histograms = rows_after(cut_up(film, 4, 3), {"video.gray", "video.frame_histogram"});
    const Rows thresholds =
        rows_after(cut_up(film, 4, 3), {"video.gray", "video.frame_histogram", "video.otsu"});
    for (std::size_t frame = 0; frame < film.count; ++frame) {
      const cv::Mat gray = picture(film, frame);
      for (int level = 0; level < 256; ++level) {
        RC_ASSERT(number_at<int>(histograms.at(frame), level) == cv::countNonZero(gray == level));
      }
      // Where levels are empty, several thresholds divide the pixels in the same way.
      cv::Mat light;
      cv::threshold(gray, light, 0, 255, cv::THRESH_OTSU);
      if (gray.total() > 100) {
        RC_ASSERT(cv::countNonZero(light !=
                                   (gray > number_at<std::uint8_t>(thresholds.at(frame), 0))) == 0);
      }
    }
  }));
}

TEST_CASE("Otsu copes with one level, with ties and with the largest pictures") {
  auto histograms = make_batch<FrameHistograms>(4);
  const auto count = [&](std::size_t frame, int level) -> auto& {
    return histograms.counts()[frame * 256 + level];
  };
  count(0, 77) = 10;
  count(1, 10) = count(1, 20) = count(1, 30) = 5;
  count(2, 1) = count(2, 254) = count(2, 255) = 89'000'000;
  count(3, 254) = count(3, 255) = 1;
  CHECK(rows_after(cut_up(histograms, 4, 4), {"video.otsu"}) ==
        Rows{std::string(1, 0), "\x0a", "\x01", "\xfe"});
}

TEST_CASE("block histograms are those of really shifted copies") {
  CHECK(rc::check([] {
    const Frames film = any_gray_film(2);
    const int percent = *rc::gen::element(0, 20, 50);
    const bool shifts = *rc::gen::arbitrary<bool>();
    std::vector<std::string> chain = {"video.gray", "video.block_histogram"};
    if (shifts) {
      chain.insert(chain.begin() + 1, fmt::format("video.shift, with: {{percent: {}}}", percent));
    }
    const std::string row = rows_after(cut_up(film, 2, 2), chain).at(1);
    const cv::Mat frame = picture(film, 1);
    RC_ASSERT(row.size() == (shifts ? 5UL : 1UL) * 64 * 256 * 4);
    for (int index = 0; index < (shifts ? 5 : 1) * 64; ++index) {
      Histogram found{};
      for (int level = 0; level < 256; ++level) {
        found[level] = number_at<std::uint32_t>(row, index * 256 + level);
      }
      RC_ASSERT(found == block_histogram(frame, percent, index / 64, index % 64));
    }
  }));
}

TEST_CASE("block distances are the least of five, also across a change of size") {
  CHECK(rc::check([] {
    const Frames first = any_gray_film(2);
    const Frames second = any_gray_film(2);
    const Rows rows =
        rows_after(Script<Frames>{{first}, {second}},
                   {"video.gray", "video.shift", "video.block_histogram", "video.block_compare"});
    const std::array frames = {picture(first, 0), picture(first, 0), picture(first, 1),
                               picture(second, 0), picture(second, 1)};
    for (std::size_t frame = 0; frame < 4; ++frame) {
      for (int block = 0; block < 64; ++block) {
        const Histogram previous = block_histogram(frames[frame], 20, 0, block);
        std::int64_t least = 255;
        for (int view = 0; view < 5; ++view) {
          least =
              min(least, distance(previous, block_histogram(frames[frame + 1], 20, view, block)));
        }
        RC_ASSERT(number_at<std::uint8_t>(rows.at(frame), block) == least);
        const bool lit =
            is_lit(previous) || is_lit(block_histogram(frames[frame + 1], 20, 0, block));
        RC_ASSERT((number_at<std::uint64_t>(rows[frame], 8) >> block & 1U) == (lit ? 1U : 0U));
      }
    }
  }));
}

TEST_CASE("the reel's threshold is the mean where the level jumps, or else of all") {
  const auto reel = [](std::vector<std::uint8_t> levels) {
    auto thresholds = make_batch<FrameThresholds>(levels.size());
    std::ranges::copy(levels, thresholds.levels().begin());
    return number_at<double>(rows_after(cut_up(thresholds, 2, 1), {"video.reel_threshold"}).at(0),
                             0);
  };
  CHECK(reel({200, 203, 100, 104, 101, 99}) == 102);
  CHECK(reel({50, 53, 51, 48}) == 50.5);
  CHECK(reel({}) == 0);
}
