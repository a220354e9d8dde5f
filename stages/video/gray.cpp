// Extracts the luma of each frame, at 8 bits and in the range that the file stores.
//   gray: {use: video.gray, from: frames}
#include <cstdint>
#include <headrace/image/frames.hpp>
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <span>

using namespace headrace;

namespace {

/// Computes one pixel's luma. A single plane is luma already. Three planes are red, green and blue,
/// which are weighted as in BT.601.
template <class Sample, int planes>
struct Luma {
  HEADRACE_ANYWHERE std::uint8_t operator()(Sample first, Sample green, Sample blue) const {
    const std::uint32_t luma =
        planes == 1 ? first : (77U * first + 150U * green + 29U * blue + 128U) >> 8U;
    return static_cast<std::uint8_t>(headrace::min(luma >> extra_bits, 255U));
  }

  int extra_bits;
};

#if HEADRACE_ON_CUDA

template <class T>
struct alignas(8 * sizeof(T)) EightSamples {
  T values[8];
};

/// Converts eight pixels in each thread, so that the loads are wide. Returns the number of pixels
/// converted, which is 0 if a plane is not aligned.
template <class Sample, int planes>
std::size_t convert_by_eights(Context& context, Luma<Sample, planes> luma, const Sample* first,
                              const Sample* green, const Sample* blue,
                              std::span<std::uint8_t> gray) {
  for (const Sample* plane : {first, green, blue}) {
    if (reinterpret_cast<std::uintptr_t>(plane) % sizeof(EightSamples<Sample>) != 0) return 0;
  }
  for_each(context, gray.size() / 8, [=] HEADRACE_ANYWHERE(std::size_t i) {
    const EightSamples<Sample> a = reinterpret_cast<const EightSamples<Sample>*>(first)[i];
    const EightSamples<Sample> b = reinterpret_cast<const EightSamples<Sample>*>(green)[i];
    const EightSamples<Sample> c = reinterpret_cast<const EightSamples<Sample>*>(blue)[i];
    EightSamples<std::uint8_t> result;
    for (int k = 0; k < 8; ++k) result.values[k] = luma(a.values[k], b.values[k], c.values[k]);
    reinterpret_cast<EightSamples<std::uint8_t>*>(gray.data())[i] = result;
  });
  return gray.size() / 8 * 8;
}

#endif

template <class Sample, int planes>
void convert(Context& context, const Frames& frames, std::span<std::uint8_t> gray) {
  const Luma<Sample, planes> luma{frames.format.bits - 8};
  const Sample* first = frames.plane<Sample>(0).data();
  const Sample* green = frames.plane<Sample>(planes / 2).data();
  const Sample* blue = frames.plane<Sample>(planes - 1).data();
#if HEADRACE_ON_CUDA
  const std::size_t done = convert_by_eights(context, luma, first, green, blue, gray);
#else
  const std::size_t done = 0;
#endif
  for_each(context, gray.size() - done, [=] HEADRACE_ANYWHERE(std::size_t i) {
    gray[done + i] = luma(first[done + i], green[done + i], blue[done + i]);
  });
}

struct Gray : Stage {
  Input<Frames> in{this, "frames"};
  Output<GrayFrames> out{this, "frames"};

  double cpu_seconds(Workloads work) const override { return 0.05e-9 * work[0].elements; }

  void process(Context& context) const override {
    const Frames& frames = context.get(in);
    const PictureFormat& format = frames.format;
    const bool is_rgb = format.model == ColourModel::rgb;
    GrayFrames gray(format.width, format.height);
    if (format.bits == 8 && !is_rgb && frames.count > 0) {
      gray.count = frames.count;
      gray.buffers = {frames.buffers.front()};  // The luma plane is shared, not copied.
    } else {
      gray = context.allocate<GrayFrames>(frames.count, format.width, format.height);
      const auto deep = is_rgb ? convert<std::uint16_t, 3> : convert<std::uint16_t, 1>;
      (format.bits > 8 ? deep : convert<std::uint8_t, 3>)(context, frames, gray.pixels());
    }
    context.put(out, std::move(gray));
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<Gray>("gray", "Keep each frame's luma, at 8 bits");
}
