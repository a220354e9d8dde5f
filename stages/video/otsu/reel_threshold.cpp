// Finds one threshold for the whole reel: the mean Otsu threshold of the frames at which that
// threshold jumps, or of all frames if it never jumps.
//   reel: {use: video.reel_threshold, from: threshold}
#include <cstdint>
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/video/frame_tables.hpp>
#include <span>

using namespace headrace;

namespace {

struct ReelThresholdStage : Stage {
  Input<FrameThresholds> in{this, "thresholds", Need::whole_stream};
  Output<ReelThreshold> out{this, "threshold"};
  Option<int> jump{this, "jump", 3, "A frame counts if its threshold moved by more than this",
                   between(0, 255)};

  double cpu_seconds(Workloads /*work*/) const override { return 0; }

  void process(Context& context) const override {
    const auto levels = context.get(in).levels();
    const int least = jump;
    const auto terms = context.scratch<std::uint64_t>(levels.size());
    const auto sum = [&](bool only_jumps, bool of_levels) {
      return total(context, levels, terms, least, only_jumps, of_levels);
    };
    const std::uint64_t* jumps = sum(true, false);
    const std::uint64_t* jump_levels = sum(true, true);
    const std::uint64_t* all_levels = sum(false, true);

    auto reel = context.allocate<ReelThreshold>(1);
    const auto value = reel.value();
    const std::uint64_t frames = headrace::max<std::uint64_t>(levels.size(), 1);
    for_each(context, 1, [=] HEADRACE_ANYWHERE(std::size_t) {
      value[0] = *jumps > 0 ? static_cast<double>(*jump_levels) / static_cast<double>(*jumps)
                            : static_cast<double>(*all_levels) / static_cast<double>(frames);
    });
    context.put(out, std::move(reel));
  }

  /// Counts the frames, or with `of_levels` sums their thresholds. With `only_jumps`, it takes only
  /// frames whose threshold moved by more than `least`. The result lies in the device's memory.
  static const std::uint64_t* total(Context& context, std::span<const std::uint8_t> levels,
                                    std::span<std::uint64_t> terms, int least, bool only_jumps,
                                    bool of_levels) {
    for_each(context, levels.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
      const int step = i == 0 ? 0 : levels[i] - levels[i - 1];
      const bool counts = !only_jumps || step > least || -step > least;
      terms[i] = counts ? (of_levels ? levels[i] : 1) : 0;
    });
    return reduce<std::uint64_t>(context, terms, Reduction::sum);
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<ReelThresholdStage>("reel_threshold",
                                   "Find the block distance that counts as change in this reel");
}
