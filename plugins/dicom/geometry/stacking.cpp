#include "stacking.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <headrace/error.hpp>
#include <numbers>

#include "directions.hpp"

namespace headrace::dicom {
namespace {

using Piles = std::vector<Pile>;

/// A grid has at most this many slices for each that the series has.
constexpr double max_growth = 4;

/// Returns how far rounding may have moved one frame relative to another, along each axis. It is
/// 0.1 mm where all coordinates are whole tenths, and likewise for hundredths. Coarser rounding
/// cannot be told from uneven spacing.
Vector rounding_of(const Piles& piles) {
  Vector rounding{};
  for (int axis = 0; axis < 3; ++axis) {
    for (const double unit : {0.01, 0.1}) {
      const auto is_whole = [&](const Pile& pile) {
        return std::abs(std::remainder(pile.front().position[axis], unit)) < 1e-4;
      };
      if (std::ranges::all_of(piles, is_whole)) rounding[axis] = unit;
    }
  }
  return rounding;
}

struct Grid {
  double spacing = 0;
  /// Each pile lies this many slices of the grid from the first.
  std::vector<double> places;
};

double gap_after(std::size_t i, const Piles& piles, const Vector& normal) {
  return dot(offset_between(piles[i].front().position, piles[i + 1].front().position), normal);
}

std::string names_around(std::size_t gap, const Piles& piles, const Files& files) {
  return fmt::format("{} and {}", name_of(piles[gap].front(), files),
                     name_of(piles[gap + 1].front(), files));
}

[[noreturn]] void refuse_uneven(const Piles& piles, const Vector& normal, const Files& files) {
  std::vector<double> gaps(piles.size() - 1);
  for (std::size_t i = 0; i < gaps.size(); ++i) gaps[i] = gap_after(i, piles, normal);
  const auto [smallest, largest] = std::ranges::minmax_element(gaps);
  throw Error(fmt::format("the slices' spacing is uneven, from {:.4g} mm to {:.4g} between {}",
                          *smallest, *largest, names_around(largest - gaps.begin(), piles, files)));
}

/// Throws if slices are missing, unless they are to be salvaged and can be. Returns their number.
double check_missing(const Spacing& spacing, const Piles& piles, const Vector& normal, bool salvage,
                     const Files& files) {
  const double count = spacing.missing_in_all();
  const bool are_few = count <= (max_growth - 1) * static_cast<double>(piles.size());
  if (count == 0 || (salvage && are_few)) return count;
  const auto widest = std::ranges::max_element(spacing.missing);
  const std::size_t i = widest - spacing.missing.begin();
  const double gap = gap_after(i, piles, normal);
  throw Error(fmt::format(
      "a slice is missing between {}: they are {:.4g} mm apart, and others {:.4g}{}",
      names_around(i, piles, files), gap, gap / (*widest + 1),
      are_few ? salvage_hint : "; too many are missing for salvage=true to interpolate them"));
}

/// With several spacings, the grid starts at the first pile and has the finest, as in dcm2niix.
Grid grid_of(const Spacing& spacing, const Piles& piles, const Vector& normal) {
  const bool is_single = spacing.kind == Spacing::Kind::single;
  Grid grid{spacing.finest, {0}};
  double length = 0;
  for (std::size_t i = 0; i + 1 < piles.size(); ++i) {
    length += gap_after(i, piles, normal);
    grid.places.push_back(is_single ? grid.places.back() + 1 + spacing.missing[i] : length);
  }
  if (is_single) return {length / grid.places.back(), grid.places};
  constexpr double negligible = 0.02;
  const double steps =
      min(length / spacing.finest, max_growth * static_cast<double>(piles.size()) - 1);
  if (std::abs(std::remainder(steps, 1.0)) < negligible) grid.spacing = length / std::round(steps);
  for (double& place : grid.places) {
    place /= grid.spacing;
    // A slice that is on the grid but for the rounding of its position keeps its values.
    if (std::abs(std::remainder(place, 1.0)) < min(negligible, 0.011 / grid.spacing)) {
      place = std::round(place);
    }
  }
  return grid;
}

/// Returns the step from one slice of the grid to the next. Throws unless all frames lie on one
/// line.
Vector step_of(const Grid& grid, const Piles& piles, const Vector& normal, const Files& files) {
  const Frame& first = piles.front().front();
  const double slack = 0.1 * min(first.spacing[0], first.spacing[1]) + 0.011;
  const double rounding = norm(rounding_of(piles));
  const auto sideways = [&](const Frame& frame) {
    const Vector offset = offset_between(first.position, frame.position);
    return offset_between(scaled(normal, dot(offset, normal)), offset);
  };
  const auto is_off = [&](const Frame& frame, double place, const Vector& drift) {
    // Headers round the directions too, and that error grows over the length of a scan.
    return norm(offset_between(scaled(drift, place), sideways(frame))) >
           slack + rounding + 2e-4 * place * grid.spacing;
  };
  Vector drift{};
  if (is_off(piles.back().front(), grid.places.back(), drift)) {
    drift = scaled(sideways(piles.back().front()), 1 / grid.places.back());
  }
  for (std::size_t i = 0; i < piles.size(); ++i) {
    for (const Frame& frame : piles[i]) {
      if (!is_off(frame, grid.places[i], drift)) continue;
      throw Error(
          fmt::format("the slices do not lie on one line, as {} shows", name_of(frame, files)));
    }
  }
  if (norm(drift) > grid.spacing) {
    throw Error(
        fmt::format("the slices are sheared by {:.3g} degrees, which is more than a gantry tilts",
                    std::atan2(norm(drift), grid.spacing) * 180 / std::numbers::pi));
  }
  return added(scaled(normal, grid.spacing), drift);
}

void add_phase(const Phase& phase, const Grid& grid, Stack& stack) {
  std::size_t slice = 0;
  double before = 0;
  for (std::size_t i = 0; i < phase.size(); ++i) {
    if (phase[i] == nullptr) continue;
    const double place = grid.places[i];
    for (; static_cast<double>(slice) <= place; ++slice) {
      const auto at = static_cast<double>(slice);
      stack.slices.push_back(
          at == place ? GridSlice{stack.frames.size()}
                      : GridSlice{stack.frames.size() - 1, (at - before) / (place - before)});
    }
    stack.frames.push_back(*phase[i]);
    before = place;
  }
}

}  // namespace

Spacing spacing_of(const Piles& piles, const Vector& normal) {
  std::vector<Level> levels;
  for (const Pile& pile : piles) {
    // The lowest instance number at a position is that of one phase throughout.
    const Frame& frame = *std::ranges::min_element(pile, {}, &Frame::number);
    levels.push_back({dot(pile.front().position, normal), frame.spacing[2], frame.number});
  }
  return spacing_of(levels, dot(rounding_of(piles),
                                {std::abs(normal[0]), std::abs(normal[1]), std::abs(normal[2])}));
}

Stack stack_of(const std::vector<Frame>& frames, bool salvage, const Files& files) {
  const Vector normal = normal_of(frames.front());
  const Piles piles = piles_of(frames, normal);
  const std::vector<Phase> phases = phases_of(piles, salvage, files);
  Stack stack;
  stack.phases = phases.size();
  Grid grid{frames.front().spacing[2], {0}};
  std::size_t missing = phases.size() * piles.size() - frames.size();
  if (piles.size() > 1) {
    const Spacing spacing = spacing_of(piles, normal);
    if (spacing.kind == Spacing::Kind::irregular) refuse_uneven(piles, normal, files);
    missing += phases.size() *
               static_cast<std::size_t>(check_missing(spacing, piles, normal, salvage, files));
    grid = grid_of(spacing, piles, normal);
    if (spacing.kind == Spacing::Kind::several) {
      stack.warnings.push_back(
          {"uneven_spacing",
           fmt::format(
               "the slices are from {:.4g} to {:.4g} mm apart, and were resampled to {:.4g}",
               spacing.finest, spacing.coarsest, grid.spacing)});
    }
  }
  if (missing > 0) {
    stack.warnings.push_back({"missing_slices", "missing slices were interpolated", missing, true});
  }
  stack.step = step_of(grid, piles, normal, files);
  for (const Phase& phase : phases) add_phase(phase, grid, stack);
  return stack;
}

}  // namespace headrace::dicom
