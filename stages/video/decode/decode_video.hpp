// The door from the stage video.decode, which is compiled for each device, to the code that uses
// libav, which is compiled once.
#pragma once

#include <filesystem>
#include <headrace/context.hpp>
#include <headrace/frame_tables.hpp>
#include <headrace/frames.hpp>
#include <headrace/plugin.hpp>

#include "video/demux/reel_name.hpp"
#include "video/moment.hpp"
#include "video/samples.hpp"

namespace headrace::video {

/// A picture where NVDEC left it: luma, then Cb and Cr interleaved, in the high bits of each
/// sample.
struct Surface {
  const std::uint8_t* luma;
  const std::uint8_t* chroma;
  std::size_t pitch;
};

struct DecodeRequest {
  ReelName reel;
  Moment start;
  Moment end;
  std::string timecode;  ///< Empty to take the reel's.
  int batch;             ///< 0 to choose.
  int run;               ///< The fewest packets that are worth another decoder; 0 to choose.
  int decoders;          ///< 0 to choose.
  int sample;            ///< One packet in so many gives a sample; 0 for none.
  const Output<Frames>& frames;
  const Output<FrameStamps>& stamps;
  const Output<Samples>& samples;
  /// Queues the copy of a surface into a row of `frames`. Null to decode in software.
  void (*copy_surface)(Context& context, const Surface& surface, Frames& frames, std::size_t row);
};

HEADRACE_API void decode_video(Feed& feed, const DecodeRequest& request);

HEADRACE_API bool is_video(const std::filesystem::path& file);
HEADRACE_API Facts describe_video(const std::filesystem::path& file);

/// For `headrace doctor`.
HEADRACE_API std::string software_decoders();
HEADRACE_API std::string hardware_decoders();

}  // namespace headrace::video
