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

struct Ratio {
  std::int64_t numerator = 0;
  std::int64_t denominator = 1;

  double value() const { return static_cast<double>(numerator) / static_cast<double>(denominator); }
};

inline constexpr std::int64_t no_stamp = std::numeric_limits<std::int64_t>::min();

/// What a file says about the time of all its frames.
struct Clock {
  Ratio tick;  ///< Seconds.
  Ratio frame_rate;
  std::string start_timecode = "00:00:00:00";
  /// If the stream starts within the file: how many frames it lacks, and the stamp of the first.
  std::uint64_t skipped_frames = 0;
  std::int64_t first_stamp = no_stamp;
  /// In seconds. Broadcast streams are joined end to end, so a longer step in one is a new clock.
  double longest_gap = std::numeric_limits<double>::infinity();
};

enum class Flaw : std::uint8_t {
  none,
  broken,     ///< Its data is damaged, or that of a frame which it is predicted from.
  missing,    ///< It is a copy of another frame, which keeps its place.
  after_gap,  ///< Data was lost just before it.
  cut_off,    ///< The file should go on after it.
};

constexpr const char* name_of(Flaw flaw) {
  switch (flaw) {
    case Flaw::broken: return "broken";
    case Flaw::missing: return "missing";
    case Flaw::after_gap: return "after a gap";
    case Flaw::cut_off: return "cut off";
    case Flaw::none: break;
  }
  return "sound";
}

struct HEADRACE_API FrameStamps : Table {
  static constexpr DataType type{"frame stamps",
                                 "Each frame's timestamps as stored, and its place in the file",
                                 Weight::light, &Table::type};

  explicit FrameStamps(Clock its_clock = {})
      : Table("frame", {{"pts", Scalar::int64},
                        {"dts", Scalar::int64},
                        {"ticks", Scalar::int64},
                        {"packet", Scalar::int64},
                        {"offset", Scalar::int64},
                        {"key", Scalar::uint8},
                        {"flaw", Scalar::uint8}}),
        clock(std::move(its_clock)) {
    first_number = clock.skipped_frames;
  }

  auto presentation() { return view<std::int64_t>(0); }
  auto presentation() const { return view<std::int64_t>(0); }
  auto decoding() { return view<std::int64_t>(1); }
  auto decoding() const { return view<std::int64_t>(1); }
  /// 0 where the file does not say.
  auto durations() { return view<std::int64_t>(2); }
  auto durations() const { return view<std::int64_t>(2); }
  /// How many of the video's packets precede the frame's own.
  auto packets() { return view<std::int64_t>(3); }
  auto packets() const { return view<std::int64_t>(3); }
  /// Of that packet in bytes, or -1.
  auto offsets() { return view<std::int64_t>(4); }
  auto offsets() const { return view<std::int64_t>(4); }
  /// 1 where a new decoder can start.
  auto keys() { return view<std::uint8_t>(5); }
  auto keys() const { return view<std::uint8_t>(5); }
  auto flaws() { return view<Flaw>(6); }
  auto flaws() const { return view<Flaw>(6); }

  Clock clock;
};

struct HEADRACE_API FrameTimes : Table {
  static constexpr DataType type{"frame times", "When each frame starts and ends, in seconds",
                                 Weight::light, &Table::type};

  explicit FrameTimes(Clock its_clock = {})
      : Table("frame",
              {{"start", Scalar::float64}, {"end", Scalar::float64}, {"flaw", Scalar::uint8}}),
        clock(std::move(its_clock)) {
    first_number = clock.skipped_frames;
  }

  auto starts() { return view<double>(0); }
  auto starts() const { return view<double>(0); }
  auto ends() { return view<double>(1); }
  auto ends() const { return view<double>(1); }
  auto flaws() { return view<Flaw>(2); }
  auto flaws() const { return view<Flaw>(2); }

  Clock clock;
};

struct HEADRACE_API FrameHistograms : Table {
  static constexpr DataType type{"frame histograms", "256 counts a frame", Weight::bulky,
                                 &Table::type};

  FrameHistograms() : Table("frame", {{"level", Scalar::uint32, gray_levels}}) {}

  auto counts() { return view<std::uint32_t>(0); }
  auto counts() const { return view<std::uint32_t>(0); }
};

struct HEADRACE_API FrameThresholds : Table {
  static constexpr DataType type{"frame thresholds", "One gray level a frame", Weight::light,
                                 &Table::type};

  FrameThresholds() : Table("frame", {{"threshold", Scalar::uint8}}) {}

  auto levels() { return view<std::uint8_t>(0); }
  auto levels() const { return view<std::uint8_t>(0); }
};

struct HEADRACE_API ReelThreshold : Table {
  static constexpr DataType type{"reel threshold", "One number for a whole film", Weight::light,
                                 &Table::type};

  ReelThreshold() : Table("reel", {{"threshold", Scalar::float64}}) {}

  auto value() { return view<double>(0); }
  auto value() const { return view<double>(0); }
};

struct HEADRACE_API BlockHistograms : Table {
  static constexpr DataType type{"block histograms",
                                 "256 counts for each of 8 x 8 blocks of a frame and its shifts",
                                 Weight::bulky, &Table::type};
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
                                 Weight::light, &Table::type};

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
                                 Weight::light, &Table::type};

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
