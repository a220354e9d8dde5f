#include "collection/tile_cutting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <headrace/rounding.hpp>

#include "collection/tile_layout.hpp"
#include "pipeline/problems.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;

/// The tiles of site.laz with a side of 500 get their results in the folder site.laz.tiles-500.
constexpr std::string_view tiles_infix = ".tiles-";
constexpr double most_tiles_of_a_file = 100'000;

/// The squares have their edges at whole multiples of their size.
struct Squares {
  Squares(const Region& bounds, double size) {
    for (int axis = 0; axis < 2; ++axis) {
      first[axis] = std::floor(bounds.least[axis] / size);
      count[axis] = max(std::ceil(bounds.most[axis] / size) - first[axis], 1.0);
      // Points on the far edge of a square site are not worth a row of tiles of their own.
      const double last_width = bounds.most[axis] / size - (first[axis] + count[axis] - 1);
      if (count[axis] > 1 && last_width < 1e-3) --count[axis];
    }
  }

  std::array<double, 2> first{};
  std::array<double, 2> count{};
};

FoundInput part_of(const FoundInput& whole, const Squares& squares, std::array<int, 2> place,
                   double size) {
  FoundInput part = whole;
  part.name =
      fmt::format("{}{}{:.12g}/{:.12g}_{:.12g}", whole.name, tiles_infix, size,
                  (squares.first[0] + place[0]) * size, (squares.first[1] + place[1]) * size);
  // The outermost tiles reach to infinity, so that every row is in exactly one.
  Region region{{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}, {HUGE_VAL, HUGE_VAL, HUGE_VAL}};
  for (int axis = 0; axis < 2; ++axis) {
    const double square = squares.first[axis] + place[axis];
    if (place[axis] > 0) region.least[axis] = square * size;
    if (place[axis] + 1 < squares.count[axis]) region.most[axis] = (square + 1) * size;
  }
  part.region = region;
  Tile& tile = *part.tile;
  tile.area = region.within(tile.area);
  for (Region& each : tile.share) each = region.within(each);
  std::erase_if(tile.share, std::mem_fn(&Region::is_empty));
  std::erase_if(tile.neighbours, [&](const LocatedFile& file) {
    const bool is_far = file.bounds.within(tile.area.widened(tile.margin)).is_empty();
    if (is_far && file.path != tile.labelled) std::erase(part.context, file.path);
    return is_far;
  });
  return part;
}

}  // namespace

double TileCutter::stored_size(const FoundInput& input) {
  const fs::path result = settings_.output / input.name;
  const auto [folder, is_new] = stored_.try_emplace(result.parent_path());
  std::error_code error;
  const auto is_result = [&](const fs::directory_entry& entry) {
    return entry.path().native().ends_with("." + settings_.label);
  };
  for (const auto& entry :
       is_new ? fs::directory_iterator(folder->first, error) : fs::directory_iterator()) {
    const std::string name = entry.path().filename();
    const std::size_t infix = name.rfind(tiles_infix);
    if (infix == std::string::npos ||
        std::ranges::none_of(fs::directory_iterator(entry, error), is_result)) {
      continue;
    }
    folder->second[name.substr(0, infix)] = std::strtod(&name[infix + tiles_infix.size()], nullptr);
  }
  const auto found = folder->second.find(result.filename());
  return found != folder->second.end() ? found->second : 0;
}

double TileCutter::size_for(const FoundInput& input, const Extent& extent) {
  const double stored = stored_size(input);
  double size = size_ > 0 ? size_ : stored;
  if (size == 0 && extent.rows > most_rows_) {
    // This aims at a quarter of the limit, which leaves room for the margin and for denser parts.
    // Rounding up from 0.4 of a length never exceeds that length.
    size = round_up_125(0.4 * std::sqrt(static_cast<double>(most_rows_) / 4 / extent.density));
  }
  const fs::path whole = settings_.folder_named(input.name);
  std::error_code error;
  const bool has_whole = size > 0 && fs::exists(whole, error);
  if (has_whole && size_ == 0 && stored == 0) return 0;
  if (has_whole || (stored > 0 && std::abs(stored - size) > 1e-9 * size)) {
    throw UsageError(
        fmt::format("{} has results {} in {}; delete them, or use --name or -o for tiles of {}",
                    input.title(), has_whole ? "as a whole" : fmt::format("in tiles of {}", stored),
                    settings_.output.string(), size));
  }
  return size;
}

std::vector<FoundInput> TileCutter::cut(FoundInput input, const Extent& extent) {
  const double size = extent.rows > 0 ? size_for(input, extent) : 0;
  if (size == 0) return {std::move(input)};
  const Squares squares(input.tile->area, size);
  if (!(squares.count[0] * squares.count[1] <= most_tiles_of_a_file)) {
    throw UsageError(
        fmt::format("{} would be cut into more than 100,000 tiles of {}; give a larger --tile-size",
                    input.title(), size));
  }
  std::vector<FoundInput> parts;
  for (int row = 0; row < squares.count[1]; ++row) {
    for (int column = 0; column < squares.count[0]; ++column) {
      parts.push_back(part_of(input, squares, {column, row}, size));
    }
  }
  return parts;
}

}  // namespace headrace
