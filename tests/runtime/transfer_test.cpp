// Tests copies and the order of streams on a fake GPU, which needs no hardware.
#include <doctest/doctest.h>

#include <algorithm>

#include "device/memory.hpp"
#include "support/stages.hpp"

using namespace headrace;
using namespace headrace::test;

namespace {

/// Does all work at once in host memory, and logs the calls that order work.
class FakeStream final : public Stream {
 public:
  CUstream_st* handle() const override { return nullptr; }
  std::byte* allocate(std::size_t size) override { return new std::byte[size]; }
  void release(std::byte* memory) override {
    delete[] memory;
    note("release");
  }
  void wait_for(Stream& /*other*/) override { note("wait"); }
  void wait_for(CUstream_st* /*other*/) override { note("wait"); }
  void drain() override { note("drain"); }
  void upload(std::span<const std::byte> from, std::byte* to) override { copy(from, to); }
  void upload(std::span<std::byte> to, const Fill& fill) override { fill(0, to); }
  void download(std::span<const std::byte> from, std::byte* to) override { copy(from, to); }
  void copy(std::span<const std::byte> from, std::byte* to) override {
    std::ranges::copy(from, to);
  }

  std::vector<std::string> log;

 private:
  void note(const char* call) {
    const std::lock_guard lock(mutex_);
    log.emplace_back(call);
  }
  std::mutex mutex_;
};

struct FakeStopwatch final : Stopwatch {
  void time(Stream& /*stream*/, const std::function<void()>& work) override { work(); }
  double seconds() override { return 0; }
};

struct FakeGpu final : Gpu {
  std::string name() const override { return "pretend"; }
  CUctx_st* context() const override { return nullptr; }
  void make_current() const override {}
  std::shared_ptr<Stream> lease_stream() override { return std::make_shared<FakeStream>(); }
  std::unique_ptr<Stopwatch> make_stopwatch(Stopwatch::Listener /*listener*/) override {
    return std::make_unique<FakeStopwatch>();
  }
  void release_spare_memory(std::size_t /*kept_bytes*/) override {}
  std::string sticky_error() const override { return ""; }
  std::size_t free_bytes() const override { return std::size_t{1} << 32U; }
};

}  // namespace

TEST_SUITE_BEGIN("runtime");

TEST_CASE("bytes cross once for each change of device, however wide the fan-out") {
  Rig rig;
  if (!rig.settings.gpu) rig.settings.gpu = std::make_shared<FakeGpu>();
  constexpr std::size_t rows = 1'500'000;  // Each batch spans several slots of the pinned ring.
  const Numbers numbers = count_to(rows);
  const auto script = cut_up(numbers, 600'000, 500'000);
  Values first;
  Values second;
  rig.add<Give<Numbers>>("give", &script, 3);
  rig.add_for_gpu<Pass<Numbers>>("pass");
  rig.add<TakeNumbers>("first", &first);
  rig.add<TakeNumbers>("second", &second);
  const std::string stages =
      "  g: {use: test.give}\n  a: {use: test.pass, from: g}\n  b: {use: test.pass, from: g}\n"
      "  c: {use: test.pass, from: a}\n  x: {use: test.first, from: c}\n"
      "  y: {use: test.second, from: c}\n";
  const RunReport report = rig.run(stages);
  CHECK(report.bytes_to_device == 8 * rows);
  CHECK(report.bytes_to_host == 8 * rows);
  CHECK(report.stages[1].device == Device::cuda);
  CHECK(std::ranges::equal(first, numbers.values()));
  CHECK(second == first);

  const RunReport pinned = rig.run(
      stages + "  d: {use: test.pass, from: b, device: cpu}\n  e: {use: test.pass, from: d}\n");
  CHECK(pinned.bytes_to_device == 2 * 8 * rows);
  CHECK(pinned.bytes_to_host == 2 * 8 * rows);
}

TEST_CASE("a reader waits for the writer, and the free waits for the reader") {
  const auto writer = std::make_shared<FakeStream>();
  const auto reader = std::make_shared<FakeStream>();
  {
    const Buffer buffer = device_buffer(64, writer);
    share_with(buffer, writer);
    share_with(buffer.slice(8, 8), reader);
    share_with(buffer, reader);
    CHECK(reader->log == std::vector<std::string>{"wait"});
    CHECK(writer->log.empty());
  }
  CHECK(writer->log == std::vector<std::string>{"wait", "release"});
}

TEST_CASE("borrowed device memory goes back to its owner only after its readers") {
  const auto writer = std::make_shared<FakeStream>();
  const std::array<std::byte, 16> bytes{};
  std::vector<std::string> on_return;
  share_with(
      borrowed_buffer(bytes, {bytes.data(), [&](const void*) { on_return = writer->log; }}, writer),
      std::make_shared<FakeStream>());
  CHECK(on_return == std::vector<std::string>{"wait", "drain"});
}

TEST_CASE("a stage that is pinned to a GPU is refused without one") {
  Rig rig;
  const Script<Numbers> script;
  rig.settings.gpu = nullptr;
  rig.add_for_gpu<Give<Numbers>>("give", &script);
  CHECK_THROWS_WITH(rig.run("  g: {use: test.give, device: cuda}\n"),
                    "here/test.yaml:2:3: \"g\" needs a GPU, and this run has none");
}
