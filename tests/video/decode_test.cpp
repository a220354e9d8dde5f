// Compares decoding in runs with one plain libav decoder.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <fstream>

#include "support/clips.hpp"
#include "support/stages.hpp"
#include "video/libav/libav.hpp"

using namespace headrace;
using namespace headrace::test;
namespace fs = std::filesystem;

namespace {

struct Decoded {
  Rows pictures;
  std::vector<std::int64_t> stamps;  ///< The presentation stamps as the file stores them.
  std::vector<double> times;         ///< In seconds, or NaN where libav gives no stamp.
  std::size_t batches = 0;
  RunReport report;
};

void add_frame(Decoded& decoded, const AVFrame& frame, AVRational tick) {
  const auto format = static_cast<AVPixelFormat>(frame.format);
  std::string& bytes = decoded.pictures.emplace_back(
      av_image_get_buffer_size(format, frame.width, frame.height, 1), 0);
  av_image_copy_to_buffer(reinterpret_cast<std::uint8_t*>(bytes.data()),
                          static_cast<int>(bytes.size()), frame.data, frame.linesize, format,
                          frame.width, frame.height, 1);
  decoded.stamps.push_back(frame.pts);
  const std::int64_t stamp = frame.best_effort_timestamp;
  decoded.times.push_back(stamp == AV_NOPTS_VALUE ? NAN
                                                  : static_cast<double>(stamp) * av_q2d(tick));
}

Decoded single_decoder(const fs::path& file) {
  av_log_set_level(AV_LOG_QUIET);
  AVFormatContext* opened = nullptr;
  video::check(avformat_open_input(&opened, file.c_str(), nullptr, nullptr), "open");
  const video::FormatHandle format(opened);
  video::check(avformat_find_stream_info(opened, nullptr), "probe");
  const AVStream& stream =
      *opened->streams[av_find_best_stream(opened, AVMEDIA_TYPE_VIDEO, -1, -1, nullptr, 0)];
  const video::CodecHandle codec(
      avcodec_alloc_context3(avcodec_find_decoder(stream.codecpar->codec_id)));
  avcodec_parameters_to_context(codec.get(), stream.codecpar);
  codec->flags |= AV_CODEC_FLAG_UNALIGNED;
  video::check(avcodec_open2(codec.get(), nullptr, nullptr), "start");
  const video::PacketHandle packet(av_packet_alloc());
  const video::FrameHandle frame(av_frame_alloc());
  Decoded decoded;
  for (bool more = true; more; av_packet_unref(packet.get())) {
    more = av_read_frame(opened, packet.get()) == 0;
    if (more && packet->stream_index != stream.index) continue;
    avcodec_send_packet(codec.get(), more ? packet.get() : nullptr);
    while (avcodec_receive_frame(codec.get(), frame.get()) == 0) {
      add_frame(decoded, *frame, stream.time_base);
    }
  }
  return decoded;
}

Decoded decode_in_runs(const fs::path& file, const std::string& options = "run: 1",
                       int threads = 3) {
  Decoded decoded;
  Rig rig;
  rig.settings.threads = threads;
  rig.add<Take>("pictures", &decoded.pictures);
  rig.add<Look<FrameStamps>>("stamps", [&](const FrameStamps& stamps) {
    std::ranges::copy(stamps.presentation(), std::back_inserter(decoded.stamps));
    ++decoded.batches;
  });
  rig.add<Look<FrameTimes>>("times", [&](const FrameTimes& times) {
    std::ranges::copy(times.starts(), std::back_inserter(decoded.times));
  });
  decoded.report = rig.run(
      fmt::format("  f: {{use: video.decode, with: {{path: $input, {}}}}}\n", options) +
          "  p: {use: test.pictures, from: f}\n  s: {use: test.stamps, from: f.stamps}\n"
          "  t: {use: video.frame_times, from: f.stamps}\n  l: {use: test.times, from: t}\n",
      file);
  return decoded;
}

void check_same(const Decoded& found, const Decoded& expected) {
  REQUIRE(found.pictures.size() == expected.pictures.size());
  CHECK(found.stamps == expected.stamps);
  CHECK((found.pictures == expected.pictures));
  std::size_t mistimed = 0;
  for (std::size_t i = 0; i < expected.times.size(); ++i) {
    mistimed += std::abs(found.times[i] - (expected.times[i] - expected.times[0])) > 1e-9 ? 1 : 0;
  }
  CHECK(mistimed == 0);
  for (const Warning& warning : found.report.warnings) FAIL_CHECK(warning.message);
}

struct TestClip {
  std::string name;
  std::string encoding;
  bool in_runs;
  bool on_gpu;
};

std::string x264(const char* settings) {
  return fmt::format(
      "-c:v libx264 -pix_fmt yuv420p -x264-params keyint=24:min-keyint=24:scenecut=0:{}", settings);
}

std::string x265(const char* format, const char* settings) {
  return fmt::format(
      "-c:v libx265 -preset ultrafast -pix_fmt {} -x265-params log-level=none:keyint=24:{}", format,
      settings);
}

const std::vector<TestClip> test_clips = {
    {"b_frames.mp4", x264("bframes=3:b-adapt=0"), true, true},
    {"no_b_frames.mkv", x264("bframes=0"), true, true},
    {"open_gop.mp4", x264("open-gop=1:bframes=4:b-adapt=0"), true, true},
    {"open_gop.ts", x264("open-gop=1:bframes=4:b-adapt=0"), true, true},
    {"no_pts.avi", x264("bframes=3:b-adapt=0"), true, true},
    {"raw.h264", x264("bframes=3"), true, true},
    {"interlaced.ts", x264("interlaced=1:bframes=2"), true, true},
    {"cropped.mp4", x264("crop-rect=6,4,2,8"), true, true},
    {"gradual_refresh.mp4", x264("intra-refresh=1"), false, true},
    {"444.mp4", "-c:v libx264 -pix_fmt yuv444p -g 24", true, false},
    {"open_gop.hevc.mp4", x265("yuv420p", "open-gop=1:bframes=4"), true, true},
    {"slices.hevc.mp4", x265("yuv420p", "open-gop=1:bframes=4:slices=2:pools=2"), true, true},
    {"leading.hevc.mkv", x265("yuv420p10le", "open-gop=0:min-keyint=24:scenecut=0:radl=2"), true,
     true},
    {"vp9.webm", "-c:v libvpx-vp9 -cpu-used 8 -g 24 -pix_fmt yuv420p", true, true},
    {"vp8.webm", "-c:v libvpx -cpu-used 8 -g 24 -pix_fmt yuv420p", true, true},
    {"odd.webm", "-vf scale=201:149 -c:v libvpx-vp9 -deadline realtime -g 24 -pix_fmt yuv420p",
     true, false},
    {"open_gop.mpg", "-c:v mpeg2video -bf 2 -g 15 -q:v 4", true, false},
    {"mpeg4.avi", "-c:v mpeg4 -bf 2 -g 24", false, false},
    {"ffv1.mkv", "-vf scale=61:43 -c:v ffv1 -g 12 -pix_fmt yuv422p10le", true, false},
    {"prores.mov", "-vf scale=64:48 -c:v prores_ks -profile:v 0", true, true}};

std::int64_t start_of_packet(const fs::path& file, int number) {
  AVFormatContext* opened = nullptr;
  video::check(avformat_open_input(&opened, file.c_str(), nullptr, nullptr), "open");
  const video::FormatHandle format(opened);
  const video::PacketHandle packet(av_packet_alloc());
  for (int seen = 0; seen <= number; seen += packet->stream_index == 0 ? 1 : 0) {
    av_packet_unref(packet.get());
    video::check(av_read_frame(opened, packet.get()), "read");
  }
  return packet->pos;
}

fs::path concatenated(const fs::path& to, const std::vector<fs::path>& parts) {
  std::ofstream out(to);
  for (const fs::path& part : parts) out << read_file(part);
  return to;
}

}  // namespace

TEST_SUITE_BEGIN("decode");

TEST_CASE("frames and times are those of a single decoder") {
  for (const TestClip& kind : test_clips) {
    const std::string& name = kind.name;
    CAPTURE(name);
    const fs::path file = clip(name, moving_picture(240) + " " + kind.encoding);
    const Decoded expected = single_decoder(file);
    REQUIRE(expected.pictures.size() == 240);
    const bool on_gpu = tested_gpu() && kind.on_gpu;

    const Decoded in_runs = decode_in_runs(file, "run: 1, batch: 240");
    check_same(in_runs, expected);
    CHECK((in_runs.batches > 2) == kind.in_runs);
    CHECK((in_runs.report.bytes_to_host > 0) == on_gpu);
    check_same(decode_in_runs(file, "run: 1, decoders: 1, batch: 7", 1), expected);
    check_same(decode_in_runs(file, "run: 100, nvdec: false", 8), expected);
  }
}

TEST_CASE("packets that the demuxer left on the disk come whole, in each container") {
  const std::string picture = moving_picture(12) + ",scale=640:480,noise=alls=40:allf=t ";
  const std::string sound =
      "-f lavfi -i sine=r=48000:d=1:samples_per_frame=8000 -ac 8 -c:a pcm_s24le ";
  for (const auto& [name, encoding] :
       std::map<std::string, std::string>{{"large.mkv", "-c:v ffv1 -level 3 -g 2"},
                                          {"large_prores.mkv", "-c:v prores -profile:v 3"},
                                          {"large.mov", "-c:v v210"},
                                          {"large.avi", "-c:v ffvhuff"},
                                          {"large.mxf", "-c:v prores -profile:v 3"}}) {
    CAPTURE(std::string(name));
    const fs::path file = clip(name, fmt::format("{}{}{}", picture, sound, encoding));
    const Decoded expected = single_decoder(file);
    check_same(decode_in_runs(file, "run: 1, decoder: software"), expected);
    check_same(decode_in_runs(file, "run: 1, decoder: emulated"), expected);
  }
}

TEST_CASE("a change of size or of headers in mid-stream is followed") {
  Rig rig;
  const fs::path small = clip("small.h264", moving_picture(60) + " " + x264("bframes=3"));
  const fs::path large =
      clip("large.h264", moving_picture(60) + " -vf scale=320:180 " + x264("cabac=0:ref=1"));
  // Its key frames after the first carry no headers, so only the decoder that saw those can go on.
  const fs::path bare =
      clip("bare.h264",
           fmt::format("-i {} -c copy -bsf:v filter_units=remove_types=7|8", large.string()));
  const fs::path file = concatenated(rig.folder() / "joined.h264", {small, large, bare, small});
  const Decoded expected = single_decoder(file);
  REQUIRE(expected.pictures.size() == 240);
  check_same(decode_in_runs(file), expected);
}

TEST_CASE("an edit list and a start within an open GOP lose no frame, and are no damage") {
  const fs::path whole =
      clip("open_gop.mp4", moving_picture(240) + " " + x264("open-gop=1:bframes=4:b-adapt=0"));
  for (const char* name : {"trimmed.mp4", "trimmed.mkv"}) {
    const fs::path file = clip(name, fmt::format("-ss 1.3 -i {} -c copy", whole.string()));
    check_same(decode_in_runs(file), single_decoder(file));
  }
}

TEST_CASE("a film that ends just after an open GOP begins loses no frame") {
  for (const int frames : {121, 123}) {
    const fs::path file = clip(
        "tail.mp4",
        moving_picture(frames) +
            " -pix_fmt yuv420p -x264-params keyint=60:scenecut=0:open-gop=1:bframes=3:b-adapt=0");
    check_same(decode_in_runs(file, "run: 120"), single_decoder(file));
  }
}

TEST_CASE("streams that were joined at open GOPs give a single decoder's frames") {
  for (const std::string name : {"open_gop.mp4", "open_gop.hevc.mp4"}) {
    const fs::path whole =
        clip(name, moving_picture(240) + " " + find_named(test_clips, name)->encoding);
    for (const int start : {1, 2, 3, 5}) {
      CAPTURE(name);
      CAPTURE(start);
      Rig rig;
      const auto piece = [&](const std::string& span) {
        return clip("piece.ts", fmt::format("-i {} {} -c copy", whole.string(), span));
      };
      const fs::path later = piece(fmt::format("-ss {}", start - 0.5));
      const fs::path file =
          concatenated(rig.folder() / "joined.ts", {piece("-frames:v 140"), later, later});
      CHECK(decode_in_runs(file, "run: 1, nvdec: false").stamps == single_decoder(file).stamps);
    }
  }
}

TEST_CASE("a lost frame just before a key frame is noticed with any number of threads") {
  const fs::path whole = clip(
      "b_frames.mp4", moving_picture(240) + " " + find_named(test_clips, "b_frames.mp4")->encoding);
  const fs::path file = clip(
      "lost.mp4",
      fmt::format("-i {} -c copy -bsf:v noise=amount=if(eq(n\\,119)\\,1\\,0)", whole.string()));
  for (const int threads : {1, 2, 8}) {
    CHECK(decode_in_runs(file, "run: 100, nvdec: false", threads).report.damaged);
  }
}

TEST_CASE("a poster track does not stand in for the film") {
  const fs::path file = clip("poster.mov", "-f lavfi -i color=s=640x480:d=0.04 " +
                                               moving_picture(20) + " -map 0 -map 1 -c:v mjpeg");
  CHECK(decode_in_runs(file).pictures.size() == 20);
}

TEST_CASE("a file that is cut between two packets is damaged, and one with longer sound is not") {
  for (const char* kind : {"mp4", "avi", "flv", "mkv", "mxf", "y4m"}) {
    const std::string name = fmt::format("cut.{}", kind);
    CAPTURE(name);
    const bool is_raw = name == "cut.y4m";
    const char* sound = name == "cut.mxf" ? "-f lavfi -i sine=r=48000:d=4" : "-f lavfi -i sine=d=7";
    const fs::path whole = clip(name, fmt::format("{} {} -pix_fmt yuv420p -movflags faststart",
                                                  moving_picture(100), is_raw ? "" : sound));
    CHECK(!decode_in_runs(whole).report.damaged);
    Rig rig;
    const fs::path file = rig.folder() / name;
    fs::copy_file(whole, file);
    fs::resize_file(file, start_of_packet(whole, 50) + (is_raw ? 100 : 0));
    CHECK(decode_in_runs(file).report.damaged);
  }
}

TEST_CASE("packed, paletted and big-endian pictures become planes") {
  const auto red = [](const char* format) {
    return decode_in_runs(
               clip("red.nut",
                    fmt::format(
                        "-f lavfi -i color=red:s=6x2:d=0.04,format=rgb24 -c:v rawvideo -pix_fmt {}",
                        format)))
        .pictures.at(0);
  };
  const std::string planes = red("gbrp");
  CHECK(static_cast<std::uint8_t>(planes[0]) > 250);
  CHECK(planes.substr(12) == std::string(24, 0));
  CHECK(red("bgra") == planes);
  CHECK(red("pal8").size() == planes.size());
  CHECK(red("yuyv422") == red("yuv422p"));
  CHECK(red("gbrp10be") == red("gbrp10le"));
}

TEST_CASE("damage is reported, and frames after it keep their times") {
  const fs::path broken =
      clip("broken.mp4", moving_picture(120) + " " + x264("bframes=0") +
                             " -bsf:v noise=amount='if(between(n\\,50\\,52)\\,40\\,0)'");
  const Decoded decoded = decode_in_runs(broken, "run: 1, nvdec: false");
  CHECK(decoded.report.damaged);
  CHECK(decoded.report.warnings.at(0).message.starts_with("damaged picture data near 00:00:02"));
  CHECK(decoded.times.back() == doctest::Approx(119 / 25.0));
}

TEST_CASE("frames late in a long run know their packets") {
  const fs::path file =
      clip("long_run.mp4",
           "-f lavfi -i testsrc2=s=64x64:r=25:d=100 -c:v libx264 -pix_fmt yuv420p "
           "-x264-params keyint=infinite:scenecut=0:bframes=3:b-adapt=0");
  std::vector<std::int64_t> packets;
  Rig rig;
  rig.add<Look<FrameStamps>>("stamps", [&](const FrameStamps& stamps) {
    std::ranges::copy(stamps.packets(), std::back_inserter(packets));
  });
  rig.run(
      "  f: {use: video.decode, with: {path: $input}}\n  s: {use: test.stamps, from: f.stamps}\n",
      file);
  std::ranges::sort(packets);
  std::vector<std::int64_t> expected(2500);
  std::iota(expected.begin(), expected.end(), 0);
  CHECK((packets == expected));
}

TEST_CASE("a file that is cut short is damaged") {
  for (const char* name : {"short.mkv", "short.mp4", "short.avi"}) {
    CAPTURE(std::string(name));
    Rig rig;
    const fs::path file = rig.folder() / name;
    fs::copy_file(clip(name, moving_picture(120) + " -movflags faststart " + x264("bframes=2")),
                  file);
    fs::resize_file(file, fs::file_size(file) / 2);
    const Decoded decoded = decode_in_runs(file);
    CHECK(decoded.report.damaged);
    CHECK(decoded.pictures.size() > 30);
  }
}

TEST_CASE("a sound film's keys are predicted rightly, whether or not all frames are decoded") {
  for (const TestClip& kind : test_clips) {
    CAPTURE(kind.name);
    const fs::path file = clip(kind.name, moving_picture(240) + " " + kind.encoding);
    const Decoded whole = single_decoder(file);
    Rows expected;
    for (std::size_t frame = 0; frame < 240; frame += 23) {
      expected.push_back(whole.pictures.at(frame));
    }
    for (const bool reads_stamps : {true, false}) {
      Rig rig;
      Rows pictures;
      rig.add<Take>("take", &pictures);
      const Plan plan = rig.plan(
          std::string("stages:\n  f: {use: video.decode, with: {path: $input, run: 1, batch: 5}}\n"
                      "  s: {use: video.sample, from: f, with: {every: 23f}}\n  l: {use: "
                      "test.take, from: s}\n") +
          (reads_stamps ? "  t: {use: video.frame_times, from: f.stamps}\n" : ""));
      Progress progress;
      // A wrong prediction would throw `StartOver`.
      const Job job{.item = file, .folder = "", .progress = &progress, .attempt = Attempt::first};
      CHECK_NOTHROW(Engine(rig.settings).run(plan, job));
      CHECK((pictures == expected));
      if (reads_stamps) CHECK(progress.rows == 240);
      if (!reads_stamps && kind.name == "prores.mov") CHECK(progress.rows == 12);
      if (!reads_stamps && kind.name == "b_frames.mp4") CHECK(progress.rows < 160);
    }
  }
}
