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

/// The GPU's version of `unexplained_detail`.
HEADRACE_ANYWHERE int unexplained(Team team, ChangesMemory& memory, const Sketch& sought,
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
  return team.sum(Sketch::blocks, [&](int block) { return memory.least[block]; });
}

HEADRACE_ANYWHERE TripleSums sum_triple_in_team(Team team, const Sketch& earlier,
                                                const Sketch& middle, const Sketch& later) {
  TripleSums own;
  team.each(Sketch::size, [&](int i) { own.add(earlier.gray[i], middle.gray[i], later.gray[i]); });
  const auto all = [&](int part) { return team.sum(Team::gpu_threads, [&](int) { return part; }); };
  return {all(own.spread),   all(own.earlier_to_middle), all(own.middle_to_later),
          all(own.off_ends), all(own.step_squared),      all(own.bend_squared)};
}

#else

struct ChangesMemory {};

int unexplained(Team /*team*/, ChangesMemory& /*memory*/, const Sketch& sought,
                const Sketch& searched) {
  return unexplained_detail(sought, searched);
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

/// Compares one frame with one earlier frame. `cell` numbers the pairs by frame and then by lag.
struct FrameComparer {
  /// Returns the sketch `frames` before `frame`, which may lie in an earlier batch.
  HEADRACE_ANYWHERE const Sketch& back(std::size_t frame, std::size_t frames) const {
    return frames <= frame ? own[frame - frames] : before[before.size() + frame - frames];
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
    const int residual = unexplained(team, memory, more_detailed, grew ? earlier : later);
    const TripleSums sums = sum_triple_in_team(team, earlier, middle, later);
    constexpr int tone_count = 4 * Sketch::tones_a_quarter;
    const int tones =
        team.sum(tone_count, [&](int i) { return std::abs(later.tones[i] - earlier.tones[i]); });
    team.once([&] {
      if (lag == 1) {
        levels[frame] = later.level;
        contrasts[frame] = later.contrast;
      }
      apart[cell] = scaled_fraction(residual, more_detailed.energy + 2 * Sketch::size);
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
                                 rows.progress()};
    for_each_in_teams<ChangesMemory>(context, rows.apart().size(), comparer, 128);
    context.put(out, std::move(rows));
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<Changes>("changes", "Compare each frame with earlier ones, allowing for motion");
}
