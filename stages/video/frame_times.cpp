// Turns stored timestamps into seconds from the first frame, filling in those that are missing.
//   times: {use: video.frame_times, from: frames.stamps}
#include <cstdint>
#include <headrace/context.hpp>
#include <headrace/plugin.hpp>
#include <headrace/video/stamps.hpp>
#include <optional>

using namespace headrace;

namespace {

/// Chooses between a frame's presentation and decoding timestamps. Like FFmpeg, it takes the kind
/// that has failed to increase less often.
class StampChoice {
 public:
  std::int64_t choose(std::int64_t presentation, std::int64_t decoding) {
    presentation_.observe(presentation, decoding);
    decoding_.observe(decoding, presentation);
    const bool trusted = presentation_.reversals <= decoding_.reversals || decoding == no_stamp;
    return trusted && presentation != no_stamp ? presentation : decoding;
  }

 private:
  struct Series {
    void observe(std::int64_t stamp, std::int64_t other) {
      if (stamp != no_stamp && stamp <= last) ++reversals;
      if (stamp == no_stamp) stamp = other;
      if (stamp != no_stamp) last = stamp;
    }

    std::int64_t last = no_stamp;
    std::uint64_t reversals = 0;
  };

  Series presentation_;
  Series decoding_;
};

/// Turns timestamps into times from the first frame, in ticks. Time never runs backwards: a frame
/// with no usable timestamp starts when the previous one ends.
struct StampMapper {
  double start_of(std::int64_t stamp, double duration, double ticks_per_second,
                  double longest_gap) {
    double start = end;
    if (stamp != no_stamp) {
      const auto ticks = static_cast<double>(stamp);
      // A long jump either way is a discontinuity, as where two recordings were joined.
      const bool is_discontinuity = origin && end > 0 &&
                                    (ticks - *origin < last_start - ticks_per_second ||
                                     ticks - *origin > end + longest_gap * ticks_per_second);
      if (!origin || is_discontinuity) origin = ticks - end;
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
    auto& mapper = context.state<StampMapper>();
    if (!mapper.origin && stamps.clock.first_stamp != no_stamp) {
      mapper.origin = static_cast<double>(stamps.clock.first_stamp);
    }
    const double ticks_per_second =
        Ratio{stamps.clock.tick.denominator, stamps.clock.tick.numerator}.value();
    const double default_duration = ticks_per_second / stamps.clock.frame_rate.value();
    for (std::size_t i = 0; i < stamps.count; ++i) {
      const std::int64_t stamp =
          mapper.choice.choose(stamps.presentation()[i], stamps.decoding()[i]);
      const double duration =
          stamps.durations()[i] > 0 ? static_cast<double>(stamps.durations()[i]) : default_duration;
      times.starts()[i] =
          mapper.start_of(stamp, duration, ticks_per_second, stamps.clock.longest_gap) /
          ticks_per_second;
      times.ends()[i] = mapper.end / ticks_per_second;
      times.flaws()[i] = stamps.flaws()[i];
    }
    context.put(out, std::move(times));
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<FrameTimesStage>("frame_times", "Give each frame its time in seconds");
}
