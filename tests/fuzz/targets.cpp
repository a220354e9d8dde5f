#include "fuzz/targets.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <headrace/point_reader.hpp>
#include <headrace/points/crs.hpp>
#include <sstream>

#include "collection/failure_note.hpp"
#include "collection/files.hpp"
#include "collection/freshness/freshness.hpp"
#include "collection/freshness/stored_settings.hpp"
#include "collection/input_list.hpp"
#include "collection/installation.hpp"
#include "fuzz/e57_pages.hpp"
#include "runtime/engine.hpp"

namespace headrace::fuzz {
namespace {

namespace fs = std::filesystem;
using Bytes = const std::string&;
using Words = std::vector<std::string>;

const fs::path& folder() {
  static const TemporaryFolder own;
  return own.path();
}

fs::path store(const std::string& name, Bytes bytes) {
  fs::remove(folder() / name);  // ext4 flushes a file that is overwritten.
  std::ofstream(folder() / name) << bytes;
  return folder() / name;
}

Words split(Bytes bytes, char separator, std::size_t least = 0) {
  Words parts;
  std::istringstream in(bytes);
  for (std::string part; std::getline(in, part, separator);) parts.push_back(part);
  parts.resize(max(parts.size(), least));
  return parts;
}

const Catalog& catalog() {
  static Catalog installed;
  if (installed.pipelines().empty()) add_plugins(installed, {});
  return installed;
}

Facts describe(const char* family, const fs::path& file) {
  return catalog().find_format(file, family)->describe(file);
}

void run_job(const std::string& pipeline, const Words& settings, Job job) {
  static Engine engine({nullptr, 1, 0});
  const TemporaryFolder results;
  job.folder = results.path();
  const Plan plan = make_plan(pipeline, "fuzz.yaml", catalog(), settings);
  engine.run(job.results.empty() ? plan : *plan.collect, job);
}

void run(const std::string& stages, const fs::path& input, const Words& settings = {},
         const std::vector<fs::path>& context = {}) {
  WorkItem item = input;
  item.context = context;
  run_job("stages:\n" + stages, settings, {item, ""});
}

void scan(const char* name, Bytes bytes) {
  const fs::path file = store(name, bytes);
  const Format& format = *catalog().find_format(file, "points");
  describe_points(dynamic_cast<PointReader&>(*format.open(file, true)));
  format.open(file, false);
}

/// The target `las` decodes LAZ with LASzip, and this one with the code that runs on a GPU.
void laz(Bytes bytes) {
  run("  points: {use: points.read, with: {path: $input, decoder: laz, salvage: true}}\n"
      "  cloud: {use: points.load, from: points}\n",
      store("a.laz", bytes));
}

void condition(Bytes bytes) {
  run("  points: {use: points.read, with: {path: $input}}\n"
      "  chosen: {use: points.select, from: points}\n",
      store("a.csv", "x,y,z,classification,code\n1,2,3,7,tree\n4,5,6,2,\n"),
      {"chosen.where=" + bytes});
}

/// Takes the tables of several results, with form feeds between them.
void result_tables(Bytes bytes) {
  std::vector<FinishedResult> results;
  for (const std::string& part : split(bytes, '\f', 1)) {
    const std::string name = std::to_string(results.size());
    fs::create_directory(folder() / name);
    results.push_back({name, store(name + "/table.csv", part).parent_path()});
    if (results.size() == 3) break;
  }
  constexpr const char* pipeline = R"(
stages:
  shots: {use: shots}
collect:
  all: {use: table.concatenate}
  file: {use: table.write, from: all}
)";
  run_job(pipeline, {}, {.item = {}, .folder = "", .results = results});
}

void volume(const char* name, Bytes bytes) {
  catalog().data_file_of(store(name, bytes));
  describe("volume", folder() / name);
}

void table(Bytes bytes) {
  run("  points: {use: points.read_coordinates, with: {path: $input}}\n",
      store(bytes.starts_with("\x93NUMPY") ? "table.npy" : "table.csv", bytes));
}

void poses(Bytes bytes) {
  run("  eyes: {use: points.viewpoints, with: {scan: $input, poses: $input}}\n",
      store("poses.csv", bytes));
}

void wkt(Bytes bytes) {
  units_of_wkt(bytes);
  points::crs_identifier(bytes);
  const points::Crs system(bytes);
  if (system.kind() == points::Crs::Kind::unreadable) throw Error("it describes no map");
  system.geo_keys();
}

constexpr const char* to_edit_lists = R"(
  shots: {use: shots}
  edl: {use: video.write_edl, from: shots.shots, with: {path: $input}}
  otio: {use: video.write_otio, from: shots.shots, with: {path: $input}}
  chapters: {use: video.write_chapters, from: shots.shots}
)";

/// A few bytes can be a valid film that is large, and so rightly slow. Such a film is described but
/// not run.
void film(const fs::path& file) {
  double pixels = 1;
  for (const auto& [name, fact] : describe("video", file)) {
    if (name == "frames" || name == "width" || name == "height") {
      pixels *= static_cast<double>(max<std::int64_t>(std::get<std::int64_t>(fact), 16));
    }
  }
  if (pixels < 1e5) run(to_edit_lists, file);
}

void dpx(Bytes bytes) { film(join_paths({store("1.dpx", bytes), store("2.dpx", bytes)})); }

void frame_names(Bytes bytes) {
  std::vector<fs::path> files;
  for (const std::string& name : split(bytes, '\n')) {
    files.push_back(folder() / "none" / fs::path(name).filename());
  }
  for (const FormatInfo* format : catalog().formats("")) {
    if (format->groups && format->name != "dicom") catalog().load(*format).group(files);
  }
}

/// Takes one line for each option whose text a stage parses itself.
void moments(Bytes bytes) {
  const std::array names = {"start", "end", "shortest", "timecode", "frame_rate", "crop"};
  Words settings = split(bytes, '\n', names.size());
  settings.resize(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) settings[i].insert(0, names[i] + std::string("="));
  const std::string frame = "FRAME\n" + std::string(256, 'A');
  run(to_edit_lists, store("gray.y4m", "YUV4MPEG2 W16 H16 F30000:1001 Cmono\n" + frame + frame),
      settings);
}

fs::path three_frames() {
  const std::string frame = "FRAME\n" + std::string(256, 'A');
  return store("gray.y4m", "YUV4MPEG2 W16 H16 F25:1 Cmono\n" + frame + frame + frame);
}

void shot_list(Bytes bytes) {
  run(to_edit_lists, three_frames(),
      {"timecode=01:00:00:00", "shot_list=" + store("list", bytes).string()});
}

/// A list that cannot be read gives only a warning, so every input is accepted.
void checksum_list(Bytes bytes) {
  constexpr const char* stages = R"(
  frames: {use: video.decode, with: {path: $input}}
  fixity: {use: video.fixity, from: {checksums: frames.checksums, stamps: frames.stamps}, with: {path: $input}}
)";
  run(stages, three_frames(), {}, {store("gray.y4m.md5", bytes)});
}

/// Takes the pipeline, inner.yaml and the lines of --set, with form feeds between them.
void pipeline(Bytes bytes) {
  const Words parts = split(bytes, '\f', 3);
  store("inner.yaml", parts[1]);
  const Plan plan = make_plan(parts[0], folder() / "outer.yaml", catalog(), split(parts[2], '\n'));
  place(plan, true);
  for (const PlannedStage& stage : plan.stages) {
    for (std::size_t i = 0; i < stage.options.size(); ++i) value_for(stage, i, "reels/a.mp4");
  }
}

/// Reads a manifest and also makes a plan that uses it, since planning trusts a manifest that has
/// been read.
void manifest(Bytes bytes) {
  store("own.plugin.json", bytes);
  Catalog own;
  own.add_folder(folder());
  const Plan plan = make_plan(
      "stages:\n  a: {use: own.give, with: {path: $input}}\n  b: {use: own.take, from: a}\n",
      "fuzz.yaml", own);
  place(plan, true);
  const ProvenanceReader reader(plan);
  for (const PlannedStage& stage : plan.stages) {
    for (std::size_t i = 0; i < stage.options.size(); ++i) value_for(stage, i, "reels/a.mp4");
  }
}

void record(Bytes bytes) {
  store(record_name, bytes);
  const std::optional<RunRecord> found = read_record(folder());
  if (!found) throw Error("it is no record");
  differing_settings(*found, Plan());
  has_only_gained_stages(*found, Plan());
  if (found->is_edited()) throw Error("it has been edited");
  check_freshness(folder(), found, Plan(), found->provenance, true);
}

void failure_note(Bytes bytes) {
  if (!read_failure(store("note", bytes))) throw Error("it is no note");
}

void input_list(Bytes bytes) { read_input_list(store("list", bytes)); }

struct Target {
  std::string name;
  const char* family;  ///< The family of formats whose plugins the target needs.
  void (*read)(Bytes);
};

const std::vector<Target> targets = {
    {"pipeline", "none", pipeline},
    {"manifest", "none", manifest},
    {"record", "none", record},
    {"failure_note", "none", failure_note},
    {"input_list", "none", input_list},
    {"shard", "none", [](Bytes bytes) { Shard::parse(bytes); }},
    {"las", "points", [](Bytes bytes) { scan("a.las", bytes); }},
    {"laz", "points", laz},
    {"ply", "points", [](Bytes bytes) { scan("a.ply", bytes); }},
    {"pcd", "points", [](Bytes bytes) { scan("a.pcd", bytes); }},
    {"ptx", "points", [](Bytes bytes) { scan("a.ptx", bytes); }},
    {"text", "points", [](Bytes bytes) { scan("a.xyz", bytes); }},
    {"npy_points", "points", [](Bytes bytes) { scan("a.npy", bytes); }},
    {"e57", "points", [](Bytes bytes) { scan("a.e57", in_e57_pages(bytes)); }},
    {"table", "points", table},
    {"poses", "points", poses},
    {"condition", "points", condition},
    {"result_tables", "none", result_tables},
    {"wkt", "none", wkt},
    {"nifti", "volume", [](Bytes bytes) { volume("a.nii", bytes); }},
    {"nrrd", "volume", [](Bytes bytes) { volume("a.nrrd", bytes); }},
    {"metaimage", "volume", [](Bytes bytes) { volume("a.mha", bytes); }},
    {"npy_volume", "volume", [](Bytes bytes) { volume("a.npy", bytes); }},
    {"tiff", "volume", [](Bytes bytes) { volume("a.tif", bytes); }},
    {"png_volume", "volume", [](Bytes bytes) { volume("a.png", bytes); }},
    {"dicom", "volume", [](Bytes bytes) { volume("a.dcm", bytes); }},
    {"packets", "none", read_packets},
    {"ffv1", "video", decode_ffv1},
    {"prores", "video", decode_prores},
    {"packed", "video", decode_packed},
    {"jpeg2000", "none", check_jpeg_2000},
    {"film", "video", [](Bytes bytes) { film(store("a.mkv", bytes)); }},
    {"dpx", "video", dpx},
    {"frame_names", "", frame_names},
    {"shot_list", "video", shot_list},
    {"checksum_list", "video", checksum_list},
    {"moments", "video", moments}};

const Target& target_named(std::string_view name) {
  if (const Target* target = find_named(targets, name)) return *target;
  throw UsageError(unknown_name("target", name, names_of(targets)));
}

}  // namespace

void prepare(std::string_view target) {
  for (const FormatInfo* format : catalog().formats(target_named(target).family)) {
    catalog().load(*format);
  }
  feed(target, "");  // This loads the plugins of the target's stages.
}

std::string feed(std::string_view target, const std::string& bytes) {
  const auto read = target_named(target).read;
  try {
    read(bytes);
  } catch (const Error& error) {
    return std::string("refused: ") + error.what();
  }
  return "accepted";
}

}  // namespace headrace::fuzz
