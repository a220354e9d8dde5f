// Adds four diagonally moved copies of each frame, so that motion does not look like change.
// The copies are offsets that later stages apply; no pixel is moved.
//   shifted: {use: video.shift, from: gray, with: {percent: 20}}
#include <headrace/context.hpp>
#include <headrace/image/frames.hpp>
#include <headrace/plugin.hpp>
#include <headrace/video/frame_tables.hpp>

using namespace headrace;

namespace {

struct Shift : Stage {
  Input<GrayFrames> in{this, "frames"};
  Output<ShiftedFrames> out{this, "frames"};
  Option<int> percent{this, "percent", 20, "How far the copies move, in percent of a block",
                      between(0, 50)};

  double cpu_seconds(Workloads /*work*/) const override { return 0; }

  void process(Context& context) const override {
    const GrayFrames& frames = context.get(in);
    const auto offset = [&](int length) { return length / blocks_across * percent / 100; };
    context.put(out, ShiftedFrames(frames, offset(frames.width), offset(frames.height)));
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<Shift>("shift", "Add four diagonal shifts of each frame");
}
