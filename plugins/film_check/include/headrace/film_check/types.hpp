// What the stages of film_check hand to each other, a row a frame. Levels are those of 8-bit luma.
#pragma once

#include <array>
#include <cstdint>
#include <headrace/table.hpp>

namespace film_check {

using namespace headrace;

/// A part of a frame. Its means are in steps, so that all sums are of whole numbers.
struct Cell {
  static constexpr int across = 32;
  static constexpr int down = 24;
  static constexpr int count = across * down;
  static constexpr int steps_a_level = 256;

  std::uint16_t level;
  /// The mean distance of its pixels from those of the frame before.
  std::uint16_t difference;
  /// How many of them changed by more than an encoder's noise.
  std::uint16_t moved;
};

struct HEADRACE_API FrameCells : Batch {
  static constexpr DataType type{"frame cells", "Level and change in 32 x 24 cells of each frame",
                                 Weight::bulky, &Batch::type, "film_check"};

  std::vector<std::size_t> row_bytes() const override { return {Cell::count * sizeof(Cell)}; }
  auto cells() { return view<Cell>(0); }
  auto cells() const { return view<Cell>(0); }
};

struct HEADRACE_API FrameMeasures : Table {
  static constexpr DataType type{"frame measures", "How dark, still and steady each frame is",
                                 Weight::light, &Table::type, "film_check"};
  static constexpr int blocks_across = 8;
  /// Mean levels, in a cell's steps.
  using Blocks = std::array<std::uint16_t, std::size_t{blocks_across} * blocks_across>;

  FrameMeasures()
      : Table("frame", {{"level", Scalar::float32},
                        {"lit", Scalar::uint16},
                        {"lasting", Scalar::uint16},
                        {"grain", Scalar::float32},
                        {"motion", Scalar::float32},
                        {"moved", Scalar::uint32},
                        {"brightening", Scalar::float32},
                        {"block", Scalar::uint16, Blocks().size()}}) {}

  /// The median cell's.
  auto levels() { return view<float>(0); }
  auto levels() const { return view<float>(0); }
  /// How many cells stand out above that.
  auto lit() { return view<std::uint16_t>(1); }
  auto lit() const { return view<std::uint16_t>(1); }
  /// How many of those do so in a neighbouring frame too, as dust does not.
  auto lasting() { return view<std::uint16_t>(2); }
  auto lasting() const { return view<std::uint16_t>(2); }
  /// The `difference` that a quarter of the cells reach, which black bars do not dilute.
  auto grain() { return view<float>(3); }
  auto grain() const { return view<float>(3); }
  /// The largest change of any cell's level.
  auto motion() { return view<float>(4); }
  auto motion() const { return view<float>(4); }
  auto moved() { return view<std::uint32_t>(5); }
  auto moved() const { return view<std::uint32_t>(5); }
  /// The median change of level, where most of the picture changes one way, and else 0.
  auto brightening() { return view<float>(6); }
  auto brightening() const { return view<float>(6); }
  auto blocks() { return view<Blocks>(7); }
  auto blocks() const { return view<Blocks>(7); }
};

/// Two stretches may touch, as the stills of a slide show do.
enum class Mark : std::uint8_t { none, opens, continues };

struct HEADRACE_API FrameFaults : Table {
  static constexpr DataType type{
      "frame faults", "1 where a black, frozen or flickering stretch opens, and 2 within it",
      Weight::light, &Table::type, "film_check"};
  enum Kind : std::uint8_t { black, frozen, flicker };

  FrameFaults()
      : Table("frame",
              {{"black", Scalar::uint8}, {"frozen", Scalar::uint8}, {"flicker", Scalar::uint8}}) {}

  auto marks(std::size_t kind) { return view<Mark>(kind); }
  auto marks(std::size_t kind) const { return view<Mark>(kind); }
};

}  // namespace film_check
