#include "points/registration/reliance.hpp"

#include <headrace/points/box.hpp>
#include <unordered_map>

#include "points/registration/cells.hpp"

namespace headrace::points::registration {
namespace {

struct Object {
  std::vector<std::uint32_t> patches;
  BoundingBox box;
};

/// Joins the upright patches whose cells touch in the plan. Objects are in the order of their
/// first patches.
std::vector<Object> objects_among(std::span<const Patch> patches, double cell) {
  constexpr double most_cosine = 0.87;  // Ground is less steep than 30 degrees.
  const auto cell_of = [&](const Patch& patch) {
    return cell_at({patch.position[0], patch.position[1], 0}, 1 / cell);
  };
  std::unordered_map<std::uint64_t, std::vector<std::uint32_t>> left;
  std::vector<Cell> cells;
  for (std::uint32_t i = 0; i < patches.size(); ++i) {
    if (std::abs(patches[i].normal[2]) > most_cosine) continue;
    const auto [entry, is_new] = left.try_emplace(code_of(cell_of(patches[i])));
    entry->second.push_back(i);
    if (is_new) cells.push_back(cell_of(patches[i]));
  }
  std::vector<Object> objects;
  for (const Cell& first : cells) {
    Object object;
    for (std::vector<Cell> open = {first}; !open.empty();) {
      const Cell at = open.back();
      open.pop_back();
      const auto entry = left.extract(code_of(at));
      if (entry.empty()) continue;
      for (const std::uint32_t i : entry.mapped()) {
        object.patches.push_back(i);
        object.box.grow({patches[i].position, patches[i].position});
      }
      for (int near = 0; near < 9; ++near) {
        open.push_back({at[0] + near % 3 - 1, at[1] + near / 3 - 1, at[2]});
      }
    }
    if (!object.patches.empty()) objects.push_back(std::move(object));
  }
  return objects;
}

NormalEquations without(NormalEquations all, const NormalEquations& part) {
  std::ranges::transform(all.sums, part.sums, all.sums.begin(), std::minus());
  return all;
}

}  // namespace

std::optional<Reliance> find_reliance(
    std::span<const Patch> patches, const Evidence& all, const RelianceLimits& limits,
    const std::function<Evidence(std::vector<std::uint32_t>)>& evidence_of) {
  constexpr std::size_t least_patches = 10;  // Fewer cannot hold a direction.
  std::optional<Reliance> alone;
  std::optional<Reliance> contradicted;
  double largest = limits.most_shift;
  for (const auto& [rows, box] : objects_among(patches, limits.object_gap)) {
    if (rows.size() < least_patches) continue;
    const Evidence own = evidence_of(rows);
    const Vector place = scaled(added(box.low, box.high), 0.5);
    if (without(all.agreement, own.agreement).directions_below(limits.least_hold) > 0) {
      const double width = std::hypot(box.high[0] - box.low[0], box.high[1] - box.low[1]);
      if (width < limits.widest_movable) alone = Reliance{place};
    } else if (const double shift = length_of(without(all.fit, own.fit).solve()); shift > largest) {
      largest = shift;
      contradicted = Reliance{place, shift};
    }
  }
  return contradicted ? contradicted : alone;
}

}  // namespace headrace::points::registration
