#include "repeats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <headrace/random_file.hpp>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "../pixels/pixel_reader.hpp"
#include "directions.hpp"

namespace headrace::dicom {
namespace {

bool have_same_frames(const Header& a, const Header& b) {
  return a.size == b.size && a.pixels.scalar == b.pixels.scalar &&
         std::ranges::equal(a.frames, b.frames, [](Frame own, const Frame& other) {
           own.file = other.file;
           own.number = other.number;
           return own == other;
         });
}

/// Returns the phases of equally large piles, if the phase key with this index separates them. It
/// does so if all its values in one phase are below all those in the next.
std::optional<std::vector<Phase>> phases_by(std::size_t key, std::span<const Pile> piles) {
  const auto value = [&](const Frame* frame) { return frame->phase_keys.at(key); };
  std::vector<Phase> phases(piles.front().size());
  for (const Pile& pile : piles) {
    std::vector<const Frame*> sorted;
    for (const Frame& frame : pile) sorted.push_back(&frame);
    std::ranges::sort(sorted, {}, value);
    for (std::size_t i = 0; i < phases.size(); ++i) phases[i].push_back(sorted[i]);
  }
  for (std::size_t i = 1; i < phases.size(); ++i) {
    if (!(value(std::ranges::min(phases[i], {}, value)) >
          value(std::ranges::max(phases[i - 1], {}, value)))) {
      return std::nullopt;
    }
  }
  return phases;
}

/// Returns phases that lack frames, if each has one value of the key and has both its ends.
std::optional<std::vector<Phase>> incomplete_phases_by(std::size_t key,
                                                       const std::vector<Pile>& piles) {
  std::map<double, std::size_t> indices;
  for (const Frame& frame : piles.front()) indices[frame.phase_keys.at(key)] = 0;
  std::size_t frames = 0;
  for (const Pile& pile : piles) frames += pile.size();
  if (indices.size() * piles.size() > 2 * frames) return std::nullopt;
  std::vector<Phase> phases;
  for (auto& [value, index] : indices) {
    index = phases.size();
    phases.emplace_back(piles.size());
  }
  for (std::size_t i = 0; i < piles.size(); ++i) {
    for (const Frame& frame : piles[i]) {
      const auto found = indices.find(frame.phase_keys.at(key));
      if (found == indices.end() || phases[found->second][i] != nullptr) return std::nullopt;
      phases[found->second][i] = &frame;
    }
  }
  return piles.back().size() == phases.size() ? std::optional(phases) : std::nullopt;
}

}  // namespace

void drop_copies(std::vector<Frame>& frames, const std::vector<Header>& headers,
                 const Files& files) {
  std::map<std::tuple<std::string, Vector, decltype(Frame::phase_keys)>, std::size_t> originals;
  std::set<std::size_t> copies;
  std::vector<Frame> original_frames;
  std::vector<Frame> suspect_frames;
  for (const Frame& frame : frames) {
    const Header& header = headers[frame.file];
    if (frame.index > 0) continue;
    const auto [original, is_new] =
        originals.try_emplace({header.instance, frame.position, frame.phase_keys}, frame.file);
    if (is_new || !have_same_frames(header, headers[original->second])) continue;
    copies.insert(frame.file);
    std::ranges::copy(headers[original->second].frames, std::back_inserter(original_frames));
    std::ranges::copy(header.frames, std::back_inserter(suspect_frames));
  }
  // An opaque file is decoded each time that the reader turns to it, so each side has a reader.
  PixelReader original_pixels(original_frames, headers, files);
  PixelReader suspect_pixels(suspect_frames, headers, files);
  std::string original;
  std::string suspect;
  for (const Frame& frame : suspect_frames) {
    original_pixels.next(original);
    suspect_pixels.next(suspect);
    if (original != suspect) copies.erase(frame.file);
  }
  std::erase_if(frames, [&](const Frame& frame) { return copies.contains(frame.file); });
}

std::vector<Pile> piles_of(std::vector<Frame> frames, const Vector& normal) {
  const auto height = [&](const Frame& frame) { return dot(frame.position, normal); };
  std::ranges::stable_sort(frames, {}, height);
  const auto gap = [&](std::size_t i) { return height(frames[i]) - height(frames[i - 1]); };
  double widest = 0;
  for (std::size_t i = 1; i < frames.size(); ++i) widest = max(widest, gap(i));
  const double tolerance = clamp(0.01 * widest, 1e-4, 0.011);
  std::vector<Pile> piles;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    if (i == 0 || gap(i) >= tolerance) piles.emplace_back();
    piles.back().push_back(frames[i]);
  }
  return piles;
}

std::vector<Phase> phases_of(const std::vector<Pile>& piles, bool salvage, const Files& files) {
  const auto [fewest, most] =
      std::ranges::minmax_element(piles, {}, [](const Pile& pile) { return pile.size(); });
  for (std::size_t key = 0; key < Frame().phase_keys.size(); ++key) {
    if (fewest->size() == most->size()) {
      if (auto phases = phases_by(key, piles)) return *phases;
    } else if (phases_by(key, std::span(most, 1))) {
      const auto phases = incomplete_phases_by(key, piles);
      if (phases && salvage) return *phases;
      throw Error(
          fmt::format("a slice is missing from a phase, or two acquisitions overlap: the position "
                      "of {} has {} phases, and that "
                      "of {} has {}{}",
                      name_of(most->front(), files), most->size(), name_of(fewest->front(), files),
                      fewest->size(), phases ? salvage_hint : ""));
    }
  }
  throw Error(
      fmt::format("{} and {} lie at one position, but are neither copies nor numbered as phases",
                  name_of(most->at(0), files), name_of(most->at(1), files)));
}

}  // namespace headrace::dicom
