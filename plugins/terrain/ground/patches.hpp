// Cuts a cloud into patches that each fit a dense grid, so that strays, distant clusters and long
// corridors cost only the area that they cover. Work with a bounded reach gives the same result
// however the cloud is cut.
#pragma once

#include <functional>
#include <headrace/points/bounds.hpp>

#include "../scan_grid.hpp"
#include "../surface/layer.hpp"

namespace headrace::terrain {

/// A patch has the points that it is responsible for, followed by those within reach of them.
struct Patch {
  RasterGrid grid;
  Rows rows;
  std::size_t own_count = 0;
};

/// Patches are made of square blocks of this many cells a side.
inline constexpr double block_cells = 32;
/// Blocks are numbered up to this far either side of the origin, which reaches around the Earth.
inline constexpr double farthest_block = 0x1p23;
/// A patch has at most this many cells, besides those within reach of it.
inline constexpr double most_patch_cells = 0x1p24;

/// A block's points are a range of the rows in sorted order.
struct Block {
  std::array<std::int64_t, 2> at{};
  std::uint32_t first = 0;
  std::uint32_t count = 0;
};

/// Sorts `rows` by block, and returns the blocks that have points, sorted by `at`. It leaves out
/// points that are too far from the origin to be on Earth.
inline std::vector<Block> sort_into_blocks(Context& context, std::span<const Vector> positions,
                                           const RasterGrid lattice,
                                           std::span<std::uint32_t> rows) {
  constexpr double middle = farthest_block;
  constexpr int bits = 24;
  constexpr std::uint64_t nowhere = (std::uint64_t{1} << 2 * bits) - 1;
  Buffer key_buffer = context.buffer<std::uint64_t>(rows.size());
  const auto keys = key_buffer.as<std::uint64_t>();
  for_each(context, rows.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    const double x = floor(lattice.cell_of(positions[i][0]) / block_cells);
    const double y = floor(lattice.cell_of(positions[i][1]) / block_cells);
    rows[i] = static_cast<std::uint32_t>(i);
    keys[i] = max(fabs(x), fabs(y)) < middle - 1
                  ? static_cast<std::uint64_t>((x + middle) * 2 * middle + y + middle)
                  : nowhere;
  });
  sort(context, keys, rows, 2 * bits);
  const Buffer starts = indices_where(context, rows.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    return i == 0 || keys[i] != keys[i - 1];
  });
  const auto firsts = starts.as<std::uint32_t>();
  const auto blocks = context.scratch<Block>(firsts.size());
  for_each(context, blocks.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    const std::uint64_t key = keys[firsts[i]];
    const std::size_t end = i + 1 < firsts.size() ? firsts[i + 1] : rows.size();
    const auto half = static_cast<std::int64_t>(middle);
    blocks[i] = {{static_cast<std::int64_t>(key >> bits) - half,
                  static_cast<std::int64_t>(key % (1U << bits)) - half},
                 firsts[i],
                 key == nowhere ? 0 : static_cast<std::uint32_t>(end - firsts[i])};
  });
  std::vector<Block> found = context.download(blocks);
  if (found.back().count == 0) found.pop_back();
  return found;
}

/// Throws an `Error` if there are many blocks and most hold a single point, as they do when points
/// lie more than about 30 m apart. Each point would then cost a grid of its own, and have no
/// neighbour to be judged by. Strays count for little against the points of the scan itself.
inline void require_neighbours(const std::vector<Block>& blocks) {
  // This many blocks take a few seconds even if each is a patch.
  constexpr std::size_t always_affordable = 2000;
  constexpr double least_points_per_block = 1.5;
  if (blocks.size() <= always_affordable) return;
  double count = 0;
  for (const Block& block : blocks) count += block.count;
  if (count >= least_points_per_block * static_cast<double>(blocks.size())) return;
  throw Error(
      "the points lie about 30 m or more apart, which is too sparse to find the ground; a scan "
      "that states no units is taken to be in metres, so if it is in millimetres, say so with "
      R"(--set 'assume_crs=LOCAL_CS["Local",UNIT["millimetre",0.001]]')");
}

/// Holds the least and the greatest `at` of some blocks.
struct BlockRange {
  explicit BlockRange(std::span<const Block> blocks) : low(blocks[0].at), high(low) {
    for (const Block& block : blocks) {
      for (int axis = 0; axis < 2; ++axis) {
        low[axis] = min(low[axis], block.at[axis]);
        high[axis] = max(high[axis], block.at[axis]);
      }
    }
  }

  std::int64_t side(int axis) const { return high[axis] - low[axis] + 1; }
  bool contains(const Block& block) const {
    return block.at[0] >= low[0] && block.at[0] <= high[0] && block.at[1] >= low[1] &&
           block.at[1] <= high[1];
  }

  std::array<std::int64_t, 2> low;
  std::array<std::int64_t, 2> high;
};

/// Halves the blocks' range until each part is small enough and not mostly empty.
inline void group_blocks(std::span<Block> blocks, std::vector<std::span<const Block>>& groups) {
  // In a smaller range, the borders of two parts would cost more than the empty blocks.
  constexpr std::int64_t always_worth = 64;
  const BlockRange range(blocks);
  const std::int64_t area = range.side(0) * range.side(1);
  if (area <= 4 * std::ssize(blocks) + always_worth &&
      static_cast<double>(area) * block_cells * block_cells <= most_patch_cells) {
    groups.emplace_back(blocks);
    return;
  }
  const int axis = range.side(0) > range.side(1) ? 0 : 1;
  const std::int64_t middle = range.low[axis] + range.side(axis) / 2;
  const auto second = std::partition(blocks.begin(), blocks.end(),
                                     [&](const Block& block) { return block.at[axis] < middle; });
  group_blocks({blocks.begin(), second}, groups);
  group_blocks({second, blocks.end()}, groups);
}

/// Returns a group's blocks, followed by those of `all` that are up to `reach` blocks from its
/// range.
inline std::vector<Block> with_surroundings(std::span<const Block> group,
                                            const std::vector<Block>& all, std::int64_t reach) {
  std::vector<Block> blocks(group.begin(), group.end());
  const BlockRange range(group);
  for (std::int64_t x = range.low[0] - reach; x <= range.high[0] + reach; ++x) {
    const std::array first = {x, range.low[1] - reach};
    const std::array last = {x, range.high[1] + reach};
    for (auto block = std::ranges::lower_bound(all, first, {}, &Block::at);
         block != all.end() && block->at <= last; ++block) {
      if (!range.contains(*block)) blocks.push_back(*block);
    }
  }
  return blocks;
}

/// Returns the rows of the blocks' points, block after block.
inline Buffer rows_of(Context& context, const std::vector<Block>& blocks,
                      std::span<const std::uint32_t> sorted) {
  // Each pair is where a block starts in the result, and in `sorted`.
  std::vector<std::array<std::uint32_t, 2>> starts;
  std::uint32_t count = 0;
  for (const Block& block : blocks) {
    starts.push_back({count, block.first});
    count += block.count;
  }
  const auto pairs = context.upload<std::array<std::uint32_t, 2>>(starts);
  Buffer gathered = context.buffer<std::uint32_t>(count);
  const auto rows = gathered.as<std::uint32_t>();
  for_each(context, rows.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    std::size_t low = 0;
    for (std::size_t high = pairs.size(); high - low > 1;) {
      const std::size_t middle = (low + high) / 2;
      (pairs[middle][0] <= i ? low : high) = middle;
    }
    rows[i] = sorted[pairs[low][1] + (i - pairs[low][0])];
  });
  return gathered;
}

/// Calls `work` for patches that between them own each point once, unless it is absurdly far away.
/// The cloud must have points. `reach` is in cells of the lattice, which are a metre wide. Throws
/// an `Error` if the cloud states no units, and is far too sparse to be in metres.
inline void for_each_patch(Context& context, const PointCloud& cloud, const RasterGrid& lattice,
                           double reach, const std::function<void(const Patch&)>& work) {
  const auto bounds = points::bounding_box(context, cloud);
  const Box box{bounds.low, bounds.high};
  const double cells = cells_along(lattice, box, 0) * cells_along(lattice, box, 1);
  // Up to this many cells, one grid is quicker than sorting the points.
  const double worth_a_grid = 8 * static_cast<double>(cloud.count) + 0x1p18;
  if (box.farthest() / lattice.cell < farthest_block * block_cells &&
      cells <= min(worth_a_grid, +most_patch_cells)) {
    return work({covering(lattice, box), {cloud.count}, cloud.count});
  }
  const auto sorted = context.scratch<std::uint32_t>(cloud.count);
  const std::vector<Block> all = sort_into_blocks(context, cloud.positions(), lattice, sorted);
  if (all.empty()) return;
  if (cloud.layout->units == "unknown") require_neighbours(all);
  std::vector<Block> grouped = all;
  std::vector<std::span<const Block>> groups;
  group_blocks(grouped, groups);
  for (const std::span<const Block> group : groups) {
    context.keep_going();
    const std::vector<Block> blocks =
        with_surroundings(group, all, static_cast<std::int64_t>(std::ceil(reach / block_cells)));
    const BlockRange range(blocks);
    const Buffer rows = rows_of(context, blocks, sorted);
    Patch patch{lattice, {rows.as<std::uint32_t>().size(), rows.as<std::uint32_t>().data()}};
    for (const Block& block : group) patch.own_count += block.count;
    patch.grid.west = static_cast<double>(range.low[0]) * block_cells;
    patch.grid.north = static_cast<double>(range.high[1] + 1) * block_cells;
    patch.grid.columns = range.side(0) * static_cast<std::size_t>(block_cells);
    patch.grid.rows = range.side(1) * static_cast<std::size_t>(block_cells);
    work(patch);
  }
}

}  // namespace headrace::terrain
