// What the video stages find out about frames, a row a frame.
#pragma once

#include <cstdint>
#include <headrace/table.hpp>
#include <limits>
#include <string>

namespace headrace {

inline constexpr int gray_levels = 256;
inline constexpr int blocks_across = 8;
inline constexpr int block_count = blocks_across * blocks_across;

/// Where block `index` of a side of `length` pixels starts. Blocks differ by a pixel at most.
constexpr int block_start(int index, int length) { return index * length / blocks_across; }

struct HEADRACE_API FrameHistograms : Table {
  static constexpr DataType type{"frame histograms", "256 counts a frame", Weight::bulky,
                                 &Table::type, built_in};

  FrameHistograms() : Table("frame", {{"level", Scalar::uint32, gray_levels}}) {}

  auto counts() { return view<std::uint32_t>(0); }
  auto counts() const { return view<std::uint32_t>(0); }
};

struct HEADRACE_API FrameThresholds : Table {
  static constexpr DataType type{"frame thresholds", "One gray level a frame", Weight::light,
                                 &Table::type, built_in};

  FrameThresholds() : Table("frame", {{"threshold", Scalar::uint8}}) {}

  auto levels() { return view<std::uint8_t>(0); }
  auto levels() const { return view<std::uint8_t>(0); }
};

struct HEADRACE_API ReelThreshold : Table {
  static constexpr DataType type{"reel threshold", "One number for a whole film", Weight::light,
                                 &Table::type, built_in};

  ReelThreshold() : Table("reel", {{"threshold", Scalar::float64}}) {}

  auto value() { return view<double>(0); }
  auto value() const { return view<double>(0); }
};

struct HEADRACE_API BlockHistograms : Table {
  static constexpr DataType type{"block histograms",
                                 "256 counts for each of 8 x 8 blocks of a frame and its shifts",
                                 Weight::bulky, &Table::type, built_in};
  static constexpr std::size_t view_size = std::size_t{block_count} * gray_levels;

  explicit BlockHistograms(int its_views = 1, int its_width = 0, int its_height = 0)
      : Table("frame", {{"count", Scalar::uint32, its_views * view_size}}),
        views(its_views),
        width(its_width),
        height(its_height) {}

  /// Indexed [frame][view][block row][block column][level].
  auto counts() { return view<std::uint32_t>(0); }
  auto counts() const { return view<std::uint32_t>(0); }

  bool same_shape(const Batch& other) const override {
    const auto& blocks = static_cast<const BlockHistograms&>(other);
    return views == blocks.views && width == blocks.width && height == blocks.height;
  }

  int views;
  int width;  ///< Of the frames that were counted.
  int height;
};

struct HEADRACE_API BlockDistances : Table {
  static constexpr DataType type{"block distances",
                                 "How far each block is from the previous frame's, from 0 to 255",
                                 Weight::light, &Table::type, built_in};

  BlockDistances()
      : Table("frame", {{"distance", Scalar::uint8, block_count}, {"picture", Scalar::uint64}}) {}

  auto distances() { return view<std::uint8_t>(0); }
  auto distances() const { return view<std::uint8_t>(0); }
  /// Bit b is set if block b carries picture, and not black bar, in either frame.
  auto picture() { return view<std::uint64_t>(1); }
  auto picture() const { return view<std::uint64_t>(1); }
};

struct HEADRACE_API FrameVotes : Table {
  static constexpr DataType type{"frame votes", "How many of a frame's blocks changed",
                                 Weight::light, &Table::type, built_in};

  FrameVotes()
      : Table("frame",
              {{"changed", Scalar::uint8}, {"voters", Scalar::uint8}, {"hit", Scalar::uint8}}) {}

  auto changed() { return view<std::uint8_t>(0); }
  auto changed() const { return view<std::uint8_t>(0); }
  auto voters() { return view<std::uint8_t>(1); }
  auto voters() const { return view<std::uint8_t>(1); }
  /// 1 where enough changed for a cut.
  auto hits() { return view<std::uint8_t>(2); }
  auto hits() const { return view<std::uint8_t>(2); }
};

}  // namespace headrace
