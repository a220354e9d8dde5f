// Inverts grey frames, on the GPU or the CPU.
//   inverted: {use: negative.invert, from: gray, with: {white: 235}}
#include <headrace/headrace.hpp>
using namespace headrace;

struct Invert : Stage {
  Input<GrayFrames> in{this, "frames"};
  Output<GrayFrames> out{this, "frames"};
  Option<int> white{this, "white", 255, "Level that black becomes", between(1, 255)};

  void process(Context& context) const override {
    const GrayFrames& frames = context.get(in);
    GrayFrames inverted = context.allocate_like(frames);
    auto from = frames.pixels();
    auto to = inverted.pixels();
    int top = white;
    for_each(context, from.size(),
             [=] HEADRACE_ANYWHERE(std::size_t i) { to[i] = max(top - from[i], 0); });
    context.put(out, std::move(inverted));
  }
};

HEADRACE_PLUGIN(negative, registry) { registry.add<Invert>("invert", "Invert grey frames"); }
