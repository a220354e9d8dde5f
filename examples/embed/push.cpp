// Pushes a program's own frames through two stages, and prints each frame's Otsu threshold.
#include <headrace/embed.hpp>
#include <iostream>
using namespace headrace;

int main() try {
  const Host host;  // On the GPU, if there is one.
  Pipeline pipeline;
  pipeline.inlet<GrayFrames>("frames")
      .add("histogram", {.use = "video.frame_histogram", .from = "frames"})
      .add("threshold", {.use = "video.otsu", .from = "histogram"})
      .take<FrameThresholds>("threshold", Device::cpu, [](const FrameThresholds& batch) {
        for (const int level : batch.levels()) std::cout << level << '\n';
      });

  Running running(host, pipeline);
  for (const std::uint8_t dark : {10, 20, 30}) {
    const auto pixels = std::make_shared<std::vector<std::uint8_t>>(640 * 360, dark);
    std::fill_n(pixels->begin(), 640 * 180, 200);
    GrayFrames frames(640, 360);
    frames.count = 1;
    frames.buffers = {host.borrow(std::as_bytes(std::span(*pixels)), Device::cpu, pixels)};
    running.push("frames", frames);
  }
  running.finish();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
