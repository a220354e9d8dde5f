// Marks the frames where most blocks changed. Blocks in black bars have no vote.
//   votes: {use: video.vote, from: {distances: distances, threshold: reel}}
#include <array>
#include <bit>
#include <cstdint>
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/video/frame_tables.hpp>
#include <span>

using namespace headrace;

namespace {

/// The inputs, outputs and rules of the vote, which both devices share.
struct Voting {
  /// `first` and `end` bound the window around `frame`, which includes the frame itself.
  HEADRACE_ANYWHERE std::size_t first(std::size_t frame) const {
    return frame - headrace::min(frame, around);
  }
  HEADRACE_ANYWHERE std::size_t end(std::size_t frame) const {
    return headrace::min(frame + around + 1, picture.size());
  }
  HEADRACE_ANYWHERE int limit() const { return static_cast<int>(clamp(*threshold, 0.0, 255.0)); }

  /// Flicker and fast motion pass the threshold in frame after frame. So a block has changed only
  /// if its distance is also half the threshold above its own mean in the other frames of the
  /// window. `sum` adds up its distances in all `frames` of the window.
  HEADRACE_ANYWHERE static bool has_changed(int distance, int limit, int sum, int frames) {
    return (distance > limit) & ((frames - 1) * (2 * distance - limit) >= 2 * (sum - distance));
  }

  HEADRACE_ANYWHERE void store_result(std::size_t frame, int changed_blocks,
                                      int picture_blocks) const {
    changed[frame] = static_cast<std::uint8_t>(changed_blocks);
    voters[frame] = static_cast<std::uint8_t>(headrace::max(picture_blocks, quorum));
    hits[frame] = changed_blocks > share * voters[frame] ? 1 : 0;
  }

  std::span<const std::uint8_t> distances;
  std::span<const std::uint64_t> picture;
  const double* threshold;
  std::size_t around;
  double share;
  int quorum;
  std::span<std::uint8_t> changed;
  std::span<std::uint8_t> voters;
  std::span<std::uint8_t> hits;
};

#if HEADRACE_ON_CUDA

/// Each thread block takes one frame, with a thread for each block of the picture.
__global__ void vote_frames(Voting voting) {
  const std::size_t frame = blockIdx.x;
  const std::uint8_t* own = voting.distances.data() + threadIdx.x;
  int sum = 0;
  for (std::size_t other = voting.first(frame); other < voting.end(frame); ++other) {
    sum += own[other * block_count];
  }
  const auto frames = static_cast<int>(voting.end(frame) - voting.first(frame));
  const bool votes = (voting.picture[frame] >> threadIdx.x & 1) != 0;
  const int changed = __syncthreads_count(
      votes && Voting::has_changed(own[frame * block_count], voting.limit(), sum, frames));
  if (threadIdx.x == 0) voting.store_result(frame, changed, __popcll(voting.picture[frame]));
}

void count_votes(Context& context, const Voting& voting) {
  launch(context, vote_frames, voting.picture.size(), block_count, voting);
}

#else

void count_votes(Context& context, const Voting& voting) {
  const auto vote_frame = [voting, limit = voting.limit()](std::size_t frame) {
    std::array<std::uint16_t, block_count> sums{};
    for (std::size_t other = voting.first(frame); other < voting.end(frame); ++other) {
      for (int block = 0; block < block_count; ++block) {
        sums[block] += voting.distances[other * block_count + block];
      }
    }
    const auto frames = static_cast<int>(voting.end(frame) - voting.first(frame));
    std::uint64_t changed = 0;
    for (int block = 0; block < block_count; ++block) {
      const bool is_changed = Voting::has_changed(voting.distances[frame * block_count + block],
                                                  limit, sums[block], frames);
      changed |= static_cast<std::uint64_t>(is_changed) << block;
    }
    voting.store_result(frame, std::popcount(changed & voting.picture[frame]),
                        std::popcount(voting.picture[frame]));
  };
  for_each(context, voting.picture.size(), vote_frame, 2048);
}

#endif

struct Vote : Stage {
  // The stage takes the whole stream, because no frame can be decided before the reel's threshold
  // is known.
  Input<BlockDistances> in{this, "distances", Need::whole_stream};
  Input<ReelThreshold> reel{this, "threshold", Need::whole_stream};
  Output<FrameVotes> out{this, "votes"};
  Option<double> share{this, "share", 49.0 / 64,
                       "More than this share of the voting blocks must change", between(0, 1)};
  Option<int> quorum{this, "quorum", 16, "If fewer blocks vote, they count as this many",
                     between(1, block_count)};
  Option<std::size_t> around{
      this, "around", 8,
      "A block's change must stand out from this many frames on each side; 0 for none",
      between(0, 100)};

  double cpu_seconds(Workloads /*work*/) const override { return 0; }

  void process(Context& context) const override {
    const BlockDistances& blocks = context.get(in);
    const ReelThreshold& threshold = context.get(reel);
    if (threshold.count != 1) throw Error("the threshold must be one number");
    auto votes = context.allocate<FrameVotes>(blocks.count);
    count_votes(context, {blocks.distances(), blocks.picture(), threshold.value().data(), around,
                          share, quorum, votes.changed(), votes.voters(), votes.hits()});
    context.put(out, std::move(votes));
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<Vote>("vote", "Mark the frames where most blocks changed");
}
