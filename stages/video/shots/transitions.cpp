// Finds cuts, fades, dissolves and wipes, and says how much each frame looks like one.
//   transitions: {use: video.transitions, from: {changes: changes, tints: tints, times: times}}
#include <algorithm>
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/video/shots.hpp>
#include <headrace/video/sketches.hpp>
#include <headrace/video/stamps.hpp>

#include "video/shots/judging/evidence.hpp"

using namespace headrace;
using namespace headrace::video;

namespace {

/// A gradual transition and its neighbour are one if only a brief blank or a frame or two part
/// them, as where an iris closes on black.
bool belong_together(const Transition& earlier, const Transition& later, const Evidence& evidence) {
  if (earlier.kind == Transitions::Kind::cut && later.kind == Transitions::Kind::cut) return false;
  const auto first = static_cast<Frame>(earlier.last) + 1;
  const auto end = static_cast<Frame>(later.first);
  const bool are_fades = earlier.kind == Transitions::Kind::fade && later.kind == earlier.kind;
  if (end - first <= 2 && !are_fades) return true;
  bool is_blank = end > first && end - first < evidence.longest_slow_flash();
  for (Frame frame = first; is_blank && frame < end; ++frame) is_blank = evidence.is_blank(frame);
  return is_blank;
}

std::vector<Transition> joined(std::vector<Transition> found, const Evidence& evidence) {
  std::ranges::sort(found, {}, &Transition::first);
  std::vector<Transition> all;
  for (const Transition& next : found) {
    if (all.empty() || !belong_together(all.back(), next, evidence)) all.push_back(next);
    Transition& whole = all.back();
    whole = {whole.kind == Transitions::Kind::cut ? next.kind : whole.kind, whole.first, next.last,
             max(whole.score, next.score)};
  }
  return all;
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
  Input<FrameTints> tints{this, "tints", Need::whole_stream};
  Input<FrameTimes> times{this, "times", Need::whole_stream};
  Output<Transitions> out{this, "transitions"};
  Output<FrameScores> scores{this, "scores"};
  Option<double> sensitivity{this, "sensitivity", 0.5,
                             "A transition's score must be above 1 less this", between(0.05, 0.95)};

  void process(Context& context) const override {
    const FrameTimes& clock = context.get(times);
    if (clock.count != context.get(changes).count || clock.count != context.get(tints).count) {
      throw Error("its inputs differ in length");
    }
    const Evidence evidence(context.get(changes), context.get(tints),
                            clock.clock.frame_rate.value());
    Verdicts verdicts(evidence.frames(), 1 - sensitivity);
    judge_damage(evidence, clock.flaws(), verdicts);
    judge_fades(evidence, verdicts);
    judge_cuts(evidence, verdicts);
    judge_blends(evidence, verdicts);
    FrameScores rows = scores_of(context, evidence, verdicts, clock);
    rows.threshold = 1 - sensitivity;
    context.put(scores, std::move(rows));
    context.put(out, table_of(context, joined(verdicts.found, evidence)));
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<FindTransitions>("transitions", "Find cuts, fades, dissolves and wipes");
}
