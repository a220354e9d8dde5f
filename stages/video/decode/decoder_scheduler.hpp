// Which decoders one film gets, and how many, beside those of the other inputs.
#pragma once

#include "video/decode/decode_video.hpp"
#include "video/decode/nvdec/decoder_pool.hpp"
#include "video/demux/lookahead.hpp"

namespace headrace::video {

class DecoderScheduler {
 public:
  struct Worker {
    std::unique_ptr<Feed> feed;
    std::unique_ptr<Decoder> decoder;
  };

  DecoderScheduler(Feed& feed, const DecodeRequest& request, const PacketSource& reel);
  DecoderScheduler(const DecoderScheduler&) = delete;
  DecoderScheduler& operator=(const DecoderScheduler&) = delete;
  ~DecoderScheduler() { pool_.at_work(on_nvdec()) -= reserved_; }

  bool on_nvdec() const { return on_nvdec_; }
  /// The fewest packets that are worth another decoder.
  std::size_t run() const { return run_; }

  /// Once the film's first packets can be read.
  void plan(Lookahead& ahead, const std::function<std::uint64_t()>& expected_runs);
  /// Whether decoders go to the pool afterwards.
  bool reuses_decoders() const { return !key_.empty(); }
  /// Whether damage makes the film start over in software. NVDEC fills what is lost from whatever
  /// its surfaces hold, which may be another film.
  bool redoes_damage() const { return redoes_damage_; }

  /// Each input has one decoder, and more while those of all inputs are too few to fill the device.
  bool reserve();

  // On a decoder's own thread.
  Worker acquire() const;

  /// For a decoder that has met nothing that could follow it into another film.
  void retire(std::unique_ptr<Decoder> decoder) const;

 private:
  Feed& feed_;
  const PacketSource& reel_;
  DecoderPool& pool_;
  const bool on_nvdec_;
  const std::size_t asked_for_;
  std::size_t most_;
  std::size_t run_ = 100;
  DecoderSettings settings_;
  std::size_t decoder_bytes_ = 0;
  std::size_t free_device_bytes_ = 0;
  std::string key_;
  bool redoes_damage_ = false;
  std::size_t reserved_ = 0;
};

}  // namespace headrace::video
