// A stage as a plugin author writes one: it turns a film negative into a positive.
//   positive: {use: film.invert, from: gray, with: {white: 235}}
#include <headrace/headrace.hpp>
using namespace headrace;

struct Invert : Stage {
  Input<GrayFrames> in{this, "frames"};
  Output<GrayFrames> out{this, "frames"};
  Option<int> white{this, "white", 255, "Level that black becomes", between(1, 255)};

  void process(Context& context) const override {
    const GrayFrames& negative = context.get(in);
    GrayFrames positive = context.allocate_like(negative);
    auto from = negative.pixels();
    auto to = positive.pixels();
    int top = white;
    for_each(context, from.size(),
             [=] HEADRACE_ANYWHERE(std::size_t i) { to[i] = max(top - from[i], 0); });
    context.put(out, std::move(positive));
  }
};

HEADRACE_PLUGIN(film, registry) {
  registry.add<Invert>("invert", "Turn a negative into a positive");
}
