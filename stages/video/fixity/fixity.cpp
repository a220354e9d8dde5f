// Writes the checksums of a master and of its frames, and compares them with any lists beside it.
//   fixity: {use: video.fixity, from: {checksums: frames.checksums, stamps: frames.stamps}, with:
//   {path: $input}}
#include <fmt/format.h>

#include <fstream>
#include <headrace/context.hpp>
#include <headrace/plugin.hpp>
#include <headrace/video/stamps.hpp>
#include <nlohmann/json.hpp>

#include "video/demux/reel_name.hpp"
#include "video/fixity/comparison.hpp"
#include "video/fixity/file_hasher.hpp"
#include "video/fixity/sidecars.hpp"
#include "video/fixity/stored_fixity.hpp"

using namespace headrace;
using namespace headrace::video;

namespace {

namespace fs = std::filesystem;

/// Hashes a master's files just behind the decoder, while their bytes are still in the page cache.
class MasterHasher {
 public:
  MasterHasher(std::vector<fs::path> files, std::set<std::string> algorithms)
      : files_(std::move(files)), algorithms_(std::move(algorithms)) {
    if (files_.size() == 1) single_.emplace(files_.front(), algorithms_);
  }

  void follow(Context& context, const FrameStamps& stamps) {
    if (single_) {
      const std::int64_t offset = max<std::int64_t>(std::ranges::max(stamps.offsets()), 0);
      single_->read_until(offset, [&] { context.keep_going(); });
    } else {
      read_frames(context, min(done_ + stamps.count, files_.size()));
    }
  }

  std::vector<FileChecksum> finish(Context& context) {
    if (single_) return single_->finish([&] { context.keep_going(); });
    read_frames(context, files_.size());
    return checksums_;
  }

 private:
  void read_frames(Context& context, std::size_t end) {
    checksums_.resize(end * algorithms_.size());
    context.split(end - done_, 1, [&](std::size_t first, std::size_t last) {
      for (std::size_t index = done_ + first; index < done_ + last; ++index) {
        const auto hash = [&] {
          return FileHasher(files_[index], algorithms_).finish([&] { context.keep_going(); });
        };
        std::ranges::copy(naming(files_[index].filename(), true, hash),
                          checksums_.data() + index * algorithms_.size());
      }
    });
    done_ = end;
  }

  std::vector<fs::path> files_;
  std::set<std::string> algorithms_;
  std::optional<FileHasher> single_;
  std::size_t done_ = 0;
  std::vector<FileChecksum> checksums_;
};

struct Fixity : Stage {
  using Json = nlohmann::ordered_json;
  using Verdict = Comparison::Verdict;

  Input<FrameChecksums> checksums{this, "checksums", Need::in_order};
  Input<FrameStamps> stamps{this, "stamps", Need::in_order};
  InputFile path{this, "path", "video", "The master, or its numbered frames"};
  Option<std::string> algorithm{this, "checksum", "md5", "The checksum of the master's files",
                                one_of({"md5", "sha256", "none"})};
  Option<std::string> start_at{this, "start", "", "The start, if the frames have been trimmed"};
  Option<std::string> end_at{this, "end", "", "The end, if the frames have been trimmed"};
  ResultFile json_file{this, "json", fixity_name,
                       "Name of the summary; verify looks for it under its default name"};
  ResultFile frames_file{this, "framemd5", "frames.framemd5",
                         "Name of the list of the frames' MD5s"};
  ResultFile md5_file{this, "md5", "checksum.md5", "Name of the list of the files' MD5s"};
  ResultFile sha256_file{this, "sha256", "checksum.sha256",
                         "Name of the list of the files' SHA-256s"};

  struct State {
    std::vector<Sidecar> sidecars;
    std::optional<StoredFixity> earlier;
    std::optional<MasterHasher> hasher;
    ChecksumList found;
    std::uint64_t bytes = 0;
    FrameChecksums first_batch;
    Json comparisons = Json::array();
  };

  bool is_whole() const { return (*start_at).empty() && (*end_at).empty(); }
  bool reads_keys() const override { return true; }
  double cpu_seconds(Workloads /*in*/) const override { return 0; }

  void start(Context& context) const override {
    auto& state = context.state<State>();
    state.sidecars = read_sidecars(path.all(), context.work_item().context);
    state.earlier = read_earlier(context);
    std::set<std::string> algorithms = {*algorithm};
    algorithms.erase("none");
    for (const Sidecar& sidecar : state.sidecars) {
      for (const FileChecksum& file : sidecar.list.files) algorithms.insert(file.algorithm());
    }
    if (state.earlier && !state.earlier->list.files.empty()) {
      algorithms.insert(state.earlier->list.files.front().algorithm());
    }
    for (const fs::path& file : path.all()) state.bytes += file_size(file);
    state.hasher.emplace(path.all(), algorithms);
    // One file's checksum is serial, and a GPU decodes about this many times as fast.
    constexpr int masters_at_once = 8;
    if (!algorithms.empty() && path.all().size() == 1) {
      context.ask_for_large_inputs(masters_at_once);
    }
  }

  /// A result whose own files are gone or broken is being repaired, and has nothing to compare
  /// with.
  static std::optional<StoredFixity> read_earlier(Context& context) {
    const fs::path& result = context.earlier_result();
    if (result.empty()) return std::nullopt;
    for (const fs::path& folder : {result / original_folder, result}) {
      try {
        if (auto stored = read_stored_fixity(folder)) return stored;
      } catch (const Error&) {
        continue;
      }
    }
    return std::nullopt;
  }

  void process(Context& context) const override {
    auto& state = context.state<State>();
    const FrameChecksums& batch = context.get(checksums);
    if (batch.count == 0) return;
    if (state.first_batch.count == 0) state.first_batch = batch;
    append_frames(state.found.frames, batch);
    if (state.hasher && context.get(stamps).count > 0) {
      state.hasher->follow(context, context.get(stamps));
    }
  }

  void finish(Context& context) const override {
    auto& state = context.state<State>();
    if (state.hasher) state.found.files = state.hasher->finish(context);
    for (const Sidecar& sidecar : state.sidecars) compare_with(context, sidecar);
    if (state.earlier) compare_with(context, *state.earlier);
    write(context);
  }

  void compare_with(Context& context, const Sidecar& sidecar) const {
    const ChecksumList& found = context.state<State>().found;
    Comparison comparison{Verdict::incomparable, sidecar.error};
    if (!sidecar.list.files.empty()) comparison = compare_files(found.files, sidecar.list.files);
    if (!sidecar.list.frames.empty()) {
      comparison = compare_frames(found.frames, sidecar.list.frames, is_whole());
    }
    if (sidecar.may_be_anothers && comparison.verdict != Verdict::same) {
      const std::span spans(comparison.frames);
      const bool shares_frames =
          !found.frames.empty() && comparison.verdict == Verdict::different &&
          comparison.files.empty() &&
          !(spans.size() == 1 &&
            spans[0] == std::array{found.frames.front().number, found.frames.back().number});
      if (!shares_frames) {
        comparison = {Verdict::incomparable,
                      "it does not match, and may belong to another file of the same name"};
      }
    }
    if (comparison.verdict == Verdict::same && sidecar.list.frames.empty()) {
      const std::string unlisted = describe_unlisted(found.files, sidecar.list.files);
      if (!unlisted.empty()) {
        comparison.summary += ", but " + unlisted;
        context.warn("checksums_not_compared",
                     fmt::format("{}: {}", sidecar.name, comparison.summary), 1);
      }
    }
    note(context, sidecar.name, comparison, true);
  }

  /// The earlier checksums are the only evidence of a change, so the new result keeps them.
  void compare_with(Context& context, const StoredFixity& earlier) const {
    const auto& state = context.state<State>();
    const bool has_files = !earlier.list.files.empty();
    Comparison comparison = compare_files(state.found.files, earlier.list.files);
    if (has_files && comparison.verdict == Verdict::same) return;
    if (!earlier.part) {
      Comparison frames = compare_frames(state.found.frames, earlier.list.frames, is_whole());
      frames.files = comparison.files;
      if (frames.verdict == Verdict::different) comparison = frames;
      if (frames.verdict == Verdict::incomparable) {
        comparison = {Verdict::different, "it holds other pictures", {}, comparison.files};
      }
    }
    if (comparison.verdict == Verdict::same) return;
    for (const std::string& name : earlier.file_names) {
      context.result_file(fs::path(original_folder) / name)
          << std::ifstream(earlier.folder / name).rdbuf();
    }
    comparison.summary +=
        fmt::format(". To accept the change, delete the folder {} in the result, and run again",
                    original_folder);
    // A master that was replaced on purpose hardly ever keeps its size.
    note(context, "its first ingest", comparison, earlier.bytes == state.bytes);
  }

  static void note(Context& context, const std::string& list, const Comparison& comparison,
                   bool is_damage) {
    context.state<State>().comparisons.push_back(
        {{"file", list},
         {"compared", comparison.verdict != Verdict::incomparable},
         {"matches", comparison.verdict == Verdict::same},
         {"summary", comparison.summary},
         {"frames", comparison.frames},
         {"files", comparison.files}});
    const std::string difference =
        fmt::format("the master differs from {}: {}", list, comparison.summary);
    if (comparison.verdict == Verdict::incomparable) {
      context.warn("checksums_not_compared",
                   fmt::format("{} was not compared: {}", list, comparison.summary), 1);
    } else if (comparison.verdict == Verdict::different && is_damage) {
      context.damaged("checksum_mismatch", difference, 1);
    } else if (comparison.verdict == Verdict::different) {
      context.warn("master_replaced", difference, 1);
    }
  }

  void write(Context& context) const {
    auto& state = context.state<State>();
    const FrameChecksums& first = state.first_batch;
    auto& [files, frames] = state.found;
    write_framemd5(context.result_file(*frames_file), frames, first.row_keys.kind(), first.width,
                   first.height);
    Json json = {{"format", 1},
                 {"first_file", path.all().front().filename().string()},
                 {"bytes", state.bytes},
                 {"frames", frames.size()},
                 {"frames_file", *frames_file},
                 {"algorithm", *algorithm}};
    if (!is_whole() && !frames.empty()) {
      json["part"] = {frames.front().number, frames.back().number};
    }
    std::erase_if(files, [&](const FileChecksum& file) { return file.algorithm() != *algorithm; });
    if (!files.empty()) {
      const std::string& name = *algorithm == "md5" ? *md5_file : *sha256_file;
      write_file_checksums(context.result_file(name), files);
      json["checksum_file"] = name;
    }
    if (files.size() == 1) json["checksum"] = files.front().hex;
    json["comparisons"] = state.comparisons;
    context.result_file(*json_file)
        << json.dump(1, ' ', false, Json::error_handler_t::replace) << '\n';
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<Fixity>("fixity", "Write and compare the checksums of a master and of its frames");
}
