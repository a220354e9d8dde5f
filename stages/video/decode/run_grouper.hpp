// Groups runs into jobs for a `BatchDecoder`.
#pragma once

#include <headrace/video/decoder_backend.hpp>

#include "video/decode/decoder_scheduler.hpp"
#include "video/decode/device_share.hpp"

namespace headrace::video {

/// Joins runs into jobs that are as large as a `BatchDecoder` wants and as memory allows.
/// It must outlive the jobs.
class RunGrouper {
 public:
  /// `threads` is the number of jobs that will be decoded at once.
  RunGrouper(Feed& feed, const BatchDecoder& batch, std::size_t threads);

  /// Submits all of the film. A run that is too long for the device becomes a streamed job.
  void submit_all(RunSplitter& splitter, DecoderScheduler& scheduler);

 private:
  struct Group {
    DecodeJob job{};
    std::size_t key_frames = 0;
    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;
  };

  void add(WholeRun run);
  bool is_full() const;
  void submit_group(DecoderScheduler& scheduler);

  BatchDecoder::Needs needs_;
  std::size_t threads_;
  std::size_t frame_bytes_;
  std::size_t room_;
  std::size_t longest_run_;
  DeviceShare share_;
  Group group_;
};

}  // namespace headrace::video
