// Tests which device `--device auto` picks for small and large inputs. This needs no GPU.
#include "workers/gpu_benefit.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <fstream>

#include "support/clips.hpp"
#include "support/stages.hpp"

using namespace headrace;
using namespace headrace::test;
namespace fs = std::filesystem;

namespace {

/// Returns whether `auto` picks the GPU for `copies` inputs like the file, on 16 cores.
bool takes_gpu(const Plan& plan, const fs::path& file, std::size_t copies = 1) {
  const FoundInput input{file};
  const std::vector<Task> tasks(copies, {0, file_size(file)});
  return estimate_gpu_benefit(plan, {&input, 1}, tasks, 16).repays_start;
}

bool takes_gpu(const std::string& pipeline, const fs::path& file, std::size_t copies = 1) {
  Rig rig;
  return takes_gpu(load_plan(pipeline, rig.catalog()), file, copies);
}

fs::path sparse_file(const fs::path& file, std::size_t bytes) {
  std::ofstream(file) << "1 2 3\n";
  fs::resize_file(file, bytes);
  return file;
}

}  // namespace

TEST_SUITE_BEGIN("pipeline");

TEST_CASE("auto takes the GPU for film only if it decodes enough there") {
  if (!Rig().catalog().find_stage("video.decode")->devices.contains(Device::cuda)) {
    MESSAGE("Skipped: this build has no stages for a GPU");
    return;
  }
  const std::string picture = moving_picture(10) + " -s 720x576 ";
  const fs::path h264 = clip("auto.mp4", picture + "-pix_fmt yuv420p");
  const fs::path ffv1 = clip("auto.mkv", picture + "-c:v ffv1 -level 3 -g 1 -slices 24");
  for (const char* pipeline :
       {"shots", "shots-report", "shots-otsu", "shots-split", "film-check"}) {
    CAPTURE(std::string(pipeline));
    CHECK(!takes_gpu(pipeline, h264, 25));
    CHECK(takes_gpu(pipeline, h264, 10'000));
    CHECK(!takes_gpu(pipeline, ffv1));
    CHECK(takes_gpu(pipeline, ffv1, 100));
  }
  // With few slices and FFmpeg's usual GOP, the GPU takes seconds over even the shortest clip.
  const fs::path gops =
      clip("gops.mkv", moving_picture(25) + " -s 720x576 -c:v ffv1 -level 3 -g 12");
  CHECK(!takes_gpu("shots", gops, 10));
  CHECK(takes_gpu("shots", gops, 1000));
  // A bare stream does not say how long it is.
  const fs::path bare =
      clip("long.h264", fmt::format("-stream_loop 999 -i {} -c copy", h264.string()));
  CHECK(takes_gpu("shots", bare));
  // H.264's format is parsed and not decoded, whether or not the container states a size.
  for (const std::string suffix : {".mkv", ".ts"}) {
    CAPTURE(suffix);
    const fs::path usual = clip("auto-420" + suffix, picture + "-c:v libx264 -pix_fmt yuv420p");
    CHECK(!takes_gpu("shots", usual, 25));
    CHECK(takes_gpu("shots", usual, 10'000));
    for (const char* other : {"yuv422p", "yuv420p10le"}) {
      const fs::path file = clip(fmt::format("auto-{}{}", other, suffix),
                                 fmt::format("{}-c:v libx264 -pix_fmt {}", picture, other));
      CHECK(!takes_gpu("shots", file, 1'000'000));
    }
  }
  const fs::path lossless = clip("lossless.mp4", picture + "-pix_fmt yuv420p -qp 0");
  CHECK(!takes_gpu("shots", lossless, 1'000'000));
  const fs::path whole = clip(
      "whole.ts", moving_picture(100) + " -c:v libx264 -pix_fmt yuv420p -g 90 -sc_threshold 0");
  const std::string within_gop = fmt::format("-i {} -ss 0.2 -c copy -copyinkf", whole.string());
  CHECK(takes_gpu("shots", clip("late.ts", within_gop), 1'000'000));
  CHECK(!takes_gpu("shots", clip("auto.dv", picture + "-pix_fmt yuv420p"), 1'000'000));
  CHECK(!takes_gpu("shots", clip("auto.mxf", picture + "-pix_fmt yuv422p"), 1'000'000));
  CHECK(!takes_gpu("shots", clip("auto1.mkv", picture + "-c:v ffv1 -level 1"), 1'000'000));
}

TEST_CASE("auto weighs a scan or a volume by what is done to it") {
  const TemporaryFolder folder;
  const fs::path small = sparse_file(folder.path() / "small.xyz", 100'000);
  const fs::path middling = sparse_file(folder.path() / "middling.xyz", 20'000'000);
  for (const char* pipeline :
       {"scan-views", "scan-clean", "scan-survey", "terrain", "neighbours", "pair-distances"}) {
    CAPTURE(std::string(pipeline));
    CHECK(!takes_gpu(pipeline, small));
  }
  CHECK(!takes_gpu("scan-clean", middling));
  const bool has_cuda = Rig().catalog().find_stage("points.load")->devices.contains(Device::cuda);
  CHECK(takes_gpu("scan-clean", middling, 100) == has_cuda);
  CHECK(takes_gpu("pair-distances", middling) == has_cuda);
  CHECK(!takes_gpu("scan-convert", middling, 1000));
  const fs::path volume = sparse_file(folder.path() / "head.nii", 50'000'000);
  CHECK(!takes_gpu("volume-filter", volume));
  CHECK(!takes_gpu("volume-survey", volume));
}

TEST_CASE(
    "auto takes the GPU for a source that gives no estimate, and for a stage that needs one") {
  Rig rig;
  const Script<Numbers> script;
  rig.add<Give<Numbers>>("give", &script);
  rig.add_for_gpu<Pass<Numbers>>("pass");
  const fs::path file = sparse_file(rig.folder() / "a.xyz", 100);
  CHECK(takes_gpu(rig.plan("stages: {g: {use: test.give}, p: {use: test.pass, from: g}}"), file));
  const std::string read =
      "stages: {r: {use: points.read, with: {path: $input}}, l: {use: points.load, from: r";
  CHECK(!takes_gpu(rig.plan(read + "}}"), file));
  if (rig.catalog().find_stage("points.load")->devices.contains(Device::cuda)) {
    CHECK(takes_gpu(rig.plan(read + ", device: cuda}}"), file));
  }
}
