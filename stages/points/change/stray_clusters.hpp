// Empties the cells in which only one scan has a small cluster of points far above or below its
// ground, such as birds, dust or multipath. A real pile hides the ground under it, whereas the scan
// still has its ground among the cells of such a cluster. The search runs on the host.
#pragma once

#include <algorithm>
#include <map>
#include <mutex>

#include "points/change/height_ranges.hpp"

namespace headrace::points {
inline namespace HEADRACE_PASS {

/// Looks for clusters on one side of the ground, on one level of the grid.
class ClusterSearch {
 public:
  /// `levels` starts with the finest and ends with the one to search. `other` is that level of the
  /// other scan. `sign` is 1 to look above the ground, and -1 to look below it.
  ClusterSearch(std::span<const HeightRanges> levels, const HeightRanges& other, float sign)
      : levels_(levels), own_(levels.back()), other_(other), sign_(sign) {}

  /// Adds the indices of the finest cells that hold strays.
  void find(Context& context, std::vector<std::size_t>& strays) const {
    Gaps gaps = find_gaps(context);
    while (!gaps.empty()) {
      const Cluster cluster = take_cluster(gaps);
      if (!is_stray(cluster)) continue;
      for (const auto& [index, gap] : cluster.cells) {
        CellBox box = own_.box_of(index);
        for (std::size_t level = 1; level < levels_.size(); ++level) box = box.doubled();
        levels_[0].visit(box, [&](std::size_t at) {
          if (upright(levels_[0].cells[at]).high > gap) strays.push_back(at);
        });
      }
    }
  }

 private:
  /// A cell is compared with those this far to each side.
  static constexpr std::int64_t reach = 2;

  /// For each cell that has points beyond an empty gap, this gives a height within that gap.
  using Gaps = std::map<std::size_t, float>;

  struct Cluster {
    Gaps cells;
    CellBox box;
  };

  /// Turns a range over when the search is below the ground, so the rest need only look upwards.
  HeightRange upright(const HeightRange& range) const {
    return sign_ > 0 ? range : HeightRange{-range.high, -range.low};
  }

  /// Returns a height in the lowest gap under a cell's top that leads to points where the other
  /// scan has none.
  std::optional<float> gap_under(std::size_t index) const {
    constexpr float least_gap_cells = 1.5;
    const float least_gap = least_gap_cells * static_cast<float>(own_.width);
    const float top = upright(own_.cells[index]).high;
    HeightRange known = upright(other_.cells[index]);
    const auto is_known = [&](float height) {
      return height > known.low - least_gap / 2 && height < known.high + least_gap / 2;
    };
    if (own_.cells[index].is_empty() || is_known(top)) return std::nullopt;
    const CellBox window = own_.box_of(index).widened(reach);
    other_.visit(window, [&](std::size_t at) { known.grow(upright(other_.cells[at])); });
    if (known.is_empty() || is_known(top)) return std::nullopt;
    std::vector<float> heights;
    own_.visit(window, [&](std::size_t at) {
      const HeightRange range = upright(own_.cells[at]);
      if (!range.is_empty()) heights.insert(heights.end(), {range.low, range.high});
    });
    std::ranges::sort(heights);
    const auto gap = std::ranges::adjacent_find(heights, [&](float below, float above) {
      return above - below > least_gap && !is_known(above);
    });
    if (gap == heights.end() || *gap >= top) return std::nullopt;
    return *gap + least_gap / 2;
  }

  Gaps find_gaps(Context& context) const {
    Gaps gaps;
    std::mutex mutex;
    context.split(own_.cells.size(), 16384, [&](std::size_t i, std::size_t end) {
      Gaps found;
      for (; i < end; ++i) {
        if (const auto gap = gap_under(i)) found.emplace(i, *gap);
      }
      const std::lock_guard lock(mutex);
      gaps.merge(found);
    });
    return gaps;
  }

  /// Removes the first cell from `gaps`, with all that are joined to it by steps within the reach.
  Cluster take_cluster(Gaps& gaps) const {
    std::vector<std::size_t> open = {gaps.begin()->first};
    Cluster cluster{{}, own_.box_of(open.back())};
    cluster.cells.insert(gaps.extract(gaps.begin()));
    while (!open.empty()) {
      const CellBox cell = own_.box_of(open.back());
      open.pop_back();
      cluster.box.grow(cell);
      own_.visit(cell.widened(reach), [&](std::size_t at) {
        if (cluster.cells.insert(gaps.extract(at)).inserted) open.push_back(at);
      });
    }
    return cluster;
  }

  /// Returns the share of the cells in a box that have no points, other than those of `left_out`.
  static double empty_share(const HeightRanges& level, const CellBox& box, const Gaps& left_out) {
    double empty = 0.5;  // The share is never 0, however few cells show it.
    double all = 1;
    level.visit(box, [&](std::size_t at) {
      empty += level.cells[at].is_empty() ? 1 : 0;
      all += left_out.contains(at) ? 0 : 1;
    });
    return empty / all;
  }

  /// Returns whether a cluster is small, and lacks the ground in no more of its cells than chance
  /// explains. Only the finest level on which most cells have points can tell.
  bool is_stray(const Cluster& cluster) const {
    constexpr std::int64_t widest = 24;  // Heights are interpolated across this many cells.
    constexpr double most_empty = 0.35;
    constexpr double least_empty_when_finer = 0.25;
    const CellBox& box = cluster.box;
    if (max(box.east - box.west, box.north - box.south) * own_.width >= widest) return false;
    const CellBox around = box.widened(reach + 1);
    const double chance = empty_share(own_, around, cluster.cells);
    if (chance > most_empty) return false;
    if (levels_.size() > 1 &&
        empty_share(levels_[levels_.size() - 2], around.doubled(), {}) < least_empty_when_finer) {
      return false;
    }
    const auto hidden = std::ranges::count_if(cluster.cells, [&](const auto& cell) {
      return upright(own_.cells[cell.first]).low > cell.second;
    });
    // A low cluster may well be a container or a trench, so less evidence makes it real.
    constexpr float low_cells = 3;
    const bool is_low = std::ranges::all_of(cluster.cells, [&](const auto& cell) {
      return upright(own_.cells[cell.first]).high - cell.second <
             low_cells * static_cast<float>(own_.width);
    });
    const double deviations = is_low ? 0.5 : 3;
    const double expected = chance * static_cast<double>(cluster.cells.size());
    return static_cast<double>(hidden) <
           expected + deviations * std::sqrt(expected * (1 - chance)) + 1;
  }

  std::span<const HeightRanges> levels_;
  const HeightRanges& own_;
  const HeightRanges& other_;
  float sign_;
};

inline void empty_cells(Context& context, std::span<CellSums> sums,
                        std::vector<std::size_t> indices) {
  if (indices.empty()) return;
  std::ranges::sort(indices);
  indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
  const auto listed = context.upload(std::span<const std::size_t>(indices));
  for_each(context, listed.size(),
           [=] HEADRACE_ANYWHERE(std::size_t i) { sums[listed[i]] = CellSums(); });
}

/// `sums` are those of the two scans. The heights of the emptied cells are later interpolated.
inline void remove_stray_clusters(Context& context, const CellGrid& grid,
                                  const BoundingBox& covered,
                                  const std::array<std::span<CellSums>, 2>& sums) {
  constexpr std::size_t searched_levels = 3;
  std::array<std::vector<HeightRanges>, 2> levels;
  std::array<std::vector<std::size_t>, 2> strays;
  for (std::size_t level = 0; level < searched_levels; ++level) {
    for (const int scan : {0, 1}) {
      levels[scan].push_back(level == 0 ? download_ranges(context, grid, covered, sums[scan])
                                        : levels[scan].back().halved(context));
    }
    for (const int scan : {0, 1}) {
      for (const float sign : {1.0F, -1.0F}) {
        context.keep_going();
        ClusterSearch(levels[scan], levels[1 - scan].back(), sign).find(context, strays[scan]);
      }
    }
  }
  for (const int scan : {0, 1}) empty_cells(context, sums[scan], std::move(strays[scan]));
}

}  // namespace HEADRACE_PASS
}  // namespace headrace::points
