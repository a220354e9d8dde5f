// Finds cuts, fades, dissolves and wipes, and says how much each frame looks like one.
//   transitions: {use: video.transitions, from: {changes: changes, tints: tints, times: times}}
#include <algorithm>
#include <cmath>
#include <headrace/context.hpp>
#include <headrace/plugin.hpp>
#include <headrace/video/shots.hpp>
#include <headrace/video/sketches.hpp>
#include <headrace/video/stamps.hpp>
#include <span>
#include <vector>

#include "video/shots/detector/detections.hpp"
#include "video/shots/detector/evidence.hpp"
#include "video/shots/detector/features.hpp"
#include "video/shots/detector/network.hpp"
#include "video/shots/detector/odds.hpp"

using namespace headrace;
using namespace headrace::video;

namespace {

/// Returns whether two neighbouring transitions are really one. That is so if one of them is
/// gradual and only a brief blank lies between them, as where an iris closes on black.
bool belong_together(const Transition& earlier, const Transition& later, const Features& features) {
  if (earlier.kind == Transitions::Kind::cut && later.kind == Transitions::Kind::cut) return false;
  const auto first = static_cast<Frame>(earlier.last) + 1;
  const auto end = static_cast<Frame>(later.first);
  bool is_blank = end - first < features.longest_slow_flash();
  for (Frame frame = first; is_blank && frame < end; ++frame) is_blank = features.is_blank(frame);
  return is_blank;
}

std::vector<Transition> merge_neighbours(std::vector<Transition> found, const Features& features) {
  std::ranges::sort(found, {}, &Transition::first);
  std::vector<Transition> all;
  for (const Transition& next : found) {
    if (all.empty() || !belong_together(all.back(), next, features)) all.push_back(next);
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

FrameScores scores_of(Context& context, const Features& features, std::span<const Odds> odds,
                      const FrameTimes& times) {
  const auto rounded = [](double value) {
    return static_cast<float>(std::round(value * 1000) / 1000);
  };
  auto scores = context.allocate<FrameScores>(times.count);
  scores.first_number = times.first_number;
  for (Frame frame = 0; frame < features.frames(); ++frame) {
    scores.times()[frame] = std::round(times.starts()[frame] * 1e6) / 1e6;
    scores.levels()[frame] = rounded(features.level(frame));
    scores.contrasts()[frame] = rounded(features.contrast(frame));
    scores.changes()[frame] = rounded(features.change(frame, 0));
    scores.cuts()[frame] = rounded(frame > 0 ? score_of(odds[frame].cut) : 0);
    scores.graduals()[frame] = rounded(score_of(odds[frame].gradual));
  }
  return scores;
}

Table evidence_of(Context& context, const Features& features, const FrameTimes& times) {
  auto table = context.allocate<Table>(
      times.count, "frame", std::vector<Column>{{"evidence", Scalar::uint8, sizeof(Evidence)}});
  table.first_number = times.first_number;
  const std::vector<Evidence> rows = gather_evidence(features, 0, features.frames());
  std::ranges::copy(std::as_bytes(std::span(rows)), table.view<std::byte>(0).begin());
  return table;
}

struct FindTransitions : Stage {
  Input<FrameChanges> changes{this, "changes", Need::whole_stream};
  Input<FrameTints> tints{this, "tints", Need::whole_stream};
  Input<FrameTimes> times{this, "times", Need::whole_stream};
  Output<Transitions> out{this, "transitions"};
  Output<FrameScores> scores{this, "scores"};
  /// The network's input, from which new weights are fitted.
  Output<Table> evidence{this, "evidence"};
  Option<double> sensitivity{this, "sensitivity", 0.5,
                             "A transition's score must be above 1 minus this value",
                             between(0.05, 0.95)};
  InputFile weights{this, "weights", "weights",
                    "The network's weights, in place of the built-in ones", std::nullopt};

  /// Weights that cannot be read are refused before the film is decoded.
  void start(Context& context) const override {
    context.state<Network>() = (*weights).empty() ? Network() : Network(*weights);
  }

  void process(Context& context) const override {
    const FrameTimes& frame_times = context.get(times);
    if (frame_times.count != context.get(changes).count ||
        frame_times.count != context.get(tints).count) {
      throw Error("its inputs differ in length");
    }
    const Features features(context.get(changes), context.get(tints),
                            frame_times.clock.frame_rate.value());
    Detections detections(features.frames(), 1 - sensitivity);
    detect_cuts_at_damage(features, frame_times.flaws(), detections);
    const std::vector<Odds> odds = odds_of(context, features, context.state<Network>());
    choose_candidates(features, odds, detections);
    if (context.is_used(evidence)) {
      context.put(evidence, evidence_of(context, features, frame_times));
    }
    FrameScores rows = scores_of(context, features, odds, frame_times);
    rows.threshold = 1 - sensitivity;
    context.put(scores, std::move(rows));
    Transitions found = table_of(context, merge_neighbours(detections.found, features));
    found.analysed = frame_times.row_keys;
    context.put(out, std::move(found));
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<FindTransitions>("transitions", "Find cuts, fades, dissolves and wipes", 2);
}
