// Finds the decoder back end for a film.
#pragma once

#include <headrace/video/decoder_backend.hpp>

#include "video/decode/decode_video.hpp"
#include "video/demux/lookahead.hpp"

namespace headrace::video {

struct OpenBackend {
  std::string name;
  std::unique_ptr<DecoderSession> session;
};

/// Opens a session of the best back end that takes the film. Software decoding takes any.
OpenBackend open_backend(Feed& feed, const BackendChoice& choice, const PacketSource& source,
                         Lookahead& lookahead);

}  // namespace headrace::video
