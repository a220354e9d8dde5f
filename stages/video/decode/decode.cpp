// Decodes a video file with many decoders at once: NVDEC's where the codec allows, else the CPU's.
//   frames: {use: video.decode, with: {path: $input}}
#include <cmath>
#include <headrace/headrace.hpp>
#include <sstream>

#include "video/decode/decode_video.hpp"

using namespace headrace;

namespace {

#if HEADRACE_ON_CUDA

/// A thread takes a 2 x 2 square of luma, and its one Cb and Cr.
template <class Sample>
__global__ void copy_squares(video::Surface from, int width, int height, int shift, Sample* luma,
                             Sample* blue, Sample* red) {
  struct alignas(2 * sizeof(Sample)) Pair {
    Sample first, second;
  };
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (2 * x >= width || 2 * y >= height) return;
  const auto read = [&](const std::uint8_t* plane, int row) {
    const Pair pair = reinterpret_cast<const Pair*>(plane + row * from.pitch)[x];
    return Pair{static_cast<Sample>(pair.first >> shift),
                static_cast<Sample>(pair.second >> shift)};
  };
  const Pair upper = read(from.luma, 2 * y);
  const Pair lower = read(from.luma, 2 * y + 1);
  const Pair colour = read(from.chroma, y);
  reinterpret_cast<Pair*>(luma + 2 * y * width)[x] = upper;
  reinterpret_cast<Pair*>(luma + (2 * y + 1) * width)[x] = lower;
  blue[y * (width / 2) + x] = colour.first;
  red[y * (width / 2) + x] = colour.second;
}

template <class Sample>
void copy_samples(Context& context, const video::Surface& surface, Frames& frames,
                  std::size_t row) {
  const PictureFormat& format = frames.format;
  const auto plane = [&](int index) {
    return frames.plane<Sample>(index).data() + row * format.plane_bytes(index) / sizeof(Sample);
  };
  const dim3 block(64, 4);
  const dim3 grid(divide_up<int>(format.width / 2, block.x),
                  divide_up<int>(format.height / 2, block.y));
  launch(context, copy_squares<Sample>, grid, block, surface, format.width, format.height,
         static_cast<int>(8 * sizeof(Sample)) - format.bits, plane(0), plane(1), plane(2));
}

void copy_surface(Context& context, const video::Surface& surface, Frames& frames,
                  std::size_t row) {
  (frames.format.bits > 8 ? copy_samples<std::uint16_t>
                          : copy_samples<std::uint8_t>)(context, surface, frames, row);
}

#else
constexpr decltype(video::DecodeRequest::copy_surface) copy_surface = nullptr;
#endif

/// 0 if the text is empty.
Ratio parse_rate(const std::string& text) {
  double above = 0;
  std::int64_t below = 1;
  char slash = 0;
  std::istringstream(text) >> above >> slash >> below;
  return {std::llround(above * 1e6), below * 1'000'000};
}

struct Decode : Source {
  Output<Frames> frames{this, "frames"};
  Output<FrameStamps> stamps{this, "stamps", Gives::each_batch, Lies::on_host};
  Output<video::Samples> samples{this, "samples"};
  InputFile path{this, "path", "video", "The video file, or the numbered frames"};
  Option<std::string> frame_rate{
      this, "frame_rate", "", "Of numbered frames; by default their header's, or else 24",
      matching("([1-9][0-9]{0,2}(\\.[0-9]{1,9})?|[1-9][0-9]{0,5}/[1-9][0-9]{0,3})?",
               "a rate such as 18, 23.976 or 30000/1001")};
  Option<std::string> timecode{this, "timecode", "", "Of the first frame, in place of the file's",
                               matching("(([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9][:;][0-9]{2})?",
                                        "HH:MM:SS:FF, or HH:MM:SS;FF for drop-frame")};
  video::MomentOption start_at{this, "start", "Frames well before this need not be read"};
  video::MomentOption end_at{this, "end", "Frames well after this need not be read"};
  Option<int> batch{this, "batch", 0, "Frames in one item; 0 suits the device and the picture",
                    between(0, 4096)};
  Option<int> run{this, "run", 0,
                  "Fewest frames that go to one decoder at a time; 0 suits the device",
                  at_least(0)};
  Option<int> decoders{this, "decoders", 0, "Most decoders at once; 0 suits the device",
                       between(0, 256)};
  Option<int> sample{
      this, "sample", 0,
      "One frame in so many also goes to the port samples, unless each stands alone; 0 for none",
      at_least(0)};
  Option<bool> nvdec{this, "nvdec", true, "On a GPU, use its decoders where the codec allows"};

  void produce(Feed& feed) const override {
    video::decode_video(feed, {{path.all(), parse_rate(frame_rate)},
                               start_at.moment_or(0),
                               end_at.moment_or(HUGE_VAL),
                               timecode,
                               batch,
                               run,
                               decoders,
                               sample,
                               frames,
                               stamps,
                               samples,
                               nvdec ? copy_surface : nullptr});
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<Decode>("decode", "Read the frames of a video file");
  registry.diagnose("Software decoders", video::software_decoders);
  registry.diagnose("NVDEC", video::hardware_decoders);
  registry.add(
      {"video",
       "video",
       {".264",  ".265",  ".3gp", ".asf", ".avi",  ".dif",  ".dv",  ".flv", ".gxf", ".h264",
        ".h265", ".hevc", ".ivf", ".m1v", ".m2t",  ".m2ts", ".m2v", ".m4v", ".mj2", ".mjpeg",
        ".mkv",  ".mod",  ".mov", ".mp4", ".mpeg", ".mpg",  ".mts", ".mxf", ".nut", ".ogv",
        ".qt",   ".rm",   ".ts",  ".vob", ".webm", ".wmv",  ".y4m"},
       video::is_video,
       video::describe_video});
  registry.add({"numbered frames",
                "video",
                {".dpx", ".png", ".tif", ".tiff"},
                nullptr,
                video::describe_video,
                nullptr,
                video::group_frames});
}
