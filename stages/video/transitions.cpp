// Finds cuts, fades, dissolves and wipes, and says how much each frame looks like one.
//   transitions: {use: video.transitions, from: {changes: changes, times: times}}
#include <algorithm>
#include <headrace/headrace.hpp>

#include "video/judging/evidence.hpp"

using namespace headrace;
using namespace headrace::video;

namespace {

/// A wipe or a dissolve into a brief blank, and whatever leads out of it, are one transition.
std::vector<Transition> join_across_blanks(std::vector<Transition> found,
                                           const Evidence& evidence) {
  std::ranges::sort(found, {}, &Transition::first);
  std::vector<Transition> joined;
  for (const Transition& next : found) {
    const bool is_near = !joined.empty() && next.first - joined.back().last <= longest_slow_flash &&
                         next.first - joined.back().last > 1;
    bool joins = is_near && (joined.back().kind != Transitions::Kind::cut ||
                             next.kind != Transitions::Kind::cut);
    for (std::uint64_t frame = next.first - 1; joins && frame > joined.back().last; --frame) {
      joins = evidence.contrast(static_cast<Frame>(frame)) < Evidence::blank;
    }
    if (!joins) joined.push_back(next);
    Transition& whole = joined.back();
    whole = {whole.kind == Transitions::Kind::cut ? next.kind : whole.kind, whole.first, next.last,
             max(whole.score, next.score)};
  }
  return joined;
}

Transitions table_of(Context& context, const std::vector<Transition>& found) {
  auto table = context.allocate<Transitions>(found.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    table.kinds()[i] = found[i].kind;
    table.firsts()[i] = found[i].first;
    table.lasts()[i] = found[i].last;
    table.scores()[i] = found[i].score;
  }
  return table;
}

FrameScores scores_of(Context& context, const Evidence& evidence, const Verdicts& verdicts,
                      const FrameTimes& times) {
  const auto rounded = [](double value) {
    return static_cast<float>(std::round(value * 1000) / 1000);
  };
  auto scores = context.allocate<FrameScores>(times.count);
  scores.first_number = times.first_number;
  for (Frame frame = 0; frame < evidence.frames(); ++frame) {
    scores.times()[frame] = std::round(times.starts()[frame] * 1e6) / 1e6;
    scores.levels()[frame] = rounded(evidence.level(frame));
    scores.contrasts()[frame] = rounded(evidence.contrast(frame));
    scores.changes()[frame] = rounded(evidence.change(frame, 0));
    scores.cuts()[frame] = rounded(verdicts.cut_scores[frame]);
    scores.graduals()[frame] = rounded(verdicts.gradual_scores[frame]);
  }
  return scores;
}

struct FindTransitions : Stage {
  Input<FrameChanges> changes{this, "changes", Need::whole_stream};
  Input<FrameTimes> times{this, "times", Need::whole_stream};
  Output<Transitions> out{this, "transitions"};
  Output<FrameScores> scores{this, "scores"};
  Option<double> sensitivity{this, "sensitivity", 0.5,
                             "A transition's score must be above 1 less this", between(0.05, 0.95)};

  void process(Context& context) const override {
    const Evidence evidence(context.get(changes));
    const FrameTimes& clock = context.get(times);
    if (clock.count != context.get(changes).count) {
      throw Error("the changes and the times differ in length");
    }
    Verdicts verdicts(evidence.frames(), 1 - sensitivity);
    judge_gaps(evidence, clock.flaws(), verdicts);
    judge_fades(evidence, clock.clock.frame_rate.value(), verdicts);
    judge_cuts(evidence, verdicts);
    judge_blends(evidence, verdicts);
    FrameScores rows = scores_of(context, evidence, verdicts, clock);
    rows.threshold = 1 - sensitivity;
    context.put(scores, std::move(rows));
    context.put(out, table_of(context, join_across_blanks(verdicts.found, evidence)));
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<FindTransitions>("transitions", "Find cuts, fades, dissolves and wipes");
}
