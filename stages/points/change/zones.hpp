// Tells where the ground has risen or sunk from where only noise differs. A threshold for each cell
// would lose thin layers and the foot of every heap, and would still let some noise through. So
// windows of several sizes are tested, and each zone of change is then widened a little.
#pragma once

#include "points/change/height_grid.hpp"

namespace headrace::points {
inline namespace HEADRACE_PASS {

/// The windows reach this many cells to each side.
inline constexpr std::array<int, 3> window_reaches = {1, 3, 8};
/// A zone is widened by this many cells.
inline constexpr int zone_widening = 3;

/// No bend in the ground gives the heights a standard deviation of this many cells.
inline constexpr double rough_cells = 0.5;

/// A cell is compared with the ring this many cells around it, to tell whether it is a spike.
inline constexpr int spike_ring = 2;
/// A heap covers at least this many means. Interpolation spreads one stray point over about two.
inline constexpr double least_heap_means = 5;

struct Difference {
  /// Returns whether both scans have a wall or foliage here, and so no one height.
  HEADRACE_ANYWHERE bool is_rough(double cell) const {
    return least_variance > rough_cells * cell * rough_cells * cell;
  }

  float rise = NAN;
  float variance = 0;
  float weight = 0;          ///< This is the inverse of the variance that the cell adds to a mean.
  float share = 0;           ///< This is the lesser of the two `Height::share`.
  float least_variance = 0;  ///< This is the lesser of the two `Height::variance`.
};

inline Buffer differences_of(Context& context, std::span<const Height> later,
                             std::span<const Height> earlier, double cell) {
  // Even scans without noise have been rounded. This is in cells.
  constexpr double least_noise = 2e-4;

  Buffer buffer = context.buffer<Difference>(later.size());
  const auto differences = buffer.as<Difference>();
  for_each(context, later.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    const Height a = later[i];
    const Height b = earlier[i];
    differences[i] = Difference();
    if (std::isnan(a.height) || std::isnan(b.height)) return;
    const double least = least_noise * cell * least_noise * cell;
    differences[i] = {static_cast<float>(a.height - b.height),
                      static_cast<float>(a.variance + b.variance + least),
                      static_cast<float>(1 / (a.variance / a.share + b.variance / b.share + least)),
                      headrace::min(a.share, b.share), headrace::min(a.variance, b.variance)};
  });
  return buffer;
}

/// Gives a cell's share, and its rise and the square of its rise times that share.
struct RiseMoments {
  HEADRACE_ANYWHERE std::array<float, 3> operator()(std::size_t i) const {
    const Difference& cell = differences[i];
    if (std::isnan(cell.rise)) return {};
    return {cell.share, cell.share * cell.rise, cell.share * cell.rise * cell.rise};
  }
  const Difference* differences;
};

/// Returns the range of the rises on the square ring around a cell. It may be empty.
HEADRACE_ANYWHERE inline BoundingBoxN<1> rises_around(const CellGrid& grid,
                                                      const Difference* differences,
                                                      std::size_t index) {
  constexpr int ring = spike_ring;
  BoundingBoxN<1> range;
  for (int r = -ring; r <= ring; ++r) {
    for (int c = -ring; c <= ring; c += r == -ring || r == ring ? 1 : 2 * ring) {
      const std::int64_t column = grid.column_of(index) + c;
      const std::int64_t row = grid.row_of(index) + r;
      if (!grid.has(column, row)) continue;
      const double rise = differences[grid.index(column, row)].rise;
      if (!std::isnan(rise)) range.grow({{rise}, {rise}});
    }
  }
  return range;
}

/// Returns whether a cell and its neighbours stand out together from the ring around them, as the
/// top of a heap does. Some cell of that ring must have a rise.
HEADRACE_ANYWHERE inline bool is_on_heap(const CellGrid& grid, const Difference* differences,
                                         std::size_t index) {
  // These sum the share, and the rise and its square times the share, as `RiseMoments` gives them.
  std::array<double, 3> inner{};
  std::array<double, 3> outer{};
  for (int r = -spike_ring; r <= spike_ring; ++r) {
    for (int c = -spike_ring; c <= spike_ring; ++c) {
      const std::int64_t column = grid.column_of(index) + c;
      const std::int64_t row = grid.row_of(index) + r;
      if (!grid.has(column, row)) continue;
      const std::array<float, 3> moments = RiseMoments{differences}(grid.index(column, row));
      auto& sums = abs(r) < spike_ring && abs(c) < spike_ring ? inner : outer;
      for (int n = 0; n < 3; ++n) sums[n] += moments[n];
    }
  }
  const double level = outer[1] / outer[0];
  const double sum = inner[1] - level * inner[0];
  return sum * sum >= least_heap_means * (inner[2] - level * (inner[1] + sum));
}

/// Gives a cell that stands far out from level surroundings, as under a bird, their rise.
inline void remove_spikes(Context& context, const CellGrid grid,
                          std::span<Difference> differences) {
  constexpr double ranges = 4;  // The tip of a cone stands out by less than three.
  Buffer working = context.buffer<float>(grid.count());
  const auto rises = working.as<float>();
  for_each(context, grid.count(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    const Difference& own = differences[i];
    rises[i] = own.rise;
    // A spike also scatters the means around it.
    if (!(own.variance > grid.cell * grid.cell * rough_cells * rough_cells)) return;
    const BoundingBoxN<1> around = rises_around(grid, differences.data(), i);
    const double allowed = ranges * around.longest_side();
    if (around.low[0] <= around.high[0] &&
        around.squared_min_distance(PointN<1>{own.rise}) > allowed * allowed &&
        !is_on_heap(grid, differences.data(), i)) {
      rises[i] = static_cast<float>((around.low[0] + around.high[0]) / 2);
    }
  });
  for_each(context, grid.count(),
           [=] HEADRACE_ANYWHERE(std::size_t i) { differences[i].rise = rises[i]; });
}

/// Returns the sums of `term(index)`, a `std::array<float, N>`, over the square around each cell.
template <std::size_t N, class Term>
Buffer window_sums(Context& context, const CellGrid grid, std::int64_t reach, Term term) {
  using Sums = std::array<float, N>;
  Buffer working = context.buffer<Sums>(grid.count());
  Buffer buffer = context.buffer<Sums>(grid.count());
  const auto along_rows = working.as<Sums>();
  const auto sums = buffer.as<Sums>();
  const auto add_row = [=] HEADRACE_ANYWHERE(std::size_t i) {
    const std::int64_t column = grid.column_of(i);
    const std::size_t last = i + headrace::min(reach, grid.columns - 1 - column);
    Sums sum{};
    for (std::size_t other = i - headrace::min(reach, column); other <= last; ++other) {
      const Sums values = term(other);
      for (std::size_t n = 0; n < N; ++n) sum[n] += values[n];
    }
    along_rows[i] = sum;
  };
  const auto add_column = [=] HEADRACE_ANYWHERE(std::size_t i) {
    const std::int64_t row = grid.row_of(i);
    const std::size_t last = i + headrace::min(reach, grid.rows - 1 - row) * grid.columns;
    Sums sum{};
    for (std::size_t other = i - headrace::min(reach, row) * grid.columns; other <= last;
         other += grid.columns) {
      for (std::size_t n = 0; n < N; ++n) sum[n] += along_rows[other][n];
    }
    sums[i] = sum;
  };
  for_each(context, grid.count(), add_row, 8192);
  for_each(context, grid.count(), add_column, 8192);
  return buffer;
}

/// Gives a cell's weight, and its rise and its variance times that weight.
struct WeightedDifference {
  HEADRACE_ANYWHERE std::array<float, 3> operator()(std::size_t i) const {
    const Difference& cell = differences[i];
    if (std::isnan(cell.rise)) return {};
    return {cell.weight, cell.weight * cell.rise, cell.weight * cell.variance};
  }
  const Difference* differences;
};

/// Gives a cell's `RiseMoments`, and its least variance times its share.
struct HeapMoments {
  HEADRACE_ANYWHERE std::array<float, 4> operator()(std::size_t i) const {
    const std::array<float, 3> moments = RiseMoments{differences}(i);
    return {moments[0], moments[1], moments[2], moments[0] * differences[i].least_variance};
  }
  const Difference* differences;
};

struct ZoneVote {
  HEADRACE_ANYWHERE std::array<float, 1> operator()(std::size_t i) const {
    return {static_cast<float>(zones[i])};
  }
  const std::int8_t* zones;
};

/// Gives each cell that is in no zone yet the sign of its window's mean, if that is beyond doubt.
inline void test_windows(Context& context, std::span<const std::array<float, 3>> windows,
                         double registration_error, std::span<std::int8_t> zones) {
  // There are millions of windows, and their variances are only estimates.
  constexpr double deviations = 6;
  // Interpolation errs by this share of the roughness on bent ground, which no mean reduces.
  constexpr double bias = 0.4;

  for_each(context, zones.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    const double weight = windows[i][0];
    if (zones[i] != 0 || weight == 0) return;
    const double rise = windows[i][1] / weight;
    const double noise = sqrt((deviations * deviations + bias * bias * windows[i][2]) / weight);
    if (fabs(rise) > noise + confidence_95 * registration_error) zones[i] = rise > 0 ? 1 : -1;
  });
}

/// Does the same where all cells of a window agree, however rough the ground is.
inline void test_agreement(Context& context, const CellGrid& grid, const Difference* differences,
                           double registration_error, std::span<std::int8_t> zones) {
  constexpr double least_means = 16;
  constexpr double deviations = 2;
  const Buffer sums =
      window_sums<3>(context, grid, window_reaches.back(), RiseMoments{differences});
  const auto windows = sums.as<std::array<float, 3>>();
  for_each(context, zones.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    const double means = windows[i][0];
    if (zones[i] != 0 || means < least_means) return;
    const double rise = windows[i][1] / means;
    const double scatter = sqrt(headrace::max(windows[i][2] / means - rise * rise, 0.0));
    if (fabs(rise) > deviations * scatter + confidence_95 * registration_error) {
      zones[i] = rise > 0 ? 1 : -1;
    }
  });
}

/// Does the same for a heap or a pit that is only a few cells wide. Its own shape scatters the
/// means about their planes, so `test_windows` takes it for noise however high it is. If nothing
/// had changed, a cell would be only as rough as the ground around it and as the smoother scan, so
/// the heap is judged against those. `around` holds wide sums of `WeightedDifference`.
inline void test_heaps(Context& context, std::span<const std::array<float, 4>> heaps,
                       std::span<const std::array<float, 3>> around, const Difference* differences,
                       double registration_error, std::span<std::int8_t> zones) {
  constexpr double deviations = 6;
  for_each(context, zones.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    const double sum = heaps[i][1];
    if (zones[i] != 0 || sum == 0) return;
    // A flat heap of this height, which covers `sum / height` means, has the window's moments.
    const double height = heaps[i][2] / sum;
    if (!(sum / height >= least_heap_means && differences[i].rise / height >= 0.5)) return;
    const double variance = around[i][2] / around[i][0] + 2 * heaps[i][3] / heaps[i][0];
    if (fabs(height) > deviations * sqrt(variance) + confidence_95 * registration_error) {
      zones[i] = height > 0 ? 1 : -1;
    }
  });
}

/// Returns 1 for each cell of fill, -1 for each cell of cut and 0 for the rest. A rough cell gets
/// the rise of the smooth ground around it.
inline std::span<std::int8_t> find_zones(Context& context, const CellGrid& grid,
                                         std::span<Difference> differences,
                                         double registration_error) {
  // These sums come first, since the rim that is left of a spike would look like a low heap.
  const Buffer heaps =
      window_sums<4>(context, grid, window_reaches[1], HeapMoments{differences.data()});
  remove_spikes(context, grid, differences);
  const auto zones = filled<std::int8_t>(context, grid.count(), 0);
  const auto smoothed = context.scratch<float>(grid.count());
  for (const int reach : window_reaches) {
    const Buffer sums =
        window_sums<3>(context, grid, reach, WeightedDifference{differences.data()});
    const auto windows = sums.as<std::array<float, 3>>();
    test_windows(context, windows, registration_error, zones);
    if (reach == window_reaches.back()) {
      test_heaps(context, heaps.as<std::array<float, 4>>(), windows, differences.data(),
                 registration_error, zones);
    }
    if (reach != window_reaches[1]) continue;
    for_each(context, grid.count(), [=] HEADRACE_ANYWHERE(std::size_t i) {
      if (differences[i].is_rough(grid.cell)) smoothed[i] = windows[i][1] / windows[i][0];
    });
  }
  test_agreement(context, grid, differences.data(), registration_error, zones);
  const Buffer sums = window_sums<1>(context, grid, zone_widening, ZoneVote{zones.data()});
  const auto votes = sums.as<float>();
  for_each(context, grid.count(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    if (zones[i] == 0 && votes[i] != 0) zones[i] = votes[i] > 0 ? 1 : -1;
    if (differences[i].is_rough(grid.cell)) differences[i].rise = smoothed[i];
  });
  return zones;
}

}  // namespace HEADRACE_PASS
}  // namespace headrace::points
