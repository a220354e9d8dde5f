#include "video/decode/decoder_scheduler.hpp"

#include <map>

namespace headrace::video {
namespace {

/// Counts the decoders of all inputs in this process, by back end.
class DecoderCounts {
 public:
  std::atomic<std::size_t>& of(const std::string& backend) {
    const std::lock_guard lock(mutex_);
    return counts_[backend];
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::atomic<std::size_t>> counts_;
};

}  // namespace

DecoderScheduler::DecoderScheduler(Feed& feed, const std::string& backend, DecoderLimits limits,
                                   Work work)
    : feed_(feed),
      limits_(limits),
      work_(std::move(work)),
      active_decoders_(feed.shared<DecoderCounts>().of(backend)) {}

DecoderScheduler::~DecoderScheduler() { active_decoders_ -= reserved_; }

void DecoderScheduler::run(const std::function<void()>& submit_all) {
  try {
    submit_all();
  } catch (...) {
    feed_.fail(std::current_exception());
  }
  jobs_.close();
  threads_.clear();
  feed_.check_cancelled();
}

void DecoderScheduler::submit(DecodeJob job) {
  job.run = feed_.open_run();
  if (++unfinished_ > threads_.size() && reserve()) {
    threads_.emplace_back([this] {
      try {
        work_(*this);
      } catch (...) {
        feed_.fail(std::current_exception());
      }
    });
  }
  jobs_.push(std::move(job), 1, &feed_);
}

void DecoderScheduler::stream_next_run(RunSplitter& splitter) {
  const std::shared_ptr<PacketRun> run = splitter.begin_run();
  submit({{}, run, {}, nullptr});
  splitter.fill(*run);
}

void DecoderScheduler::finish(Feed& own, const DecodeJob& job) {
  own.close(job.run);
  --unfinished_;
}

/// Returns whether another decoder may start, and claims its memory. Every input gets one decoder.
/// It gets more only while all inputs together have too few to fill the device.
bool DecoderScheduler::reserve() {
  if (reserved_ > 0 && active_decoders_ >= limits_.decoders) return false;
  if (!feed_.claim_memory((reserved_ + 1) * limits_.decoder_bytes, limits_.memory)) {
    if (reserved_ == 0) throw OutOfMemory("other inputs have the memory that its decoder needs");
    return false;
  }
  ++reserved_;
  ++active_decoders_;
  return true;
}

}  // namespace headrace::video
