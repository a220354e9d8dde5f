// Frames boiled down for comparing, and what the comparisons give.
#pragma once

#include <array>
#include <cstdint>
#include <headrace/image/frames.hpp>
#include <headrace/table.hpp>

namespace headrace {

struct HEADRACE_API SmallFrames : GrayFrames {
  static constexpr DataType type{"small frames", "Gray frames of 64 x 36", Weight::bulky,
                                 &GrayFrames::type, built_in};

  SmallFrames() : GrayFrames(64, 36) {}
};

/// Levels in a sketch are in sixteenths of a gray level, except in `gray`.
struct alignas(16) Sketch {
  static constexpr int width = 64;
  static constexpr int height = 36;
  static constexpr int size = width * height;
  static constexpr int block_width = 8;
  static constexpr int block_height = 6;
  static constexpr int blocks = size / block_width / block_height;
  static constexpr int tones_a_quarter = 16;
  static constexpr int flat = 128;

  std::array<std::uint8_t, size> gray;
  /// The picture's edges and textures, freed of its brightness, contrast and bars, around `flat`.
  std::array<std::uint8_t, size> detail;
  /// How far each block's detail is from flat, summed.
  std::array<std::int16_t, blocks> block_energies;
  /// Each quarter's levels in rising order, less `level`.
  std::array<std::int16_t, 4 * tones_a_quarter> tones;
  std::int32_t energy;
  std::int32_t sum;       ///< Of `gray`.
  std::int32_t level;     ///< The mean.
  std::int32_t contrast;  ///< The mean strength of the edges and textures, in 256ths of a level.
};

struct HEADRACE_API Sketches : Batch {
  static constexpr DataType type{"sketches", "Each frame's detail and tones, at 64 x 36",
                                 Weight::bulky, &Batch::type, built_in};

  std::vector<std::size_t> row_bytes() const override { return {sizeof(Sketch)}; }
  auto rows() { return view<Sketch>(0); }
  auto rows() const { return view<Sketch>(0); }
};

/// Each frame against the one that is a lag before it. Shares run from 0 to 255, and all is 0 where
/// there is no such frame.
struct HEADRACE_API FrameChanges : Table {
  static constexpr DataType type{"frame changes", "How each frame differs from 13 earlier ones",
                                 Weight::light, &Table::type, built_in};
  static constexpr int lag_count = 13;
  /// 1, 2, 3, 4, 6, 8, 12 and so on, to 96.
  static constexpr int lag(int index) {
    return index == 0 ? 1 : (index % 2 == 1 ? 2 : 3) << (index - 1) / 2;
  }

  FrameChanges()
      : Table("frame", {{"level", Scalar::uint16},
                        {"contrast", Scalar::uint16},
                        {"apart", Scalar::uint8, lag_count},
                        {"tone", Scalar::uint16, lag_count},
                        {"spread", Scalar::uint16, lag_count},
                        {"off_blend", Scalar::uint8, lag_count},
                        {"off_ends", Scalar::uint8, lag_count},
                        {"progress", Scalar::uint8, lag_count}}) {}

  /// The first two are as in `Sketch`. The others are indexed [frame][lag].
  auto levels() { return view<std::uint16_t>(0); }
  auto levels() const { return view<std::uint16_t>(0); }
  auto contrasts() { return view<std::uint16_t>(1); }
  auto contrasts() const { return view<std::uint16_t>(1); }
  /// The share of the detail that no motion explains. Unrelated pictures have about 200.
  auto apart() { return view<std::uint8_t>(2); }
  auto apart() const { return view<std::uint8_t>(2); }
  /// The mean distance of the tones, and that of the pixels, in sixteenths of a level.
  auto tone() { return view<std::uint16_t>(3); }
  auto tone() const { return view<std::uint16_t>(3); }
  auto spread() { return view<std::uint16_t>(4); }
  auto spread() const { return view<std::uint16_t>(4); }
  /// For the frame halfway between the two, as shares of their distance: how far it is from their
  /// even blend, and how far its pixels are from the nearer of theirs.
  auto off_blend() { return view<std::uint8_t>(5); }
  auto off_blend() const { return view<std::uint8_t>(5); }
  auto off_ends() { return view<std::uint8_t>(6); }
  auto off_ends() const { return view<std::uint8_t>(6); }
  /// The share of the way from the earlier to the later that this frame has gone.
  auto progress() { return view<std::uint8_t>(7); }
  auto progress() const { return view<std::uint8_t>(7); }
};

struct HEADRACE_API FrameTints : Table {
  static constexpr DataType type{"frame tints", "Each frame's mean colour differences",
                                 Weight::light, &Table::type, built_in};

  FrameTints() : Table("frame", {{"difference", Scalar::int8, 2}}) {}

  /// Blue's and red's, at 8 bits and around 0.
  auto differences() { return view<std::int8_t>(0); }
  auto differences() const { return view<std::int8_t>(0); }
};

struct HEADRACE_API FrameScores : Table {
  static constexpr DataType type{"frame scores", "How much each frame looks like a transition",
                                 Weight::light, &Table::type, built_in};

  FrameScores()
      : Table("frame", {{"time", Scalar::float64},
                        {"level", Scalar::float32},
                        {"contrast", Scalar::float32},
                        {"change", Scalar::float32},
                        {"cut", Scalar::float32},
                        {"gradual", Scalar::float32}}) {}

  auto times() { return view<double>(0); }
  auto times() const { return view<double>(0); }
  /// These two are in gray levels, and the rest from 0 to 1.
  auto levels() { return view<float>(1); }
  auto contrasts() { return view<float>(2); }
  auto changes() { return view<float>(3); }
  auto cuts() { return view<float>(4); }
  auto cuts() const { return view<float>(4); }
  auto graduals() { return view<float>(5); }
  auto graduals() const { return view<float>(5); }

  double threshold = 0.5;  ///< The score that a transition needs.
};

}  // namespace headrace
