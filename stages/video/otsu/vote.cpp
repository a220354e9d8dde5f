// Marks the frames where most blocks changed. Blocks of black bar have no vote.
//   votes: {use: video.vote, from: {distances: distances, threshold: reel}}
#include <array>
#include <bit>
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/video/frame_tables.hpp>

using namespace headrace;

namespace {

struct Ballot {
  /// The frames around `frame`, with it among them.
  HEADRACE_ANYWHERE std::size_t first(std::size_t frame) const {
    return frame - headrace::min(frame, around);
  }
  HEADRACE_ANYWHERE std::size_t end(std::size_t frame) const {
    return headrace::min(frame + around + 1, picture.size());
  }
  HEADRACE_ANYWHERE int limit() const { return static_cast<int>(clamp(*threshold, 0.0, 255.0)); }

  /// Flicker and fast motion pass the threshold frame after frame. So a block has only changed if
  /// it is also half the threshold above its own mean in the frames around.
  HEADRACE_ANYWHERE static bool has_changed(int distance, int limit, int sum, int frames) {
    return (distance > limit) & ((frames - 1) * (2 * distance - limit) >= 2 * (sum - distance));
  }

  HEADRACE_ANYWHERE void declare(std::size_t frame, int changed_blocks, int picture_blocks) const {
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

/// A thread for each block of each frame.
__global__ void vote_frames(Ballot ballot) {
  const std::size_t frame = blockIdx.x;
  const std::uint8_t* own = ballot.distances.data() + threadIdx.x;
  int sum = 0;
  for (std::size_t other = ballot.first(frame); other < ballot.end(frame); ++other) {
    sum += own[other * block_count];
  }
  const auto frames = static_cast<int>(ballot.end(frame) - ballot.first(frame));
  const bool votes = (ballot.picture[frame] >> threadIdx.x & 1) != 0;
  const int changed = __syncthreads_count(
      votes && Ballot::has_changed(own[frame * block_count], ballot.limit(), sum, frames));
  if (threadIdx.x == 0) ballot.declare(frame, changed, __popcll(ballot.picture[frame]));
}

void hold(Context& context, const Ballot& ballot) {
  launch(context, vote_frames, ballot.picture.size(), block_count, ballot);
}

#else

void hold(Context& context, const Ballot& ballot) {
  const auto vote_frame = [ballot, limit = ballot.limit()](std::size_t frame) {
    std::array<std::uint16_t, block_count> sums{};
    for (std::size_t other = ballot.first(frame); other < ballot.end(frame); ++other) {
      for (int block = 0; block < block_count; ++block) {
        sums[block] += ballot.distances[other * block_count + block];
      }
    }
    const auto frames = static_cast<int>(ballot.end(frame) - ballot.first(frame));
    std::uint64_t changed = 0;
    for (int block = 0; block < block_count; ++block) {
      const bool yes = Ballot::has_changed(ballot.distances[frame * block_count + block], limit,
                                           sums[block], frames);
      changed |= static_cast<std::uint64_t>(yes) << block;
    }
    ballot.declare(frame, std::popcount(changed & ballot.picture[frame]),
                   std::popcount(ballot.picture[frame]));
  };
  for_each(context, ballot.picture.size(), vote_frame, 2048);
}

#endif

struct Vote : Stage {
  // All at once, since nothing can be judged before the reel's threshold is known.
  Input<BlockDistances> in{this, "distances", Need::whole_stream};
  Input<ReelThreshold> reel{this, "threshold", Need::whole_stream};
  Output<FrameVotes> out{this, "votes"};
  Option<double> share{this, "share", 49.0 / 64, "More than this share of the voters must change",
                       between(0, 1)};
  Option<int> quorum{this, "quorum", 16, "Fewer voters count as this many",
                     between(1, block_count)};
  Option<std::size_t> around{this, "around", 8,
                             "Frames on each side that a block must stand out from; 0 for none",
                             between(0, 100)};

  double cpu_seconds(Workloads /*work*/) const override { return 0; }

  void process(Context& context) const override {
    const BlockDistances& blocks = context.get(in);
    const ReelThreshold& threshold = context.get(reel);
    if (threshold.count != 1) throw Error("the threshold must be one number");
    auto votes = context.allocate<FrameVotes>(blocks.count);
    hold(context, {blocks.distances(), blocks.picture(), threshold.value().data(), around, share,
                   quorum, votes.changed(), votes.voters(), votes.hits()});
    context.put(out, std::move(votes));
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<Vote>("vote", "Mark the frames where most blocks changed");
}
