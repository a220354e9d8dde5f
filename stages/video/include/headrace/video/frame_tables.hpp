// This header declares the tables that the stages of the `shots-otsu` pipeline exchange. All but
// `ReelThreshold` have one row for each frame.
#pragma once

#include <cstdint>
#include <headrace/table.hpp>

namespace headrace {

inline constexpr int gray_levels = 256;
inline constexpr int blocks_across = 8;
inline constexpr int block_count = blocks_across * blocks_across;

/// Returns the first pixel of block `index` along a side of `length` pixels. The blocks differ in
/// length by at most one pixel.
constexpr int block_start(int index, int length) { return index * length / blocks_across; }

/// Holds the number of each frame's pixels at each gray level.
struct HEADRACE_API FrameHistograms : Table {
  static constexpr DataType type{"frame histograms", "256 counts a frame", Weight::bulky,
                                 &Table::type, built_in};

  FrameHistograms() : Table("frame", {{"level", Scalar::uint32, gray_levels}}) {}

  auto counts() { return view<std::uint32_t>(0); }
  auto counts() const { return view<std::uint32_t>(0); }
};

/// Holds each frame's Otsu threshold.
struct HEADRACE_API FrameThresholds : Table {
  static constexpr DataType type{"frame thresholds", "One gray level a frame", Weight::light,
                                 &Table::type, built_in};

  FrameThresholds() : Table("frame", {{"threshold", Scalar::uint8}}) {}

  auto levels() { return view<std::uint8_t>(0); }
  auto levels() const { return view<std::uint8_t>(0); }
};

/// Holds one row: the block distance above which a block of this film counts as changed.
struct HEADRACE_API ReelThreshold : Table {
  static constexpr DataType type{"reel threshold", "One number for a whole film", Weight::light,
                                 &Table::type, built_in};

  ReelThreshold() : Table("reel", {{"threshold", Scalar::float64}}) {}

  auto value() { return view<double>(0); }
  auto value() const { return view<double>(0); }
};

/// Holds a histogram for each block of each view of a frame. `ShiftedFrames` defines the views.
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

  /// Returns the counts, indexed by [frame][view][block row][block column][level].
  auto counts() { return view<std::uint32_t>(0); }
  auto counts() const { return view<std::uint32_t>(0); }

  bool same_shape(const Batch& other) const override {
    const auto& blocks = static_cast<const BlockHistograms&>(other);
    return views == blocks.views && width == blocks.width && height == blocks.height;
  }

  int views;
  /// `width` and `height` give the size of the frames that were counted, in pixels.
  int width;
  int height;
};

/// Holds the distance of each block's histogram from that of the same block in the previous frame.
struct HEADRACE_API BlockDistances : Table {
  static constexpr DataType type{"block distances",
                                 "How far each block is from the previous frame's, from 0 to 255",
                                 Weight::light, &Table::type, built_in};

  BlockDistances()
      : Table("frame", {{"distance", Scalar::uint8, block_count}, {"picture", Scalar::uint64}}) {}

  auto distances() { return view<std::uint8_t>(0); }
  auto distances() const { return view<std::uint8_t>(0); }
  /// Returns a mask for each frame. Bit b is set if block b shows picture, rather than a black bar,
  /// in this frame or the previous one.
  auto picture() { return view<std::uint64_t>(1); }
  auto picture() const { return view<std::uint64_t>(1); }
};

/// Holds the number of blocks that changed in each frame, and the number that were allowed to vote.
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
  /// Returns 1 for each frame in which enough blocks changed for a cut, and 0 for the others.
  auto hits() { return view<std::uint8_t>(2); }
  auto hits() const { return view<std::uint8_t>(2); }
};

}  // namespace headrace
