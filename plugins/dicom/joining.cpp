#include "joining.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <ranges>

#include "geometry/scouts.hpp"
#include "geometry/stacking.hpp"

namespace headrace::dicom {
namespace {

/// An archive's outlines are all held at once, so this keeps only what it must of a frame.
struct OutlineFrame {
  Vector position;
  double thickness;
  double number;
  std::size_t phase;     ///< A hash of the phase keys.
  std::size_t instance;  ///< A hash of the instance UID.
};

struct Outline {
  std::array<std::int64_t, 2> size{};
  Frame reference;
  Vector normal{};
  /// They are sorted along the normal. There are none if the files are damaged.
  std::vector<OutlineFrame> frames;
};

/// Holds the parts that have been found to belong together.
class Assembly {
 public:
  bool accepts(const Outline& part) const {
    // A damaged part must fail its series, which would otherwise just seem shorter.
    if (part.frames.empty() || first_ == nullptr) return true;
    if (part.size != first_->size || !have_same_pixel_spacing(part.reference, first_->reference) ||
        !have_same_orientation(part.reference, first_->reference) || !is_in_line(part)) {
      return false;
    }
    std::map<Place, std::size_t> own;
    for (const OutlineFrame& frame : part.frames) own.emplace(place_of(frame), frame.instance);
    std::size_t repeated = 0;
    for (const auto& [place, instance] : own) {
      const auto found = instances_.find(place);
      if (found == instances_.end()) continue;
      if (found->second != instance) return false;
      ++repeated;
    }
    return repeated < min(own.size(), instances_.size());
  }

  void add(std::size_t index, const Outline& part) {
    indices.push_back(index);
    if (part.frames.empty()) return;
    if (first_ == nullptr) first_ = &part;
    ends_ = ends_with(part);
    parts_.push_back(&part);
    for (const OutlineFrame& frame : part.frames) {
      instances_.emplace(place_of(frame), frame.instance);
    }
  }

  /// Two unrelated stacks that run through each other may fit a fine grid, but leave much of it
  /// empty.
  bool stacks() const {
    if (parts_.size() < 2) return true;
    std::vector<Frame> frames;
    double summed_lengths = 0;
    for (const Outline* part : parts_) {
      summed_lengths +=
          height_of(part->frames.back().position) - height_of(part->frames.front().position);
      for (const OutlineFrame& frame : part->frames) {
        frames.push_back({.position = frame.position,
                          .spacing = {1, 1, frame.thickness},
                          .number = frame.number});
      }
    }
    const std::vector<Pile> piles = piles_of(frames, first_->normal);
    if (piles.size() < 2) return true;
    const Spacing spacing = spacing_of(piles, first_->normal);
    const bool are_interleaved = summed_lengths > height_of(ends_[1]) - height_of(ends_[0]);
    const bool is_sparse = 4 * spacing.missing_in_all() > static_cast<double>(piles.size());
    return spacing.kind != Spacing::Kind::irregular && !(are_interleaved && is_sparse);
  }

  std::vector<std::size_t> indices;

 private:
  /// A place is a height in micrometres, and a phase.
  using Place = std::pair<double, std::size_t>;

  double height_of(const Vector& position) const { return dot(position, first_->normal); }
  Place place_of(const OutlineFrame& frame) const {
    return {std::round(1000 * height_of(frame.position)), frame.phase};
  }

  std::array<Vector, 2> ends_with(const Outline& part) const {
    const Vector& low = part.frames.front().position;
    const Vector& high = part.frames.back().position;
    if (parts_.empty()) return {low, high};
    return {height_of(low) < height_of(ends_[0]) ? low : ends_[0],
            height_of(high) > height_of(ends_[1]) ? high : ends_[1]};
  }

  bool is_in_line(const Outline& part) const {
    constexpr double tolerance_mm = 0.5;
    const auto [low, high] = ends_with(part);
    const double length = height_of(high) - height_of(low);
    for (const Vector& position :
         {ends_[0], ends_[1], part.frames.front().position, part.frames.back().position}) {
      const double share = length > 0 ? (height_of(position) - height_of(low)) / length : 0;
      const Vector on_line = added(low, scaled(offset_between(low, high), share));
      if (!(norm(offset_between(on_line, position)) < tolerance_mm)) return false;
    }
    return true;
  }

  const Outline* first_ = nullptr;
  std::vector<const Outline*> parts_;
  std::array<Vector, 2> ends_{};
  std::map<Place, std::size_t> instances_;
};

}  // namespace

std::any outline_of(std::span<const Header* const> slices) {
  std::vector<Frame> frames;
  for (std::size_t i = 0; i < slices.size(); ++i) {
    for (const Frame& frame : slices[i]->frames) frames.emplace_back(frame).file = i;
  }
  Outline outline;
  if (frames.empty()) return outline;
  try {
    drop_unmarked_scouts(frames);
    outline.normal = normal_of(frames.front());
  } catch (const Error&) {
    return outline;  // Reading the series will say what is wrong with it.
  }
  outline.reference = frames.front();
  outline.size = slices[outline.reference.file]->size;
  outline.frames.reserve(frames.size());
  const std::hash<std::string_view> hash;
  for (const Frame& frame : frames) {
    const std::string_view keys(reinterpret_cast<const char*>(frame.phase_keys.data()),
                                sizeof(frame.phase_keys));
    outline.frames.push_back({frame.position, frame.spacing[2], frame.number, hash(keys),
                              hash(slices[frame.file]->instance)});
  }
  std::ranges::sort(outline.frames, {},
                    [&](const OutlineFrame& frame) { return dot(frame.position, outline.normal); });
  return outline;
}

std::vector<SeriesJoin> join_parts(std::span<const std::any* const> outlines) {
  // An anonymised archive may have one identity throughout, so a part is offered only to the latest
  // assemblies, which keeps the time linear.
  constexpr std::size_t max_tries = 32;
  std::vector<Assembly> assemblies;
  for (std::size_t i = 0; i < outlines.size(); ++i) {
    const auto& part = std::any_cast<const Outline&>(*outlines[i]);
    const auto latest = assemblies | std::views::reverse | std::views::take(max_tries);
    const auto found =
        std::ranges::find_if(latest, [&](const Assembly& each) { return each.accepts(part); });
    (found != latest.end() ? *found : assemblies.emplace_back()).add(i, part);
  }
  std::vector<SeriesJoin> joins;
  for (const Assembly& assembly : assemblies) {
    if (assembly.indices.size() < 2) continue;
    joins.push_back(
        {assembly.indices, assembly.stacks() ? "" : "their slices do not stack evenly"});
  }
  return joins;
}

}  // namespace headrace::dicom
