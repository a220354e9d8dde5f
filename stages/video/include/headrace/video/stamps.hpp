// When each frame of a film is shown, and where it lies in the file.
#pragma once

#include <cstdint>
#include <headrace/table.hpp>
#include <limits>
#include <string>

namespace headrace {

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
                                 Weight::light, &Table::type, built_in};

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
                                 Weight::light, &Table::type, built_in};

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

}  // namespace headrace
