// Which decoders one film gets, and how many, beside those of the other inputs.
#pragma once

#include "video/formats/decode_video.hpp"
#include "video/formats/decoder_pool.hpp"
#include "video/formats/lookahead.hpp"

namespace headrace::video {

class Crew {
 public:
  struct Hand {
    std::unique_ptr<Feed> feed;
    std::unique_ptr<Decoder> decoder;
  };

  Crew(Feed& feed, const DecodeRequest& request, const Reel& reel);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew() { pool_.at_work(on_nvdec()) -= hired_; }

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
  bool hire();

  // On a decoder's own thread.
  Hand equip() const;

  /// For a decoder that has met nothing that could follow it into another film.
  void retire(std::unique_ptr<Decoder> decoder) const;

 private:
  Feed& feed_;
  const Reel& reel_;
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
  std::size_t hired_ = 0;
};

}  // namespace headrace::video
