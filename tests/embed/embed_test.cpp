// Tests pipelines that run inside another program.
#include <doctest/doctest.h>

#include <algorithm>
#include <headrace/embed.hpp>

#include "support/stages.hpp"

using namespace headrace;
using namespace headrace::test;

namespace {

const Host& host() {
  static const Host one({tested_gpu() ? "cuda" : "cpu", 2, {prefix() / "lib/headrace-tests"}});
  return one;
}

GrayFrames frames_in(Buffer buffer) {
  GrayFrames frames(16, 4);
  frames.count = buffer.size() / frames.frame_size();
  frames.buffers = {std::move(buffer)};
  return frames;
}

GrayFrames flat_frames(std::size_t count, std::uint8_t level) {
  const auto pixels = std::make_shared<std::vector<std::uint8_t>>(64 * count, level);
  return frames_in(host().borrow(std::as_bytes(std::span(*pixels)), Device::cpu, pixels));
}

Pipeline inverting(Device where, std::vector<GrayFrames>& into) {
  return Pipeline::parse("stages: {inverted: {use: negative.invert, from: $frames}}")
      .inlet<GrayFrames>("frames")
      .take<GrayFrames>("inverted", where, [&](const GrayFrames& batch) { into.push_back(batch); });
}

}  // namespace

TEST_SUITE_BEGIN("embed");

TEST_CASE("pushed batches come out in order, and outlive the run") {
  std::vector<GrayFrames> taken;
  {
    Running running(host(), inverting(Device::cpu, taken).set("inverted.white", "250"));
    for (int level = 0; level < 200; ++level) running.push("frames", flat_frames(3, level));
    running.finish();
  }
  REQUIRE(taken.size() == 200);
  for (int level = 0; level < 200; ++level) {
    CHECK(std::ranges::count(taken[level].pixels(), 250 - level) == 3 * 64);
  }
}

TEST_CASE("borrowed memory on the stages' device is never copied, and is given back") {
  std::vector<GrayFrames> first;
  Running making(host(), inverting(host().device(), first));
  making.push("frames", flat_frames(5, 55));
  CHECK(making.finish().bytes_to_host == 0);
  const std::span<const std::byte> own = first.at(0).buffers[0].as<std::byte>();

  std::vector<GrayFrames> second;
  const void* seen = nullptr;
  const auto owner = std::make_shared<int>();
  Running running(host(), inverting(Device::cpu, second)
                              .take<GrayFrames>("frames", host().device(), [&](const auto& batch) {
                                seen = batch.pixels().data();
                              }));
  running.push("frames", frames_in(host().borrow(own, host().device(), owner)));
  CHECK(running.finish().bytes_to_device == 0);
  CHECK(seen == own.data());
  CHECK(owner.use_count() == 1);
  CHECK(std::ranges::count(second.at(0).pixels(), 55) == 5 * 64);
}

TEST_CASE("a wrong pipeline or batch is refused with its cause") {
  std::vector<GrayFrames> taken;
  Pipeline pipeline = inverting(Device::cpu, taken);
  Running running(host(), pipeline);
  CHECK_THROWS_WITH(running.push("frame", flat_frames(1, 0)), "there is no inlet \"frame\"");
  CHECK_THROWS_WITH(running.push("frames", count_to(1)),
                    "the inlet \"frames\" takes gray frames, not numbers");
  GrayFrames lying = flat_frames(1, 0);
  lying.count = 2;
  CHECK_THROWS_WITH(running.push("frames", lying),
                    "buffer 0 of a batch has 64 bytes, and its 2 rows take 128");
  CHECK_THROWS_WITH(
      host().run(pipeline.add("o", {.use = "video.otsu", .from = "frames"})),
      "stage \"o\": video.otsu takes frame histograms, but \"frames\" gives gray frames");
  CHECK_THROWS_WITH(host().run(pipeline.remove("p")), doctest::Contains("unknown stage \"p\""));
  CHECK_THROWS_WITH(host().run(Pipeline()), "pipeline: there are no stages");
}

TEST_CASE("a stage's failure reaches the thread that pushes") {
  Running running(host(), Pipeline().inlet<GrayFrames>("frames").take<GrayFrames>(
                              "frames", Device::cpu, [](const auto&) { throw Error("no room"); }));
  const auto push_for_ever = [&] {
    for (;;) running.push("frames", flat_frames(1, 0));
  };
  CHECK_THROWS_WITH(push_for_ever(), doctest::Contains("no room"));
  CHECK_THROWS_WITH(running.finish(), doctest::Contains("no room"));
}

TEST_CASE("files appear whole in a new folder, and replace nothing") {
  const Rig rig;
  const auto folder = rig.folder() / "out";
  const Pipeline pipeline =
      Pipeline().inlet<Numbers>("n").add("w", {.use = "table.write", .from = "n"});
  Running(host(), pipeline, "", folder).push("n", count_to(2));
  CHECK(is_empty(rig.folder()));
  Running running(host(), pipeline, "", folder / "");
  running.push("n", count_to(2));
  running.finish();
  CHECK(read_file(folder / "table.csv") == "row,value\n0,0\n1,1\n");
  CHECK_THROWS_WITH(host().run(pipeline, "", folder), doctest::Contains("is in the way"));
  CHECK_THROWS_WITH(host().run(pipeline), doctest::Contains("was given no folder"));
}
