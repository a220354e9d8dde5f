// The idle NVDEC decoders of all inputs that run in one process.
#pragma once

#include <list>
#include <mutex>

#include "video/decode/decoder.hpp"

namespace headrace::video {

/// The driver makes one NVDEC decoder at a time, and each takes as long as decoding a short clip.
/// So one that has finished a film waits here for another with the same headers.
class DecoderPool {
 public:
  /// All that a decoder was set up with.
  static std::string key_of(const AVCodecParameters& parameters, int x264_build);

  /// Null if there is none.
  std::unique_ptr<Decoder> take(const std::string& key);

  /// The ones that have waited longest go once all take more than `room` bytes.
  void keep(std::string key, std::unique_ptr<Decoder> decoder, std::size_t bytes, std::size_t room);

 private:
  struct Idle {
    std::string key;
    std::unique_ptr<Decoder> decoder;
    std::size_t bytes;
  };

  std::mutex mutex_;
  std::list<Idle> idle_;  ///< The latest first.
};

}  // namespace headrace::video
