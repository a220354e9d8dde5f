// Decodes a video file with many decoders at once: NVDEC's where the codec allows, else the CPU's.
//   frames: {use: video.decode, with: {path: $input}}
#include <headrace/headrace.hpp>

#include "video/formats/decode_video.hpp"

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

struct Decode : Source {
  Output<Frames> frames{this, "frames"};
  Output<FrameStamps> stamps{this, "stamps", Gives::each_batch, Lies::on_host};
  InputFile path{this, "path", "video", "The video file"};
  Option<int> batch{this, "batch", 0, "Frames in one item; 0 suits the device and the picture",
                    between(0, 4096)};
  Option<int> run{this, "run", 0,
                  "Fewest frames that go to one decoder at a time; 0 suits the device",
                  at_least(0)};
  Option<int> decoders{this, "decoders", 0, "Most decoders at once; 0 suits the device",
                       between(0, 256)};
  Option<bool> nvdec{this, "nvdec", true, "On a GPU, use its decoders where the codec allows"};

  void produce(Feed& feed) const override {
    video::decode_video(
        feed, {*path, batch, run, decoders, frames, stamps, nvdec ? copy_surface : nullptr});
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<Decode>("decode", "Read the frames of a video file");
  registry.add(
      {"video",
       "video",
       {".264",  ".265",  ".3gp", ".asf", ".avi",  ".dif",  ".dv",  ".flv", ".gxf", ".h264",
        ".h265", ".hevc", ".ivf", ".m1v", ".m2t",  ".m2ts", ".m2v", ".m4v", ".mj2", ".mjpeg",
        ".mkv",  ".mod",  ".mov", ".mp4", ".mpeg", ".mpg",  ".mts", ".mxf", ".nut", ".ogv",
        ".qt",   ".rm",   ".ts",  ".vob", ".webm", ".wmv",  ".y4m"},
       video::is_video,
       video::describe_video});
}
