// Stands in for the decoder in a build without nvJPEG2000, so that `headrace doctor` can say so.
#include <headrace/plugin.hpp>

HEADRACE_PLUGIN(jpeg2000, registry) {
  registry.diagnose("JPEG 2000", []() -> std::string {
    return "decoded by libavcodec on the CPU. To decode it on a GPU, run "
           "`pip install --no-deps --target build/nvjpeg2000 nvidia-nvjpeg2k-cu13` "
           "in Headrace's source folder, and build again with the CUDA Toolkit";
  });
}
