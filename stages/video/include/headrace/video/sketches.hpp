// This header declares the types that the stages of the `shots` pipeline exchange: small,
// normalised frames, and the measures that come from comparing them.
#pragma once

#include <array>
#include <cstdint>
#include <headrace/image/frames.hpp>
#include <headrace/table.hpp>
#include <vector>

namespace headrace {

/// Holds gray frames that were averaged down to the size of a `Sketch`.
struct HEADRACE_API SmallFrames : GrayFrames {
  static constexpr DataType type{"small frames", "Gray frames of 64 x 36", Weight::bulky,
                                 &GrayFrames::type, built_in};

  SmallFrames() : GrayFrames(64, 36) {}
};

/// Holds the features of one frame that shot detection compares. `tones` and `level` are in
/// sixteenths of a gray level.
struct alignas(16) Sketch {
  static constexpr int width = 64;
  static constexpr int height = 36;
  static constexpr int size = width * height;
  static constexpr int block_width = 8;
  static constexpr int block_height = 6;
  static constexpr int blocks = size / block_width / block_height;
  static constexpr int tones_a_quarter = 16;
  static constexpr int flat = 128;

  /// These are the pixels of the small frame, in whole gray levels.
  std::array<std::uint8_t, size> gray;
  /// These are the picture's edges and textures, with its brightness, contrast and black bars
  /// removed. A pixel with no detail has the value `flat`.
  std::array<std::uint8_t, size> detail;
  /// A block's energy is the sum of the absolute differences between its detail and `flat`.
  std::array<std::int16_t, blocks> block_energies;
  /// The pixels of each quarter of the picture are sorted and divided into 16 equal groups. A tone
  /// is the mean of one group, minus `level`.
  std::array<std::int16_t, 4 * tones_a_quarter> tones;
  std::int32_t energy;  ///< This is the sum of `block_energies`.
  std::int32_t sum;     ///< This is the sum of `gray`.
  std::int32_t level;   ///< This is the mean of `gray`.
  /// This is the mean strength of the edges and textures, in 256ths of a gray level.
  std::int32_t contrast;
};

struct HEADRACE_API Sketches : Batch {
  static constexpr DataType type{"sketches", "Each frame's detail and tones, at 64 x 36",
                                 Weight::bulky, &Batch::type, built_in};

  std::vector<std::size_t> row_bytes() const override { return {sizeof(Sketch)}; }
  auto rows() { return view<Sketch>(0); }
  auto rows() const { return view<Sketch>(0); }
};

/// Holds comparisons of each frame with 13 earlier ones. The distance to the earlier frame is
/// called the lag. Fractions are scaled to run from 0 to 255. Where a lag reaches back before the
/// first frame, all its measures are 0.
struct HEADRACE_API FrameChanges : Table {
  static constexpr DataType type{"frame changes", "How each frame differs from 13 earlier ones",
                                 Weight::light, &Table::type, built_in};
  static constexpr int lag_count = 13;
  /// Returns the lag with this index, in frames. The lags are 1, 2, 3, 4, 6, 8, 12 and so on, to
  /// 96.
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
                        {"progress", Scalar::uint8, lag_count},
                        {"inner_apart", Scalar::uint8, lag_count},
                        {"in_place", Scalar::uint8, lag_count},
                        {"blended", Scalar::uint8, lag_count},
                        {"sharpness", Scalar::uint16},
                        {"deviation", Scalar::uint16},
                        {"new_blocks", Scalar::uint8}}) {}

  /// `levels` and `contrasts` have one value for each frame, as in `Sketch`. The columns from
  /// `apart` to `blended` are indexed by [frame][lag index].
  auto levels() { return view<std::uint16_t>(0); }
  auto levels() const { return view<std::uint16_t>(0); }
  auto contrasts() { return view<std::uint16_t>(1); }
  auto contrasts() const { return view<std::uint16_t>(1); }
  /// Returns the fraction of the detail that motion does not explain. It is about 200 for unrelated
  /// pictures.
  auto apart() { return view<std::uint8_t>(2); }
  auto apart() const { return view<std::uint8_t>(2); }
  /// Returns the mean absolute difference of the two frames' tones, in sixteenths of a level.
  auto tone() { return view<std::uint16_t>(3); }
  auto tone() const { return view<std::uint16_t>(3); }
  /// Returns the mean absolute difference of the two frames' pixels, in sixteenths of a level.
  auto spread() { return view<std::uint16_t>(4); }
  auto spread() const { return view<std::uint16_t>(4); }
  /// Returns how far the middle frame, which lies halfway between the two, is from their average.
  /// The value is a fraction of the distance between the two, and is small in a dissolve.
  auto off_blend() { return view<std::uint8_t>(5); }
  auto off_blend() const { return view<std::uint8_t>(5); }
  /// Returns how far the middle frame's pixels are from the nearer of the two frames' pixels. The
  /// value is a fraction of the distance between the two, and is small in a wipe.
  auto off_ends() { return view<std::uint8_t>(6); }
  auto off_ends() const { return view<std::uint8_t>(6); }
  /// Returns the fraction of the way from the earlier picture to the later one that the middle
  /// frame has gone.
  auto progress() { return view<std::uint8_t>(7); }
  auto progress() const { return view<std::uint8_t>(7); }
  /// Returns `apart` for the inner picture, which is the middle half of the width and two thirds of
  /// the height. Borders, perforations, logos and most captions lie outside it.
  auto inner_apart() { return view<std::uint8_t>(8); }
  auto inner_apart() const { return view<std::uint8_t>(8); }
  /// Returns how much the detail differs without a motion search, as a fraction of the two frames'
  /// detail together. Whatever stays fixed adds nothing to the difference.
  auto in_place() { return view<std::uint8_t>(9); }
  auto in_place() const { return view<std::uint8_t>(9); }
  /// Returns the fraction of the distance between the two frames that lies in pixels which are near
  /// their average in the middle frame. Unlike `off_blend`, it still shows a dissolve if a part of
  /// the picture moves.
  auto blended() { return view<std::uint8_t>(10); }
  auto blended() const { return view<std::uint8_t>(10); }
  /// Returns, for each frame, the mean difference between neighbouring pixels of the inner picture,
  /// in 64ths of a level.
  auto sharpness() { return view<std::uint16_t>(11); }
  auto sharpness() const { return view<std::uint16_t>(11); }
  /// Returns, for each frame, the mean absolute deviation of the inner picture's pixels, in 64ths
  /// of a level.
  auto deviations() { return view<std::uint16_t>(12); }
  auto deviations() const { return view<std::uint16_t>(12); }
  /// Returns, for each frame, the number of blocks of which motion from the frame before explains
  /// less than half.
  auto new_blocks() { return view<std::uint8_t>(13); }
  auto new_blocks() const { return view<std::uint8_t>(13); }
};

/// Holds each frame's mean chroma.
struct HEADRACE_API FrameTints : Table {
  static constexpr DataType type{"frame tints", "Each frame's mean colour differences",
                                 Weight::light, &Table::type, built_in};

  FrameTints() : Table("frame", {{"difference", Scalar::int8, 2}}) {}

  /// Returns Cb and then Cr for each frame, scaled to 8 bits and centred on 0.
  auto differences() { return view<std::int8_t>(0); }
  auto differences() const { return view<std::int8_t>(0); }
};

/// Holds each frame's scores as a cut and as part of a gradual transition, with its main measures.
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
  /// `levels` and `contrasts` are in gray levels. `changes`, `cuts` and `graduals` run from 0 to 1.
  auto levels() { return view<float>(1); }
  auto contrasts() { return view<float>(2); }
  auto changes() { return view<float>(3); }
  auto cuts() { return view<float>(4); }
  auto cuts() const { return view<float>(4); }
  auto graduals() { return view<float>(5); }
  auto graduals() const { return view<float>(5); }

  double threshold = 0.5;  ///< A transition's score must be above this.
};

}  // namespace headrace
