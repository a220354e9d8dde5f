#include "video/decode/run_grouper.hpp"

namespace headrace::video {
namespace {

/// The other half of the GPU's memory is for the later stages, and for frames that wait there.
std::size_t room_for_jobs(const Feed& feed) {
  return feed.device() == Device::cuda ? feed.free_device_bytes() / 2 : feed.most_host_bytes() / 8;
}

/// Remembers the most room that any input has found. A run that fits into that much is worth
/// waiting for, even if there is less room now.
class MostRoom {
 public:
  std::size_t with(std::size_t room) {
    const std::lock_guard lock(mutex_);
    return bytes_ = max(bytes_, room);
  }

 private:
  std::mutex mutex_;
  std::size_t bytes_ = 0;
};

}  // namespace

RunGrouper::RunGrouper(Feed& feed, const BatchDecoder& batch, std::size_t threads)
    : needs_(batch.needs),
      threads_(threads),
      frame_bytes_(batch.format.frame_bytes()),
      room_(room_for_jobs(feed)),
      longest_run_(feed.shared<MostRoom>().with(room_) / (2 * frame_bytes_ + needs_.scratch_bytes)),
      share_(feed, room_) {}

void RunGrouper::submit_all(RunSplitter& splitter, DecoderScheduler& scheduler) {
  while (splitter.has_more()) {
    if (std::optional<WholeRun> run = splitter.take_whole_run(longest_run_)) {
      add(std::move(*run));
      if (is_full()) submit_group(scheduler);
    } else {
      submit_group(scheduler);
      scheduler.stream_next_run(splitter);
    }
  }
  submit_group(scheduler);
}

void RunGrouper::add(WholeRun run) {
  for (const Packet& packet : run.packets) {
    const std::size_t keys = packet.entry == Entry::clean ? 1 : 0;
    group_.key_frames += keys;
    group_.device_bytes += packet.bytes + frame_bytes_ + keys * needs_.scratch_bytes;
    group_.host_bytes += packet.data->size + sizeof(AVPacket);
  }
  group_.job.whole.push_back(std::move(run));
}

bool RunGrouper::is_full() const {
  const std::size_t jobs = threads_ + DecoderScheduler::queued_jobs;
  return group_.key_frames >= needs_.key_frames || group_.device_bytes >= room_ / jobs ||
         group_.host_bytes >= most_run_bytes;
}

void RunGrouper::submit_group(DecoderScheduler& scheduler) {
  if (group_.job.whole.empty()) return;
  group_.job.memory = share_.take(group_.device_bytes);
  scheduler.submit(std::exchange(group_, {}).job);
}

}  // namespace headrace::video
