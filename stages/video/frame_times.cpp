// Turns stored timestamps into seconds from the first frame, filling in those that are missing.
//   times: {use: video.frame_times, from: frames.stamps}
#include <headrace/context.hpp>
#include <headrace/plugin.hpp>
#include <headrace/video/stamps.hpp>
#include <optional>

using namespace headrace;

namespace {

/// Picks, as FFmpeg does, whichever of the two stamps has gone backwards less often.
class StampChoice {
 public:
  std::int64_t choose(std::int64_t presentation, std::int64_t decoding) {
    presentation_.follow(presentation, decoding);
    decoding_.follow(decoding, presentation);
    const bool trusted = presentation_.faults <= decoding_.faults || decoding == no_stamp;
    return trusted && presentation != no_stamp ? presentation : decoding;
  }

 private:
  struct Series {
    void follow(std::int64_t stamp, std::int64_t other) {
      if (stamp != no_stamp && stamp <= last) ++faults;
      if (stamp == no_stamp) stamp = other;
      if (stamp != no_stamp) last = stamp;
    }

    std::int64_t last = no_stamp;
    std::uint64_t faults = 0;
  };

  Series presentation_;
  Series decoding_;
};

/// In ticks. Time never runs backwards: a frame with no usable stamp follows the one before.
struct Timeline {
  double place(std::int64_t stamp, double duration, double ticks_a_second, double longest_gap) {
    double start = end;
    if (stamp != no_stamp) {
      const auto ticks = static_cast<double>(stamp);
      // A long way back is a new clock, as where two recordings were joined.
      const bool is_new_clock = origin && end > 0 &&
                                (ticks - *origin < last_start - ticks_a_second ||
                                 ticks - *origin > end + longest_gap * ticks_a_second);
      if (!origin || is_new_clock) origin = ticks - end;
      if (ticks - *origin > last_start) start = ticks - *origin;
    }
    last_start = start;
    end = start + duration;
    return start;
  }

  StampChoice choice;
  std::optional<double> origin;
  double last_start = 0;
  double end = 0;
};

struct FrameTimesStage : Stage {
  Input<FrameStamps> in{this, "stamps", Need::in_order};
  Output<FrameTimes> out{this, "times"};

  void process(Context& context) const override {
    const FrameStamps& stamps = context.get(in);
    auto times = context.allocate<FrameTimes>(stamps.count, stamps.clock);
    auto& timeline = context.state<Timeline>();
    if (!timeline.origin && stamps.clock.first_stamp != no_stamp) {
      timeline.origin = static_cast<double>(stamps.clock.first_stamp);
    }
    const double ticks_a_second =
        Ratio{stamps.clock.tick.denominator, stamps.clock.tick.numerator}.value();
    const double usual = ticks_a_second / stamps.clock.frame_rate.value();
    for (std::size_t i = 0; i < stamps.count; ++i) {
      const std::int64_t stamp =
          timeline.choice.choose(stamps.presentation()[i], stamps.decoding()[i]);
      const double duration =
          stamps.durations()[i] > 0 ? static_cast<double>(stamps.durations()[i]) : usual;
      times.starts()[i] =
          timeline.place(stamp, duration, ticks_a_second, stamps.clock.longest_gap) /
          ticks_a_second;
      times.ends()[i] = timeline.end / ticks_a_second;
      times.flaws()[i] = stamps.flaws()[i];
    }
    context.put(out, std::move(times));
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<FrameTimesStage>("frame_times", "Give each frame its time in seconds");
}
