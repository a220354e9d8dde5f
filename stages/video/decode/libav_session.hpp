// Declares what the software and NVDEC back ends have in common.
#pragma once

#include <headrace/video/decoder_backend.hpp>

#include "video/decode/decoder.hpp"
#include "video/decode/decoder_scheduler.hpp"
#include "video/decode/nvdec/surface.hpp"
#include "video/decode/run_splitter.hpp"

namespace headrace::video {

/// The session of a back end that decodes through libavcodec, one run at a time on each thread.
class LibavSession : public DecoderSession {
 public:
  struct Worker {
    std::unique_ptr<Feed> feed;
    std::unique_ptr<Decoder> decoder;
  };

  /// Sets the data members below. It is called once the film's first packets can be read.
  virtual void plan(const PacketSource& source, Lookahead& lookahead, RunSplitter& splitter) = 0;
  /// Gives the calling thread its feed and its decoder.
  virtual Worker acquire() const = 0;
  /// Takes back a decoder that has seen no damage and no new headers, and so may serve another
  /// film.
  virtual void retire(std::unique_ptr<Decoder> /*decoder*/) const {}

  DecoderLimits limits;
  RunLength run_length;
  CopySurface copy_surface = nullptr;
  /// Whether the driver makes one decoder at a time. A thread then takes no run until its turn has
  /// come, since all later frames would wait for that run.
  bool starts_in_turn = false;
  /// Whether retired decoders go on to other films.
  bool reuses_decoders = false;
  /// Whether damage makes the film start over in software. NVDEC fills what is lost from whatever
  /// its surfaces hold, which may be another film.
  bool redoes_damage = false;
};

}  // namespace headrace::video
