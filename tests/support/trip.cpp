// This stage fails in the way that its input's name says, as in reel-segfault.mp4.
//   trip: {use: faults.trip, from: film.frames, with: {path: $input}}
#include <csignal>
#include <cstdlib>
#include <headrace/framework.hpp>
#include <headrace/image/frames.hpp>
#include <thread>
using namespace headrace;
using namespace std::chrono_literals;

namespace {

void overrun(Context& context) {
  const auto bytes = context.scratch<std::uint8_t>(1);
  for_each(context, 1024, [=] HEADRACE_ANYWHERE(std::size_t i) { bytes.data()[i << 36U] = 1; });
}

struct Trip : Stage {
  Input<Frames> in{this, "frames", Need::in_order};
  InputFile path{this, "path", "video", "The input"};

  void process(Context& context) const override {
    if (context.first_row() > 0) return;
    const std::filesystem::path file = *path;
    const auto says = [&](const char* fault) {
      return file.stem().string().find(fault) != std::string::npos;
    };
    // No worker can start after this one, as when a GPU is lost.
    if (says("sabotage")) remove(file.parent_path() / "plugin/faults.cpu.so");
    if (says("segfault")) static_cast<void>(std::raise(SIGSEGV));
    if (says("abort")) std::abort();
    if (says("overrun")) overrun(context);
    while (says("hang")) std::this_thread::sleep_for(1s);
    if (says("greedy")) {
      const bool on_gpu = context.device() == Device::cuda;
      context.require_memory((on_gpu ? context.free_device_bytes() : context.most_host_bytes()) /
                             2);
    }
    for (int step = 0; says("slow") && step < 30; ++step) {
      context.keep_going();
      std::this_thread::sleep_for(100ms);
    }
  }
};

}  // namespace

HEADRACE_PLUGIN(faults, registry) { registry.add<Trip>("trip", "Fail as the input's name says"); }
