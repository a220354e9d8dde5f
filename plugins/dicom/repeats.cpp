#include "repeats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <headrace/random_file.hpp>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "stacking.hpp"

namespace headrace::dicom {
namespace {

/// Holds the frames at one position.
using Pile = std::vector<Frame>;

bool have_same_frames(const Header& a, const Header& b) {
  return a.size == b.size &&
         std::ranges::equal(a.frames, b.frames, [](Frame own, const Frame& other) {
           own.file = other.file;
           return own == other;
         });
}

/// Returns the frames' piles in their order along `normal`.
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

/// Returns the frames of equally large piles, one phase after another, if the phase key with this
/// index separates them. It does so if all its values in one phase are below all those in the next.
std::optional<std::vector<Frame>> phases_by(std::size_t key, std::vector<Pile> piles) {
  const auto value = [&](const Frame& frame) { return frame.phase_keys.at(key); };
  for (Pile& pile : piles) std::ranges::sort(pile, {}, value);
  std::vector<Frame> frames;
  double before = -HUGE_VAL;
  for (std::size_t phase = 0; phase < piles.front().size(); ++phase) {
    double highest = before;
    for (const Pile& pile : piles) {
      if (!(value(pile[phase]) > before)) return std::nullopt;
      highest = max(highest, value(pile[phase]));
      frames.push_back(pile[phase]);
    }
    before = highest;
  }
  return frames;
}

}  // namespace

void drop_copies(std::vector<Frame>& frames, const std::vector<Header>& headers,
                 const Files& files) {
  std::map<std::tuple<std::string, Vector, decltype(Frame::phase_keys)>, std::size_t> originals;
  std::vector<std::size_t> suspects;
  Files pairs;
  for (const Frame& frame : frames) {
    const Header& header = headers[frame.file];
    if (frame.index > 0) continue;
    const auto [original, is_new] =
        originals.try_emplace({header.instance, frame.position, frame.phase_keys}, frame.file);
    if (is_new || !have_same_frames(header, headers[original->second])) continue;
    suspects.push_back(frame.file);
    pairs.insert(pairs.end(), {files[original->second], files[frame.file]});
  }
  PixelReader pixels(pairs);
  auto next_file = pairs.begin();
  const auto read = [&] {
    naming((next_file++)->filename(), true, [&] { pixels.read_next(); });
    return std::pair(pixels.scalar, std::move(pixels.bytes));
  };
  std::set<std::size_t> copies;
  for (const std::size_t suspect : suspects) {
    const auto original = read();
    if (read() == original) copies.insert(suspect);
  }
  std::erase_if(frames, [&](const Frame& frame) { return copies.contains(frame.file); });
}

std::size_t sort_into_phases(std::vector<Frame>& frames, const Vector& normal, const Files& files) {
  const std::vector<Pile> piles = piles_of(frames, normal);
  const auto [fewest, most] =
      std::ranges::minmax_element(piles, {}, [](const Pile& pile) { return pile.size(); });
  if (most->size() == 1) {
    std::ranges::transform(piles, frames.begin(), [](const Pile& pile) { return pile.front(); });
    return 1;
  }
  for (std::size_t key = 0; key < Frame().phase_keys.size(); ++key) {
    if (fewest->size() == most->size()) {
      if (auto sorted = phases_by(key, piles)) {
        frames = std::move(*sorted);
        return most->size();
      }
    } else if (phases_by(key, {*most})) {
      throw Error(
          fmt::format("a slice is missing from a phase: the position of {} has {} phases, and that "
                      "of {} has {}",
                      name_of(most->front(), files), most->size(), name_of(fewest->front(), files),
                      fewest->size()));
    }
  }
  throw Error(
      fmt::format("{} and {} lie at one position, but are neither copies nor numbered as phases",
                  name_of(most->at(0), files), name_of(most->at(1), files)));
}

}  // namespace headrace::dicom
