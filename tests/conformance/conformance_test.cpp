// Runs the conformance suite on every registered stage.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>
#include <headrace/video/checksums.hpp>
#include <headrace/video/samples.hpp>

#include "conformance/recording.hpp"
#include "conformance/suite.hpp"
#include "support/clips.hpp"
#include "support/clouds.hpp"
#include "support/pictures.hpp"
#include "support/stages.hpp"
#include "support/volumes.hpp"

using namespace headrace;
using namespace headrace::test;

namespace {

/// Returns a sample file for the sources that read a family of formats.
std::filesystem::path sample_file(const std::string& family, const std::filesystem::path& folder) {
  if (family == "video") {
    return clip("sample.mp4", moving_picture(45) + " -pix_fmt yuv420p -g 10 -bf 0");
  }
  if (family == "volume") {
    std::ofstream(folder / "sample.nrrd")
        << "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 2 1 3\nencoding: raw\n\nvoxels";
    return folder / "sample.nrrd";
  }
  if (family == "shot list") {
    std::ofstream(folder / "sample.csv") << "Start Frame\n1\n20\n";
    return folder / "sample.csv";
  }
  REQUIRE_MESSAGE(family == "points", "add a sample file for the family ", family);
  std::ofstream(folder / "sample.xyz") << "1 2 3\n4 5 6\n";
  return folder / "sample.xyz";
}

/// Returns the points of two walls, one behind the other. Each point also serves as a ray.
PointRecords sample_scan(std::size_t count) {
  std::mt19937 random(count);
  const auto any = [&] { return static_cast<double>(random() % 2000) / 1000 - 1; };
  std::vector<double> values;
  for (std::size_t i = 0; i < count; ++i) {
    values.insert(values.end(),
                  {(i % 2 == 0 ? 1 : 2) + any() / 100, any(), any(), any(), any(), any(), any()});
  }
  PointRecords records = records_of(values, {"intensity", "dx", "dy", "dz"});
  const auto layout = std::make_shared<PointLayout>(*records.layout);
  points::Crs("EPSG:25832").apply_to(*layout);
  records.layout = layout;
  return records;
}

/// Writes a pipeline that feeds a stage, by chaining registered stages from the sample sources.
class PipelineBuilder {
 public:
  PipelineBuilder(const Catalog& catalog, std::filesystem::path folder)
      : folder_(std::move(folder)) {
    for (bool grew = true; grew;) {
      grew = false;
      for (const StageInfo* stage : catalog.stages()) {
        if (!stage->inputs.empty() && !stage->name.starts_with("test.") &&
            stage->name != "video.read_shots" && stage->name != "python.call") {
          grew = offer(*stage) || grew;
        }
      }
    }
  }

  /// Returns the YAML of `stage`, under `name`, and of all the stages that feed it.
  std::string pipeline(const StageInfo& stage, const std::string& name) const {
    std::map<std::string, std::string> lines;
    declare(stage, name, lines);
    std::string yaml;
    for (const auto& entry : lines) {
      yaml += fmt::format("  {}: {{{}}}\n", entry.first, entry.second);
    }
    return yaml;
  }

 private:
  struct Producer {
    const StageInfo* stage;  ///< This is null for a sample source.
    std::string name;
    std::string port;
  };

  /// Returns the type to feed a port with. Shifted frames exercise more than plain gray frames do,
  /// RGB and rays have a source of their own, and block distances stand in for any table.
  static std::string wanted(const StageInfo& stage, const PortInfo& port) {
    if (stage.name == "video.block_histogram") return "shifted frames";
    if (stage.name == "image.write") return "rgb frames";
    if (stage.name == "terrain.models" || stage.name == "terrain.height_above_ground") {
      return "classified cloud";
    }
    if (stage.name == "points.from_table") return "point table";
    if (port.name == "rays") return "rays";
    if (port.type_name() == "data") return "frames";
    return port.type_name() == "table" ? "block distances" : port.type_name();
  }

  bool offer(const StageInfo& stage) {
    const auto fed = [&](const PortInfo& port) {
      return port.need == Need::optional || producers_.contains(wanted(stage, port));
    };
    if (!std::ranges::all_of(stage.inputs, fed)) return false;
    const std::size_t before = producers_.size();
    for (const PortInfo& port : stage.outputs) {
      if (port.like >= 0 || port.type_name() == "table") continue;
      producers_.emplace(
          stage.name == "terrain.classify_ground" ? "classified cloud" : port.type_name(),
          Producer{&stage, fmt::format("s{}", before), port.name});
    }
    return producers_.size() > before;
  }

  void declare(const StageInfo& stage, const std::string& name,
               std::map<std::string, std::string>& lines) const {
    std::vector<std::string> links;
    for (const PortInfo& port : stage.inputs) {
      if (port.need == Need::optional) continue;
      const auto found = producers_.find(wanted(stage, port));
      REQUIRE_MESSAGE(found != producers_.end(), "add a sample source that leads to ",
                      port.type_name());
      const Producer& producer = found->second;
      if (producer.stage != nullptr) {
        declare(*producer.stage, producer.name, lines);
      } else {
        lines[producer.name] = "use: test." + producer.name;
      }
      links.push_back(fmt::format("{}: {}.{}", port.name, producer.name, producer.port));
    }
    std::vector<std::string> options;
    for (const OptionSpec& option : stage.options) {
      if (option.name == "sample") options.emplace_back("sample: 4");
      if (option.name == "where") {
        options.emplace_back(stage.name == "table.select" ? "where: 'frame % 3 == 0'"
                                                          : "where: 'x + y < 1.5 or dz > 0.5'");
      }
      if (option.name == "crs") options.emplace_back("crs: 'EPSG:25833'");
      if (stage.name == "points.section" && option.name == "line") {
        options.emplace_back("line: [0, -1, 3, 1]");
      }
      if (option.name == "every") options.emplace_back("every: 4f");
      if (option.name == "doubtful") options.emplace_back("doubtful: warn");
      if (option.name == "above" && stage.name == "volume.mask") {
        options.emplace_back("above: 1500");
      }
      if (option.name == "spacing_mm") options.emplace_back("spacing_mm: [0.7, 1, 1.6]");
      if (option.name == "value") options.emplace_back("value: 3");
      if (stage.name == "image.crop") options.emplace_back("box: [3, 1, 41, 30]");
      // With an end, a list may reach past the shorter samples.
      if (stage.name == "video.read_shots" && option.name == "end") {
        options.emplace_back("end: 45f");
      }
      if (option.name == "size") options.emplace_back("size: 96");
      if (!option.reads.empty() && (!option.fallback || option.name == "path")) {
        options.push_back(option.name + ": " + sample_file(option.reads, folder_).string());
      }
    }
    lines[name] = fmt::format("use: {}, from: {{{}}}, with: {{{}}}", stage.name,
                              fmt::join(links, ", "), fmt::join(options, ", "));
  }

  std::filesystem::path folder_;
  std::map<std::string, Producer> producers_ = {{"frames", {nullptr, "film", "out"}},
                                                {"point records", {nullptr, "scan", "out"}},
                                                {"slices", {nullptr, "slabs", "out"}},
                                                {"rays", {nullptr, "rays", "out"}},
                                                {"viewpoint", {nullptr, "eyes", "out"}},
                                                {"frame samples", {nullptr, "samples", "out"}},
                                                {"frame stamps", {nullptr, "stamps", "out"}},
                                                {"frame checksums", {nullptr, "checksums", "out"}},
                                                {"rgb frames", {nullptr, "rgb", "out"}}};
};

/// Plans the stage, as "subject", on samples of `frames` rows that come `batch` at a time.
template <class Use>
auto with_plan(const StageInfo& stage, std::size_t frames, std::size_t batch, const Use& use) {
  const Frames film = sample_film({67, 43, ColourModel::ycbcr, 10, 1, 1}, frames, 1);
  auto stamps = make_batch<FrameStamps>(frames, Clock{{1, 25}, {25, 1}});
  std::iota(stamps.presentation().begin(), stamps.presentation().end(), 0);
  std::iota(stamps.packets().begin(), stamps.packets().end(), 0);
  const auto film_script = cut_up(film, 20, batch);
  const auto rgb_script = cut_up(sample_film({67, 43, ColourModel::rgb, 10}, frames, 3), 20, batch);
  const auto stamp_script = cut_up(stamps, 20, batch);
  auto checksums = make_batch<FrameChecksums>(frames);
  std::iota(checksums.sizes().begin(), checksums.sizes().end(), 0);
  const auto checksum_script = cut_up(checksums, 20, batch);

  video::Samples sample;
  static_cast<Frames&>(sample) = sample_film(film.format, 1, 2);
  sample.labels = {{min<std::int64_t>(20, std::ssize(stamps.packets()) - 1), {}}};
  const Script<video::Samples> sample_script = {{sample}};

  const std::size_t points = frames * frames;
  const auto scan_script = cut_up(sample_scan(points), 900, 45 * batch);
  auto viewpoint = make_batch<Viewpoint>(1);
  viewpoint.has_eye = true;
  viewpoint.pose.rotation = {20, 10, 5};
  const Script<Viewpoint> eye_script = {{viewpoint}};

  Slab slices = noise_volume({13, 11, frames, 1}, 13, 1);
  const auto spaced = std::make_shared<VolumeLayout>(*slices.layout);
  spaced->has_spacing = true;
  slices.layout = spaced;
  const auto slab_script = cut_up(slices, 20, batch);

  Rig rig;
  rig.add<Give<PointRecords>>("scan", &scan_script, 3);
  rig.add<Give<PointRecords>>("rays", &scan_script, 3);
  rig.add<Give<Slab>>("slabs", &slab_script, 3);
  rig.add<Give<Viewpoint>>("eyes", &eye_script);
  rig.add<Give<Frames>>("film", &film_script, 3);
  rig.add<Give<Frames>>("rgb", &rgb_script, 3);
  rig.add<Give<video::Samples>>("samples", &sample_script);
  rig.add<Give<FrameChecksums>>("checksums", &checksum_script, 3);
  rig.add<Give<FrameStamps>>("stamps", &stamp_script, 3);
  const std::string yaml =
      "stages:\n" + PipelineBuilder(rig.catalog(), rig.folder()).pipeline(stage, "subject");
  std::vector<std::string> sets;
  for (const OptionSpec& option : stage.options) {
    if (option.name == "batch" || option.name == "run" || option.name == "slab") {
      sets.push_back(fmt::format("subject.{}={}", option.name, batch));
    }
  }
  return use(rig.plan(yaml, sets));
}

Recording recording_of(const StageInfo& stage, const EngineSettings& settings, std::size_t batch,
                       std::size_t frames = 45) {
  Recording recording = with_plan(stage, frames, batch,
                                  [&](const Plan& plan) { return record_run(plan, settings, {}); });
  CHECK(recording.failure.value_or("") == "");
  return recording;
}

/// Returns all stages but those that need Python or a collection's results, which other suites
/// test.
std::vector<const StageInfo*> stages_for_inputs(Rig& rig) {
  std::vector<const StageInfo*> stages = rig.catalog().stages();
  for (const char* name : {"points.write_project", "python.call", "table.concatenate",
                           "terrain.mosaic", "video.write_catalogue"}) {
    std::erase(stages, rig.catalog().find_stage(name));
  }
  return stages;
}

/// Makes each stage a subcase, so that `--subcase=image.*` tests only some.
template <class Test>
void for_each_stage(const Test& test) {
  Rig rig;
  for (const StageInfo* stage : stages_for_inputs(rig)) {
    SUBCASE(stage->name.c_str()) { test(stage, rig); }
  }
}

/// Gives each batch's length in all its rows.
struct CountRows : Stage {
  Input<Numbers> in{this, "in"};
  Output<Numbers> out{this, "out"};
  void process(Context& context) const override {
    Numbers numbers = context.allocate_like(context.get(in));
    std::ranges::fill(numbers.values(), numbers.count);
    context.put(out, std::move(numbers));
  }
};

}  // namespace

TEST_SUITE_BEGIN("conformance");

TEST_CASE("every stage gives the same bytes on any device, threads and batch size") {
  const auto has_rows = [](const PortRecording& port) { return port.rows > 0; };
  for_each_stage([&](const StageInfo* stage, Rig& /*rig*/) {
    const Recording expected = recording_of(*stage, {nullptr, 1}, 20);
    REQUIRE((!expected.files.empty() || std::ranges::any_of(expected.stages.back(), has_rows)));
    for (const int threads : {1, 2, 8}) {
      for (const std::size_t batch : {1, 3, 20}) {
        CAPTURE(threads);
        CAPTURE(batch);
        CHECK((recording_of(*stage, {tested_gpu(), threads}, batch) == expected));
      }
    }
  });
}

TEST_CASE("every stage takes an empty stream, and one of one row") {
  for_each_stage([&](const StageInfo* stage, Rig& /*rig*/) {
    for (const std::size_t frames : {0, 1}) {
      CHECK((recording_of(*stage, {tested_gpu(), 2}, 1, frames) ==
             recording_of(*stage, {nullptr, 1}, 1, frames)));
    }
  });
}

TEST_CASE("every stage runs on the tested device if it can, and passes the plugins' suite") {
  for_each_stage([&](const StageInfo* stage, Rig& rig) {
    const bool on_gpu = tested_gpu() && stage->devices.contains(Device::cuda);
    const auto check = [&](const Plan& plan) {
      const TemporaryFolder folder;
      const RunReport report = Engine(rig.settings).run(plan, {"", folder.path()});
      CHECK(find_named(report.stages, "subject")->device == (on_gpu ? Device::cuda : Device::cpu));
      for (const auto& [conditions, find_faults] : conformance_trials(plan, "", {tested_gpu()})) {
        const std::vector<std::string> faults = find_faults();
        CHECK_MESSAGE(faults.empty(), conditions, ": ", fmt::format("{}", fmt::join(faults, "; ")));
      }
    };
    for (const std::size_t frames : {45, 1, 0}) with_plan(*stage, frames, 20, check);
  });
}

TEST_CASE("the suite names the first stage whose answer depends on its batches") {
  Rig rig;
  const auto script = cut_up(count_to(10), 10, 10);
  rig.add<Give<Numbers>>("give", &script);
  rig.add<CountRows>("count");
  const Plan plan = rig.plan(
      "stages: {a: {use: test.give}, b: {use: test.count, from: a}, c: {use: test.count, from: "
      "b}}");
  const std::vector<Trial> trials = conformance_trials(plan, "", {nullptr});
  CHECK(trials.at(0).find_faults().empty());
  CHECK(trials.at(1).find_faults() ==
        std::vector<std::string>{
            "the output \"out\" differs from row 0 on, in buffer 0 (stage \"b\", test.count)"});
}

TEST_CASE("floats may differ by rounding, and no more") {
  Rig rig;
  const Plan plan = rig.plan("stages: {a: {use: volume.read, with: {path: a.nii}}}");
  const auto recording = [](float value) {
    const std::string bytes(reinterpret_cast<const char*>(&value), sizeof(value));
    return Recording{{{{1, {{Scalar::float32, bytes}}}}}, {}, {}};
  };
  CHECK(differences(plan, recording(1), recording(1.000001F)).empty());
  CHECK(differences(plan, recording(1), recording(1.001F)).size() == 1);
  CHECK(differences(plan, recording(1), recording(NAN)).size() == 1);
}

TEST_CASE("every source refuses an empty file") {
  Rig rig;
  const std::filesystem::path empty = rig.folder() / "empty";
  std::ofstream(empty).close();
  for (const StageInfo* stage : stages_for_inputs(rig)) {
    if (!stage->inputs.empty()) continue;
    const std::string message = fmt::format("the file is empty (stage \"s\", {})", stage->name);
    CHECK_THROWS_WITH(rig.run(fmt::format("  s: {{use: {}, with: {{{}: $input}}}}\n", stage->name,
                                          stage->options.front().name),
                              empty),
                      message.c_str());
  }
}

TEST_CASE("every stage and option explains itself") {
  Rig rig;
  for (const StageInfo* stage : rig.catalog().stages()) {
    CAPTURE(stage->name);
    CHECK(!stage->summary.empty());
    for (const OptionSpec& option : stage->options) CHECK(!option.help.empty());
  }
}
