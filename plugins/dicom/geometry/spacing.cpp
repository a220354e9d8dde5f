#include "spacing.hpp"

#include <algorithm>
#include <cmath>
#include <headrace/portable.hpp>

namespace headrace::dicom {
namespace {

using Levels = std::span<const Level>;

/// Of two gaps, the wider may lack a slice if it is this many times the other.
constexpr double least_missing_ratio = 1.6;

double gap_after(Levels levels, std::size_t i) { return levels[i + 1].height - levels[i].height; }

double mean_gap(Levels levels) {
  return (levels.back().height - levels.front().height) / static_cast<double>(levels.size() - 1);
}

double tolerance_of(double gap) { return min(max(0.02 * gap, 0.011), 0.1 * gap); }

bool is_even(Levels levels, double rounding) {
  double narrowest = HUGE_VAL;
  double widest = 0;
  for (std::size_t i = 0; i + 1 < levels.size(); ++i) {
    narrowest = min(narrowest, gap_after(levels, i));
    widest = max(widest, gap_after(levels, i));
  }
  const double mean = mean_gap(levels);
  const double tolerance =
      max(tolerance_of(mean), widest < least_missing_ratio * narrowest ? 1.001 * rounding : 0);
  for (std::size_t i = 0; i < levels.size(); ++i) {
    const double offset = levels[i].height - levels[0].height - static_cast<double>(i) * mean;
    if (!(std::abs(offset) <= tolerance)) return false;
  }
  return true;
}

/// A run is a sequence of levels with equal gaps.
struct Run {
  std::size_t gaps() const { return levels.size() - 1; }
  double gap() const { return mean_gap(levels); }
  const Level& middle() const { return levels[levels.size() / 2]; }
  double number_step() const {
    return std::abs(levels.back().number - levels.front().number) / static_cast<double>(gaps());
  }

  Levels levels;
};

/// Divides the levels into runs, and decides for each whether it has a spacing of its own or lacks
/// slices of its neighbours' spacing.
class Runs {
 public:
  Runs(Levels levels, double rounding) : rounding_(rounding) {
    for (std::size_t first = 0, last = 1; last < levels.size(); ++last) {
      const Levels run = levels.subspan(first, last - first + 1);
      if (last + 1 < levels.size() && are_equal(gap_after(levels, last), mean_gap(run))) continue;
      runs_.push_back({run});
      first = last;
    }
  }

  /// The finest spacing is that of the narrowest run with at least `least_gaps` gaps.
  Spacing spacing(std::size_t least_gaps) const {
    const Run* finest = nullptr;
    for (const Run& run : runs_) {
      if (!is_even(run.levels, rounding_)) return {};
      if (run.gaps() >= least_gaps && (finest == nullptr || run.gap() < finest->gap())) {
        finest = &run;
      }
    }
    return finest != nullptr ? spacing_from(*finest) : Spacing();
  }

 private:
  bool are_equal(double a, double b) const {
    const double narrower = min(a, b);
    return std::abs(a - b) <= max(2 * tolerance_of(narrower), 1.001 * rounding_) &&
           max(a, b) < least_missing_ratio * narrower;
  }

  /// Returns how many steps of `spacing` make the gap, or 0 if that is no whole number.
  double steps_in(double gap, double spacing) const {
    if (are_equal(gap, spacing)) return 1;
    const double steps = std::round(gap / spacing);
    return steps > 1 && std::abs(gap - steps * spacing) < 0.1 * spacing + 2 * rounding_ ? steps : 0;
  }

  /// Gaps that are a multiple of the finest could be either. They are a spacing only if the
  /// instance numbers do not skip, and more slices in a row have it than go missing by chance.
  bool has_own_spacing(const Run& run, const Run& finest, bool is_enclosed) const {
    const double steps = steps_in(run.gap(), finest.gap());
    if (steps == 1) return true;
    if (steps == 0) return run.gaps() >= 2 && run.gap() > finest.gap();
    if (finest.number_step() > 0 && run.number_step() > 1.5 * finest.number_step()) return false;
    if (!are_equal(run.middle().thickness, finest.middle().thickness)) return run.gaps() >= 2;
    return run.gaps() >= (is_enclosed ? 8 : 4);
  }

  Spacing spacing_from(const Run& finest) const {
    std::vector<const Run*> fine;
    double fine_length = 0;
    double fine_gaps = 0;
    for (const Run& run : runs_) {
      if (!are_equal(run.gap(), finest.gap())) continue;
      fine.push_back(&run);
      fine_length += run.gap() * static_cast<double>(run.gaps());
      fine_gaps += static_cast<double>(run.gaps());
    }
    Spacing found{Spacing::Kind::single, fine_length / fine_gaps, fine_length / fine_gaps};
    std::vector<std::pair<const Run*, double>> sections;
    for (const Run& run : runs_) {
      if (are_equal(run.gap(), finest.gap())) {
        sections.emplace_back(&run, found.finest);
      } else if (has_own_spacing(run, finest, &run > fine.front() && &run < fine.back())) {
        sections.emplace_back(&run, run.gap());
        found.kind = Spacing::Kind::several;
        found.coarsest = max(found.coarsest, run.gap());
      }
    }
    std::size_t next = 0;
    for (const Run& run : runs_) {
      const bool is_section = next < sections.size() && sections[next].first == &run;
      const double steps =
          is_section ? 1
                     : steps_between(run, sections[next - min<std::size_t>(next, 1)].second,
                                     sections[min(next, sections.size() - 1)].second);
      if (steps == 0) return {};
      found.missing.insert(found.missing.end(), run.gaps(), steps - 1);
      next += is_section ? 1 : 0;
    }
    return found;
  }

  /// Returns the steps in each gap of a run between sections with these spacings, or 0 if it fits
  /// neither. Where the spacing changes, one gap may have any width up to the coarser.
  double steps_between(const Run& run, double before, double after) const {
    const auto [finer, coarser] = std::minmax(before, after);
    if (!are_equal(finer, coarser) && run.gaps() == 1 && run.gap() < coarser) return 1;
    const double steps = steps_in(run.gap(), coarser);
    return steps > 0 ? steps : steps_in(run.gap(), finer);
  }

  double rounding_;
  std::vector<Run> runs_;
};

}  // namespace

Spacing spacing_of(Levels levels, double rounding) {
  if (!std::isfinite(mean_gap(levels))) return {};
  if (is_even(levels, rounding)) {
    return {Spacing::Kind::single, mean_gap(levels), mean_gap(levels),
            std::vector<double>(levels.size() - 1)};
  }
  // Positions in whole tenths may be exact, and a short series may have its spacing only once.
  for (const std::size_t least_gaps : {2, 1}) {
    for (const double assumed_rounding : {rounding, 0.0}) {
      Spacing found = Runs(levels, assumed_rounding).spacing(least_gaps);
      if (found.kind == Spacing::Kind::irregular) continue;
      const double missing = found.missing_in_all();
      // Any gaps are nearly multiples of a tiny one, and unequal gaps may add up to a drift.
      const bool is_plausible = least_gaps > 1 || (found.kind == Spacing::Kind::single &&
                                                   missing <= static_cast<double>(levels.size()));
      if (is_plausible && (missing > 0 || found.kind == Spacing::Kind::several)) return found;
    }
  }
  return {};
}

}  // namespace headrace::dicom
