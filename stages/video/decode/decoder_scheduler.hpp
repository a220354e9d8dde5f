// Runs the threads that decode one film, and shares the device's decoders with the other inputs.
#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "video/decode/run_splitter.hpp"

namespace headrace::video {

struct DecoderLimits {
  std::size_t decoders = 1;       ///< This many, over all inputs, fill the device.
  std::size_t decoder_bytes = 0;  ///< The memory that one decoder takes.
  Device memory = Device::cpu;    ///< Where that memory lies.
};

/// A job is what one thread decodes at a time. It holds either a streamed run or several whole
/// ones.
struct DecodeJob {
  Run run;  ///< The runtime's run, which all of the job's frames are emitted into.
  std::shared_ptr<PacketRun> streamed;
  std::vector<WholeRun> whole;
  std::shared_ptr<void> memory;  ///< Holds the job's share of device memory until it ends.
};

class DecoderScheduler {
 public:
  static constexpr std::size_t queued_jobs = 2;

  /// Each thread runs this function, which must call `next` until that returns nothing.
  using Work = std::function<void(DecoderScheduler& scheduler)>;

  /// Inputs share `limits.decoders` with those that have the same `backend`.
  DecoderScheduler(Feed& feed, const std::string& backend, DecoderLimits limits, Work work);
  DecoderScheduler(const DecoderScheduler&) = delete;
  DecoderScheduler& operator=(const DecoderScheduler&) = delete;
  ~DecoderScheduler();

  /// Calls `submit_all`, and returns when the threads have ended. Throws if the input has failed.
  void run(const std::function<void()>& submit_all);
  /// Opens the job's run and queues the job. Starts another thread if all are busy and the limits
  /// allow.
  void submit(DecodeJob job);
  /// Submits the next run as a job of its own, and returns when its last packet has been queued.
  void stream_next_run(RunSplitter& splitter);

  /// Returns the next job, or nothing after the last. Each job ends with a call of `finish`.
  std::optional<DecodeJob> next(const Feed& own) { return jobs_.pop(own); }
  void finish(Feed& own, const DecodeJob& job);

 private:
  bool reserve();

  Feed& feed_;
  const DecoderLimits limits_;
  const Work work_;
  std::atomic<std::size_t>& active_decoders_;
  std::size_t reserved_ = 0;
  std::atomic<std::size_t> unfinished_ = 0;
  BoundedQueue<DecodeJob> jobs_{queued_jobs};
  std::vector<std::jthread> threads_;
};

}  // namespace headrace::video
