// Compares each frame with 13 earlier ones, from 1 to 96 frames back, allowing for motion.
//   changes: {use: video.changes, from: sketches}
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <headrace/plugin.hpp>
#include <headrace/team.hpp>
#include <headrace/video/sketches.hpp>
#include <span>

#include "video/shots/matching.hpp"

using namespace headrace;
using namespace headrace::video;

namespace {

#if HEADRACE_ON_CUDA

struct ChangesMemory {
  SearchArea area;
  alignas(16) std::uint8_t sought[Sketch::size];
  int least[Sketch::blocks];
};

/// The GPU's version of `match_blocks`.
HEADRACE_ANYWHERE void match_in_team(Team team, ChangesMemory& memory, const Sketch& sought,
                                     const Sketch& searched) {
  team.each(sizeof(memory.area.pixels), [&](int i) { memory.area.pixels[i] = Sketch::flat; });
  team.each(Sketch::width, Sketch::height, [&](int x, int y) {
    memory.area.pixels[SearchArea::at(x, y)] = searched.detail[y * Sketch::width + x];
    memory.sought[y * Sketch::width + x] = sought.detail[y * Sketch::width + x];
  });
  team.each(Sketch::blocks, [&](int block) { memory.least[block] = sought.block_energies[block]; });
  // Five threads for each block fill the team, and each thread keeps the block's pixels in
  // registers.
  constexpr int parts = Team::gpu_threads / Sketch::blocks;
  team.each(parts, Sketch::blocks, [&](int part, int block) {
    unsigned least = UINT32_MAX;
    for (int shift = part; shift < shift_count; shift += parts) {
      least = headrace::min<unsigned>(least, memory.area.distance(memory.sought, block, shift));
    }
    atomic_min(reinterpret_cast<unsigned&>(memory.least[block]), least);
  });
}

HEADRACE_ANYWHERE TripleSums sum_triple_in_team(Team team, const Sketch& earlier,
                                                const Sketch& middle, const Sketch& later) {
  TripleSums own;
  team.each(Sketch::size, [&](int i) { own.add(earlier, middle, later, i); });
  const auto all = [&](int part) { return team.sum(Team::gpu_threads, [&](int) { return part; }); };
  return {all(own.spread),   all(own.earlier_to_middle), all(own.middle_to_later),
          all(own.off_ends), all(own.step_squared),      all(own.bend_squared),
          all(own.blended),  all(own.in_place)};
}

#else

struct ChangesMemory {
  int least[Sketch::blocks];
};

void match_in_team(Team /*team*/, ChangesMemory& memory, const Sketch& sought,
                   const Sketch& searched) {
  match_blocks(sought, searched, memory.least);
}

TripleSums sum_triple_in_team(Team /*team*/, const Sketch& earlier, const Sketch& middle,
                              const Sketch& later) {
  return sum_triple(earlier, middle, later);
}

#endif

/// Returns `part / whole`, scaled to run from 0 to 255.
HEADRACE_ANYWHERE std::uint8_t scaled_fraction(std::int64_t part, std::int64_t whole) {
  return static_cast<std::uint8_t>(
      headrace::min<std::int64_t>((255 * part + whole / 2) / whole, 255));
}

/// Returns how far the middle frame is from the average of the other two, ignoring each frame's
/// mean brightness. `step` and `bend` are the sums of the pixels' first and second differences.
HEADRACE_ANYWHERE std::uint8_t off_blend(const TripleSums& sums, std::int64_t step,
                                         std::int64_t bend) {
  const std::int64_t steps = sums.step_squared - step * step / Sketch::size;
  const std::int64_t bends = sums.bend_squared - bend * bend / Sketch::size;
  const double ratio = std::sqrt(static_cast<double>(bends) / static_cast<double>(4 * steps + 1));
  return static_cast<std::uint8_t>(std::lround(headrace::min(ratio, 1.0) * 255));
}

/// The inner picture, which is a whole number of blocks.
struct Inner {
  static constexpr int blocks_across = 4;
  static constexpr int blocks = 16;
  static constexpr int width = blocks_across * Sketch::block_width;
  static constexpr int height = blocks / blocks_across * Sketch::block_height;
  static constexpr int size = width * height;
  static constexpr int left = (Sketch::width - width) / 2;
  static constexpr int top = (Sketch::height - height) / 2;

  /// These two return the sketch's index for block or pixel `i` of the inner picture.
  HEADRACE_ANYWHERE static int block(int i) {
    return (top / Sketch::block_height + i / blocks_across) *
               (Sketch::width / Sketch::block_width) +
           left / Sketch::block_width + i % blocks_across;
  }
  HEADRACE_ANYWHERE static int pixel(int i) {
    return (top + i / width) * Sketch::width + left + i % width;
  }
};

/// This much is added to a block's energy, so that noise in an empty block is no change.
constexpr int block_noise = 2 * Sketch::block_width * Sketch::block_height;

/// Compares one frame with one earlier frame. `cell` numbers the pairs by frame and then by lag.
struct FrameComparer {
  /// Returns the sketch `frames` before `frame`, which may lie in an earlier batch.
  HEADRACE_ANYWHERE const Sketch& back(std::size_t frame, std::size_t frames) const {
    return frames <= frame ? own[frame - frames] : before[before.size() + frame - frames];
  }

  /// Fills the columns that have one value for each frame. `memory` holds the match of `sought`
  /// between this frame and the one before.
  HEADRACE_ANYWHERE void measure_frame(std::size_t frame, Team team, const ChangesMemory& memory,
                                       const Sketch& sought) const {
    const Sketch& sketch = own[frame];
    const auto gray = [&](int i, int offset) -> int {
      return sketch.gray[Inner::pixel(i) + offset];
    };
    const int sum = team.sum(Inner::size, [&](int i) { return gray(i, 0); });
    const int deviation =
        team.sum(Inner::size, [&](int i) { return std::abs(Inner::size * gray(i, 0) - sum); });
    const int steps = team.sum(Inner::size, [&](int i) {
      return std::abs(gray(i, 1) - gray(i, 0)) + std::abs(gray(i, Sketch::width) - gray(i, 0));
    });
    const int unmatched = team.sum(Sketch::blocks, [&](int block) {
      return 2 * memory.least[block] > sought.block_energies[block] + block_noise ? 1 : 0;
    });
    team.once([&] {
      levels[frame] = sketch.level;
      contrasts[frame] = sketch.contrast;
      sharpness[frame] = 32 * steps / Inner::size;
      deviations[frame] = deviation / (Inner::size * Inner::size / 64);
      new_blocks[frame] = unmatched;
    });
  }

  HEADRACE_ANYWHERE void operator()(std::size_t cell, Team team, ChangesMemory& memory) const {
    const std::size_t frame = cell / FrameChanges::lag_count;
    const std::size_t lag = FrameChanges::lag(static_cast<int>(cell % FrameChanges::lag_count));
    const std::size_t steps = lag <= frame + before.size() ? lag : 0;
    const Sketch& later = own[frame];
    const Sketch& middle = back(frame, steps / 2);
    const Sketch& earlier = back(frame, steps);
    // The blocks of the sketch with more detail are sought in the other one, because a block
    // without detail would match anywhere.
    const bool grew = later.energy > earlier.energy;
    const Sketch& more_detailed = grew ? later : earlier;
    match_in_team(team, memory, more_detailed, grew ? earlier : later);
    const int residual = team.sum(Sketch::blocks, [&](int block) { return memory.least[block]; });
    const int inner_residual =
        team.sum(Inner::blocks, [&](int i) { return memory.least[Inner::block(i)]; });
    const int inner_energy = team.sum(
        Inner::blocks, [&](int i) { return more_detailed.block_energies[Inner::block(i)]; });
    // All members of a team have the same lag, so all or none of them make this call.
    if (lag == 1) measure_frame(frame, team, memory, more_detailed);
    const TripleSums sums = sum_triple_in_team(team, earlier, middle, later);
    constexpr int tone_count = 4 * Sketch::tones_a_quarter;
    const int tones =
        team.sum(tone_count, [&](int i) { return std::abs(later.tones[i] - earlier.tones[i]); });
    team.once([&] {
      apart[cell] = scaled_fraction(residual, more_detailed.energy + Sketch::blocks * block_noise);
      inner_apart[cell] =
          scaled_fraction(inner_residual, inner_energy + Inner::blocks * block_noise);
      in_place[cell] = scaled_fraction(
          sums.in_place, earlier.energy + later.energy + Sketch::blocks * block_noise);
      blended[cell] = scaled_fraction(sums.blended, sums.spread + Sketch::size);
      tone[cell] = tones / tone_count;
      spread[cell] = 16 * sums.spread / Sketch::size;
      off_blends[cell] =
          off_blend(sums, later.sum - earlier.sum, 2 * middle.sum - earlier.sum - later.sum);
      off_ends[cell] = scaled_fraction(sums.off_ends, sums.spread + Sketch::size);
      progress[cell] = scaled_fraction(sums.earlier_to_middle,
                                       sums.earlier_to_middle + sums.middle_to_later + 1);
    });
  }

  std::span<const Sketch> before;
  std::span<const Sketch> own;
  std::span<std::uint16_t> levels;
  std::span<std::uint16_t> contrasts;
  std::span<std::uint8_t> apart;
  std::span<std::uint16_t> tone;
  std::span<std::uint16_t> spread;
  std::span<std::uint8_t> off_blends;
  std::span<std::uint8_t> off_ends;
  std::span<std::uint8_t> progress;
  std::span<std::uint8_t> inner_apart;
  std::span<std::uint8_t> in_place;
  std::span<std::uint8_t> blended;
  std::span<std::uint16_t> sharpness;
  std::span<std::uint16_t> deviations;
  std::span<std::uint8_t> new_blocks;
};

struct Changes : Stage {
  Input<Sketches> in{this, "sketches", Need::neighbours};
  Output<FrameChanges> out{this, "changes"};

  double cpu_seconds(Workloads work) const override { return 18e-6 * work[0].rows; }

  Margin margin(const Batch& /*sample*/) const override {
    return {.before = FrameChanges::lag(FrameChanges::lag_count - 1)};
  }

  void process(Context& context) const override {
    const Sketches& sketches = context.get(in);
    const Sketches* before = context.before(in);
    auto rows = context.allocate<FrameChanges>(sketches.count);
    const FrameComparer comparer{(before != nullptr ? *before : in.empty).rows(),
                                 sketches.rows(),
                                 rows.levels(),
                                 rows.contrasts(),
                                 rows.apart(),
                                 rows.tone(),
                                 rows.spread(),
                                 rows.off_blend(),
                                 rows.off_ends(),
                                 rows.progress(),
                                 rows.inner_apart(),
                                 rows.in_place(),
                                 rows.blended(),
                                 rows.sharpness(),
                                 rows.deviations(),
                                 rows.new_blocks()};
    for_each_in_teams<ChangesMemory>(context, rows.apart().size(), comparer, 128);
    context.put(out, std::move(rows));
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<Changes>("changes", "Compare each frame with earlier ones, allowing for motion", 2);
}
