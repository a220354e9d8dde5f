// Keeps the idle NVDEC decoders of all inputs that run in one process.
#pragma once

#include <list>
#include <mutex>

#include "video/decode/decoder.hpp"

namespace headrace::video {

/// The driver makes one NVDEC decoder at a time, and each takes as long as decoding a short clip.
/// So one that has finished a film waits here for another with the same headers.
class DecoderPool {
 public:
  /// Returns a key that holds everything that a decoder was set up with.
  static std::string key_of(const AVCodecParameters& parameters, int x264_build);

  /// Returns an idle decoder with this key, or null if there is none.
  std::unique_ptr<Decoder> take(const std::string& key);

  /// Adds a decoder that takes `bytes`. If all together then take more than `room` bytes, those
  /// that have waited longest are closed.
  void keep(std::string key, std::unique_ptr<Decoder> decoder, std::size_t bytes, std::size_t room);

 private:
  struct Idle {
    std::string key;
    std::unique_ptr<Decoder> decoder;
    std::size_t bytes;
  };

  std::mutex mutex_;
  std::list<Idle> idle_;  ///< The most recently added comes first.
};

}  // namespace headrace::video
