// Tests how a pipeline file becomes a plan, and how its errors are reported.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <rapidcheck.h>
#include <sys/resource.h>

#include "support/stages.hpp"

using namespace headrace;
using namespace headrace::test;

namespace {

constexpr const char* decode = "  frames: {use: video.decode, with: {path: $input}}\n";

std::string problems(const std::string& yaml, const std::vector<std::string>& sets = {}) {
  Rig rig;
  try {
    rig.plan(yaml, sets);
  } catch (const PipelineError& error) {
    return error.what();
  }
  return "";
}

std::string stage_problems(const std::string& stages) {
  return problems(std::string("stages:\n") + decode + stages);
}

Value option(const Plan& plan, const char* stage_name, const char* name, const char* input = "") {
  const PlannedStage& stage = *find_named(plan.stages, stage_name);
  return value_for(stage, find_named(stage.info->options, name) - stage.info->options.data(),
                   input);
}

struct Late : Stage {
  Input<GrayFrames> frames{this, "frames"};
  Input<ReelThreshold> threshold{this, "threshold"};
};

}  // namespace

TEST_SUITE_BEGIN("pipeline");

TEST_CASE("an optional input may be left out, and the other may not") {
  const std::string read = "  a: {use: points.read_coordinates, with: {path: $input}}\n";
  CHECK(stage_problems(read + "  n: {use: points.neighbours, from: a}\n").empty());
  CHECK(stage_problems(read + "  n: {use: points.neighbours, from: {queries: a}}\n")
            .find("nothing feeds the input \"points\"") != std::string::npos);
}

TEST_CASE("every problem is reported at once, each at its line and column") {
  CHECK(problems(R"(stagse: 1
stages:
  frames: {use: video.decode, with: {path: $input, batch: 9000, bacth: 1}}
  gray: {use: video.grey, from: frames}
  otsu: {use: video.otsu, from: frames}
  otsu: {use: video.otsu}
  a: {use: video.shift, from: b}
  b: {use: video.shift, from: a, with: {percent: $far}}
  c: {use: video.shift, from: framez, device: tpu}
  d: {use: video.frame_times, from: frames.stamp, device: cuda}
  e: {use: video.vote, from: a}
  f: {from: a}
  g: {use: video.gray}
)") == R"(here/test.yaml:1:1: unknown key "stagse"; did you mean "stages"?
here/test.yaml:3:59: "batch" takes a whole number from 0 to 4096, not "9000"
here/test.yaml:3:65: unknown video.decode option "bacth"; did you mean "batch"?
here/test.yaml:4:15: unknown stage "video.grey"; did you mean "video.gray"?
here/test.yaml:5:33: video.otsu takes frame histograms, but "frames" gives frames
here/test.yaml:6:3: "otsu" is repeated; it is first given on line 5
here/test.yaml:8:31: these stages feed each other in a cycle: a -> b -> a
here/test.yaml:8:50: unknown param "far"; choose from input
here/test.yaml:9:31: unknown stage "framez"; did you mean "frames"?
here/test.yaml:9:47: unknown device "tpu"; did you mean "cpu"?
here/test.yaml:10:37: unknown video.decode output "stamp"; did you mean "stamps"?
here/test.yaml:10:59: video.frame_times does not run on cuda
here/test.yaml:11:30: video.vote has several inputs; write from: {distances: STAGE, threshold: STAGE}
here/test.yaml:12:3: "f" needs "use:" to say which stage it is
here/test.yaml:13:3: nothing feeds the input "frames" of video.gray; name a stage in "from:")");
}

TEST_CASE("stages are put in running order, and keep their links") {
  Rig rig;
  const Plan plan =
      rig.plan(std::string("stages:\n  h: {use: video.frame_histogram, from: g}\n"
                           "  g: {use: video.gray, from: {frames: frames.frames}}\n") +
               decode);
  CHECK(names_of(plan.stages) == std::vector<std::string>{"frames", "g", "h"});
  CHECK(plan.stages[2].inputs[0].stage == 1);
  CHECK(place(plan, false) == std::vector(3, Device::cpu));
}

TEST_CASE("--set beats a param's default, and stage.option beats the param") {
  Rig rig;
  const std::string yaml =
      "params: {size: {default: 010}}\nstages:\n"
      "  frames: {use: video.decode, with: {path: $input, batch: $size, run: $size}}\n";
  CHECK(option(rig.plan(yaml), "frames", "batch") == Value(std::int64_t{10}));
  const Plan plan = rig.plan(yaml, {"frames.run=7", "size=+3", "frames.nvdec=No"});
  CHECK(option(plan, "frames", "batch") == Value(std::int64_t{3}));
  CHECK(option(plan, "frames", "run") == Value(std::int64_t{7}));
  CHECK(option(plan, "frames", "nvdec") == Value(false));
  CHECK(problems(yaml, {"sise=1", "size", "frames.run=1.5"}) ==
        "--set frames.run=1.5: \"run\" takes a whole number from 0 to 2147483647, not \"1.5\"\n"
        "--set sise=1: unknown param or option \"sise\"; did you mean \"size\"?\n"
        "--set size: write NAME=VALUE");
}

TEST_CASE("a relative path starts at the YAML file, or in --set at the current folder") {
  Rig rig;
  const std::string yaml =
      "params: {other: '{stem}.mov'}\nstages:\n  f: {use: video.decode, with: {path: $other}}\n";
  CHECK(option(rig.plan(yaml), "f", "path", "/in/{dir}.mp4") == Value("here/{dir}.mov"));
  CHECK(option(rig.plan(yaml, {"other=$x.mov"}), "f", "path") == Value("$x.mov"));
  CHECK(option(rig.plan(yaml, {"other={dir}/b.mov"}), "f", "path", "/in/a.mp4") ==
        Value("/in/b.mov"));
}

TEST_CASE("a param with no value leaves an option its default, or else must be set") {
  Rig rig;
  const Plan plan = rig.plan(
      "params: {a: {help: x}, b: }\nstages:\n  f: {use: video.decode, with: {path: $a, nvdec: "
      "$b}}\n");
  CHECK(plan.unset == std::vector<std::string>{"a"});
  CHECK(option(plan, "f", "nvdec") == Value(true));
}

TEST_CASE("a stage that is left out needs no value for its param") {
  Rig rig;
  const std::string yaml =
      "params: {compare: false, other: }\nstages:\n"
      "  f: {use: video.decode, with: {path: $input}}\n"
      "  g: {use: video.decode, when: $compare, with: {path: $other}}\n";
  CHECK(rig.plan(yaml).unset.empty());
  CHECK(rig.plan(yaml, {"compare=true"}).unset == std::vector<std::string>{"other"});
}

TEST_CASE("result files stay inside the result, and do not clash") {
  const auto writer = [](const char* name, const char* file) {
    return fmt::format("  {}: {{use: table.write, from: frames.stamps, with: {{file: '{}'}}}}\n",
                       name, file);
  };
  for (const char* file :
       {"../x.csv", "/tmp/x.csv", "a/../../x", "run.json", "RUN.JSON/x", "", ".", "a/", "./a"}) {
    CAPTURE(file);
    CHECK(stage_problems(writer("w", file)).find("inside the result folder") != std::string::npos);
  }
  CHECK(stage_problems(writer("w", "tables/é.csv")).empty());
  CHECK(stage_problems(writer("v", "x/y") + writer("w", "x")).ends_with("would both write x"));
  CHECK(stage_problems(writer("v", "x") + writer("w", "x")).empty());
  CHECK(stage_problems(writer("v", "x") + "  t: {use: video.frame_times, from: frames.stamps}\n"
                                          "  w: {use: table.write, from: t, with: {file: x}}\n") ==
        R"(here/test.yaml:5:3: "v" and "w" would both write x)");
}

TEST_CASE("a graph that would hold pictures until the end is refused") {
  Rig rig;
  rig.add<Late>("late");
  rig.add<Look<Frames>>(
      "all", [](const Frames&) {}, Need::whole_stream);
  CHECK_THROWS_WITH(
      rig.plan(std::string("stages:\n") + decode + R"(  g: {use: video.gray, from: frames}
  h: {use: video.frame_histogram, from: g}
  o: {use: video.otsu, from: h}
  r: {use: video.reel_threshold, from: o}
  late: {use: test.late, from: {frames: g, threshold: r}}
  all: {use: test.all, from: frames}
)"),
      R"(here/test.yaml:7:41: "late" would hold all the gray frames of "g" in memory until the input ends; reduce them to small rows first
here/test.yaml:8:30: "all" would hold all the frames of "frames" in memory until the input ends; reduce them to small rows first)");
}

TEST_CASE("files as editors save them give the same plan") {
  const std::string plain = "stages:\n  é: {use: video.decode, with: {path: $input, batch: 4}}\n";
  const std::string windows =
      "\xef\xbb\xbfstages:\r\n  é: {use: video.decode, with: {path: $input, batch: 4}}\r\n";
  for (const std::string& yaml :
       {plain, windows, "# note\rstages:\r" + plain.substr(8, plain.size() - 9),
        "---\n" + plain + "...\n\n", plain + "---\n", "# note\n\n" + plain}) {
    Rig rig;
    CHECK(option(rig.plan(yaml), "é", "batch") == Value(std::int64_t{4}));
  }
}

TEST_CASE("YAML that is broken or hostile is refused with its cause") {
  std::string bomb = "a0: &a0 [x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 12; ++i) {
    bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}]\n", i, i - 1);
  }
  const std::map<std::string, std::string> causes = {
      {"", "the file is empty"},
      {"- a\n", "a pipeline is a map"},
      {"stages: {}\n", "1:1: the pipeline has no stages"},
      {std::string("description: \"oops\nstages:\n") + decode, "1:14: this quote is never closed"},
      {"stages: {a: [}\n", "not valid YAML"},
      {"stages: &s {a: *s}\n", "inside its own anchor"},
      {bomb, "more than 20000 values"},
      {"stages: " + std::string(100, '[') + std::string(100, ']'), "nest more than 32 deep"},
      {std::string("stages:\n") + decode + "---\nstages: {}\n", "a second YAML document"},
      {"stages:\n\tframes: {use: video.decode}\n", "2:1: indent with spaces"},
      {"stages:\xc2\xa0{}\n", "1:8: this is a no-break space"},
      {"```yaml\nstages:\n```\n", "Markdown fence"},
      {",\n", "not valid YAML"}};
  for (const auto& entry : causes) {
    const std::string found = problems(entry.first);
    CAPTURE(found);
    CHECK(found.find(entry.second) != std::string::npos);
  }
}

TEST_CASE("any damage to a pipeline gives a plan or located problems") {
  const std::string sound = read_file(prefix() / "share/headrace/pipelines/shots-otsu.yaml");
  Rig rig;
  CHECK(rc::check([&] {
    for (int attempt = 0; attempt < 10; ++attempt) {
      std::string yaml = sound;
      for (int edits = *rc::gen::inRange(1, 5); edits > 0; --edits) {
        const auto at =
            *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, yaml.size()));
        yaml.replace(at, *rc::gen::inRange(0, 4), 1,
                     *rc::gen::elementOf(std::string("{}[]:,.$&*\"'#\n -?|x0")));
      }
      try {
        RC_ASSERT(!rig.plan(yaml).stages.empty());
      } catch (const PipelineError& error) {
        RC_ASSERT(std::string(error.what()).starts_with("here/test.yaml:"));
      }
    }
  }));
}

TEST_CASE("a file does not read as empty when no descriptor is free") {
  const TemporaryFolder folder;
  const std::filesystem::path file = folder.path() / "file";
  CHECK(read_file(file).empty());
  CHECK(read_file(folder.path()).empty());
  write_file(file, "text");
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit none{0, usual.rlim_max};
  bool has_thrown = false;
  setrlimit(RLIMIT_NOFILE, &none);
  try {
    read_file(file);
  } catch (const std::filesystem::filesystem_error&) {
    has_thrown = true;
  }
  setrlimit(RLIMIT_NOFILE, &usual);
  CHECK(has_thrown);
  CHECK(read_file(file) == "text");
}
