// Registers NVDEC, with the kernel that copies its surfaces into planes.
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>

#include "video/decode/nvdec/nvdec_backend.hpp"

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
constexpr video::CopySurface copy_surface = nullptr;
#endif

struct Nvdec : video::NvdecBackend {
  Nvdec() : NvdecBackend(copy_surface) {}
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.extend<Nvdec>("nvdec", video::nvdec_codec_names());
  registry.diagnose("NVDEC", video::nvdec_decoders);
}
