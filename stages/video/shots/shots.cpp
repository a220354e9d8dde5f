// Parts a film, or a range of it, at its transitions, and lists the frames that are damaged.
//   shots: {use: video.shots, from: {transitions: cuts, times: times}, with: {shortest: 0.5}}
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/video/shots.hpp>
#include <headrace/video/stamps.hpp>
#include <set>

#include "video/moment.hpp"

using namespace headrace;
using namespace headrace::video;

namespace {

/// The times of frames, by their numbers in the file.
struct Film {
  std::uint64_t first() const { return times.first_number; }
  std::uint64_t end() const { return first() + times.count; }
  double start_of(std::uint64_t frame) const {
    return frame < end() ? times.starts()[frame - first()] : times.ends().back();
  }
  Stretch stretch(std::uint64_t from, std::uint64_t until) const {
    return {from, until - 1, start_of(from), start_of(until)};
  }
  std::uint64_t frame_at(Moment moment) const {
    std::uint64_t frame = first();
    while (frame < end() && !moment.reached_by(frame, start_of(frame))) ++frame;
    return frame;
  }

  const FrameTimes& times;
};

std::vector<Transition> within(const Stretch& range, const Transitions& transitions,
                               const Film& film) {
  std::vector<Transition> kept;
  std::uint64_t latest = film.first();
  for (std::size_t i = 0; i < transitions.count; ++i) {
    Transition found{transitions.kinds()[i], film.first() + transitions.firsts()[i],
                     film.first() + transitions.lasts()[i], transitions.scores()[i]};
    if (found.last >= film.end() || found.first > found.last || found.middle() <= latest) {
      throw Error("the transitions are out of order, or do not fit the frames");
    }
    latest = found.middle();
    if (latest <= range.first || latest > range.last) continue;
    // Narrowed on both sides alike, so that its middle stays.
    const std::uint64_t excess =
        max(range.first - min(range.first, found.first), found.last - min(found.last, range.last));
    found.first += excess;
    found.last -= excess;
    kept.push_back(found);
  }
  return kept;
}

/// Of two transitions that are too close, the one with the higher score stays.
void keep_apart(std::vector<Transition>& transitions, const Stretch& range, const Film& film,
                Moment shortest) {
  const auto has_room = [&](std::uint64_t from, std::uint64_t until) {
    return shortest.reached_by(until - from, film.start_of(until) - film.start_of(from));
  };
  std::ranges::stable_sort(transitions, std::greater(), &Transition::score);
  std::set<std::uint64_t> borders = {range.first, range.last + 1};
  std::vector<Transition> kept;
  for (const Transition& transition : transitions) {
    const std::uint64_t frame = transition.middle();
    const auto next = borders.upper_bound(frame);
    if (!has_room(*std::prev(next), frame) || !has_room(frame, *next)) continue;
    borders.insert(frame);
    kept.push_back(transition);
  }
  std::ranges::sort(kept, {}, &Transition::first);
  transitions = std::move(kept);
}

std::vector<Damage> damage_in(const Stretch& range, const Film& film) {
  std::vector<Damage> all;
  for (std::uint64_t frame = range.first; frame <= range.last; ++frame) {
    const Flaw flaw = film.times.flaws()[frame - film.first()];
    if (flaw == Flaw::none) continue;
    const bool goes_on = !all.empty() && all.back().flaw == flaw && all.back().last + 1 == frame;
    if (!goes_on) all.push_back({{frame}, flaw});
    all.back() = {film.stretch(all.back().first, frame + 1), flaw};
  }
  return all;
}

void report(Context& context, const std::vector<Damage>& damage) {
  constexpr std::size_t most_named = 10;
  std::vector<std::string> ranges;
  for (const Damage& range : std::span(damage).first(min(damage.size(), most_named))) {
    ranges.push_back(fmt::format("{}{} ({})", range.first,
                                 range.frames() > 1 ? fmt::format("-{}", range.last) : "",
                                 name_of(range.flaw)));
  }
  if (damage.size() > most_named) {
    ranges.push_back(fmt::format("and {} more ranges", damage.size() - most_named));
  }
  if (!damage.empty()) {
    context.damaged("damaged_frames", fmt::format("damaged frames: {}", fmt::join(ranges, ", ")),
                    1);
  }
}

bool is_steady(const FrameTimes& times, std::size_t rows) {
  const double rate = times.clock.frame_rate.value();
  for (std::size_t row = 1; row < rows; ++row) {
    if (std::abs((times.starts()[row] - times.starts()[row - 1]) * rate - 1) > 0.15) return false;
  }
  // Frames that were skipped may have had other lengths.
  return std::abs(times.starts()[0] * rate - static_cast<double>(times.first_number)) < 0.5;
}

struct FindShots : Stage {
  Input<Transitions> transitions{this, "transitions", Need::whole_stream};
  Input<FrameTimes> times{this, "times", Need::whole_stream};
  Output<Shots> out{this, "shots"};
  MomentOption shortest{this, "shortest", "Shorter shots are joined to a neighbour"};
  MomentOption start{this, "start", "Leave out the frames before this"};
  MomentOption end{this, "end", "Leave out the frames from this on"};

  void process(Context& context) const override {
    const Film film{context.get(times)};
    if (film.times.count == 0) return context.put(out, Shots());
    const std::uint64_t first = film.frame_at(start.moment_or(0));
    const std::uint64_t until = film.frame_at(end.moment_or(HUGE_VAL));
    if (first >= until) {
      throw Error(first < film.end()
                      ? "no frame lies between the start and the end"
                      : fmt::format("the start lies after the last frame, which is {} at {:.3f} s",
                                    film.end() - 1, film.times.starts().back()));
    }
    const Stretch range = film.stretch(first, until);
    std::vector<Transition> borders = within(range, context.get(transitions), film);
    keep_apart(borders, range, film, shortest.moment_or(0));

    auto shots = context.allocate<Shots>(borders.size() + 1);
    for (std::size_t i = 0; i < shots.count; ++i) {
      const Transition opening = i > 0 ? borders[i - 1] : Transition{.first = first, .last = first};
      shots.rows()[i] = {
          film.stretch(opening.middle(), i < borders.size() ? borders[i].middle() : until),
          opening};
    }
    shots.clock = film.times.clock;
    shots.steady = is_steady(film.times, until - film.first());
    shots.damage = damage_in(range, film);
    report(context, shots.damage);
    context.put(out, std::move(shots));
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<FindShots>("shots", "Part a film at its transitions");
}
