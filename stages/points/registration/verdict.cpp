#include "points/registration/verdict.hpp"

#include <sstream>

namespace headrace::points::registration {
namespace {

/// Returns whether a pose shares a fair part of what `best` does, without its conflicts. One end of
/// a room fits the other end far better than it fits the middle, but for the furniture.
bool is_much_cleaner(const Candidate& other, const Candidate& best) {
  constexpr double least_matches = 0.15;
  constexpr double least_conflict = 0.02;
  constexpr double clear_factor = 5;
  return other.matches > least_matches * best.matches && best.conflict_share() > least_conflict &&
         best.conflict_share() > clear_factor * other.conflict_share();
}

/// Returns whether the scans speak clearly for `best` and against `other`.
bool rules_out(const Candidate& best, const Candidate& other) {
  constexpr double clear_lead = 0.6;
  if (other.support < clear_lead * best.support) return !is_much_cleaner(other, best);
  // In a nearly symmetric room both poses match the walls, and only the furniture tells.
  constexpr double clear_factor = 3;
  constexpr double least_conflicts = 12;
  const double expected = best.conflicts * max(other.matches / max(best.matches, 1.0), 1.0);
  return other.conflicts > clear_factor * expected + least_conflicts;
}

std::string percent(double share) { return std::to_string(std::lround(100 * share)) + "%"; }

std::string describe_rival(const Choice& choice) {
  std::ostringstream text;
  text.precision(3);
  text << "two poses fit about equally well, which differ by a turn of "
       << std::lround(angle_between(choice.best.pose, choice.rival->pose) / degree)
       << " degrees and a shift of " << shift_between(choice.best.pose, choice.rival->pose);
  return text.str();
}

}  // namespace

Choice choose(std::span<const Candidate> candidates, const OutlinePair& pair,
              const std::optional<RigidTransform>& guess) {
  std::vector<Candidate> open = {candidates.front()};
  for (const Candidate& other : candidates.subspan(1)) {
    if (!rules_out(candidates.front(), other)) open.push_back(other);
  }
  if (guess) {
    // A guess decides between equally good poses only if it is much nearer to one.
    constexpr double much = 2;
    const auto distance = [&](const Candidate& candidate) {
      return shift_between(candidate.pose, *guess) +
             angle_between(candidate.pose, *guess) * pair.scan.radius / 2;
    };
    std::ranges::stable_sort(open, {}, distance);
    if (open.size() > 1 && distance(open[1]) > much * distance(open[0])) open.resize(1);
  }
  return {open[0], open.size() > 1 ? std::optional(open[1]) : std::nullopt};
}

std::string doubt_about(const Choice& choice, const Residuals& residuals,
                        const AlignOptions& options) {
  const std::string misfit =
      options.guess ? "the scans do not fit near the guess: " : "the scans do not fit: ";
  const std::string check =
      "; check that they show the same place in the same units, are level, and share upright "
      "surfaces such as walls";
  const double overlap = max(residuals.overlap, residuals.reference_overlap);
  if (choice.best.conflict_share() > options.most_conflict) {
    return misfit + "in the best pose, " + percent(choice.best.conflict_share()) +
           " of the compared surfaces stand where the other scan saw empty space" + check +
           ", or raise max_conflict if the place has changed";
  }
  if (overlap < options.least_overlap) {
    return misfit + "in the best pose they overlap by only " + percent(overlap) +
           ", and min_overlap is " + percent(options.least_overlap) + check;
  }
  if (residuals.free_directions > 0) {
    return "the pose is not determined: the surfaces that the scans share leave " +
           std::to_string(residuals.free_directions) +
           " of its 6 degrees of freedom open, as a bare plane or a corridor does; the scans must "
           "overlap on surfaces that face three ways";
  }
  // A few objects may hold one direction alone, so the limit is wider than that for all surfaces.
  constexpr double one_direction = 2.5;
  if (residuals.displaced_share > one_direction * options.most_conflict) {
    return "the pose is not determined: the shared surfaces disagree, and " +
           percent(residuals.displaced_share) +
           " of those that hold it in one direction are out of place; cut out what has moved "
           "between the scans, or raise max_conflict";
  }
  if (choice.rival) {
    return "the pose is not determined: " + describe_rival(choice) +
           "; the place is symmetric or repeats itself, or the scans share too little, so give a " +
           (options.guess ? "closer " : "") + "first guess with rotation and shift";
  }
  return "";
}

}  // namespace headrace::points::registration
