// The door from the stage video.decode, which is compiled for each device, to the code that uses
// libav, which is compiled once.
#pragma once

#include <filesystem>
#include <headrace/context.hpp>
#include <headrace/image/frames.hpp>
#include <headrace/plugin.hpp>
#include <headrace/video/samples.hpp>
#include <headrace/video/stamps.hpp>

#include "video/demux/reel_name.hpp"
#include "video/moment.hpp"

namespace headrace::video {

/// Which back ends the stage's options allow.
struct BackendChoice {
  bool only_software = false;
  bool allows_nvdec = true;
  bool emulates = false;  ///< The GPU's back ends run on the CPU too, as far as they can.
};

struct DecodeRequest {
  ReelName reel;
  Moment start;
  Moment end;
  std::string timecode;  ///< Empty to take the reel's.
  int batch;             ///< 0 to choose.
  int run;               ///< The fewest packets that are worth another decoder; 0 to choose.
  int decoders;          ///< 0 to choose.
  BackendChoice backends;
  int sample;  ///< One packet in so many gives a sample; 0 for none.
  const Output<Frames>& frames;
  const Output<FrameStamps>& stamps;
  const Output<Samples>& samples;
};

HEADRACE_API void decode_video(Feed& feed, const DecodeRequest& request);
HEADRACE_API Estimate estimate_decoding(const Environment& environment,
                                        const DecodeRequest& request);

HEADRACE_API bool is_video(const std::filesystem::path& file);
HEADRACE_API Facts describe_video(const std::filesystem::path& file);

}  // namespace headrace::video
