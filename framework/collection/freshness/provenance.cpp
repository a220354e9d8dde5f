#include "collection/freshness/provenance.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <headrace/random_file.hpp>
#include <mutex>

#include "collection/checksum.hpp"
#include "pipeline/option_value.hpp"
#include "pipeline/value_json.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;

/// Hashing this much takes about 10 ms. Reading a larger input twice would cost about as much as
/// redoing its result in the rare case that it has been copied.
constexpr std::uint64_t most_checksummed_bytes = 32U << 20U;

/// Returns the files that options name, other than the input, by stage.option.
std::map<std::string, std::string> files_of_options(const Plan& plan, const WorkItem& input) {
  std::map<std::string, std::string> files;
  for (const PlannedStage& stage : plan.stages) {
    for (std::size_t option = 0; option < stage.options.size(); ++option) {
      const OptionSpec& spec = stage.info->options[option];
      if (spec.kind != OptionKind::input_file || stage.options[option].is_input) continue;
      const std::string file = to_text(value_for(stage, option, input));
      if (!file.empty()) files[stage.name + "." + spec.name] = file;
    }
  }
  return files;
}

std::map<std::string, std::string> plugin_checksums(const Catalog& catalog) {
  std::map<std::string, std::string> checksums;
  for (const PluginLocation& plugin : catalog.plugins()) {
    if (plugin.manifest->is_shipped) continue;
    std::string libraries;
    for (const auto& [device, name] : plugin.manifest->libraries) {
      // A library that cannot be read is reported if it is ever loaded.
      const fs::path library = plugin.folder / name;
      if (is_regular_file(library) && access(library.c_str(), R_OK) == 0) {
        libraries += checksum_of_file(library);
      }
    }
    checksums[plugin.name] = checksum_of_text(libraries);
  }
  return checksums;
}

/// Paths are left out, since files count by their content. Options at their defaults are left out
/// too, so that a release can add an option without putting every stored result out of date.
Json resolved_stages(const Plan& plan) {
  Json stages = Json::object();
  for (const PlannedStage& stage : plan.stages) {
    Json& entry = stages[stage.name] = {{"use", stage.info->name}};
    for (const Link& link : stage.inputs) {
      const PlannedStage& producer = plan.stages[link.stage];
      const std::string output = producer.name + "." + producer.info->outputs[link.port].name;
      if (link.option) {
        entry["with"][stage.info->options[*link.option].name] = {{"from", output},
                                                                 {"column", link.column}};
      } else if (stage.port_of(link).is_list) {
        entry["from"][stage.port_of(link).name].push_back(output);
      } else {
        entry["from"][stage.port_of(link).name] = output;
      }
    }
    for (std::size_t option = 0; option < stage.options.size(); ++option) {
      const OptionSpec& spec = stage.info->options[option];
      const Value& value = stage.options[option].value;
      if (spec.kind == OptionKind::input_file && spec.fallback != value) {
        entry["with"][spec.name] = stage.options[option].is_input ? "$input" : "a file";
      } else if (spec.fallback != value) {
        entry["with"][spec.name] = json_of(value);
      }
    }
  }
  return stages;
}

/// This kind of JSON sorts its keys, so the order in which stages are written does not count.
std::string checksum_by_name(const nlohmann::json& json) { return checksum_of_text(text_of(json)); }

}  // namespace

Json describe_pipeline(const Plan& plan) {
  const Json stages = resolved_stages(plan);
  Json revisions = Json::object();
  for (const PlannedStage& stage : plan.stages) revisions[stage.info->name] = stage.info->revision;
  return {{"name", plan.name},
          {"stages", stages},
          {"revisions", revisions},
          {"stages_checksum", checksum_by_name(stages)},
          {"revisions_checksum", checksum_by_name(revisions)},
          {"request_checksum", checksum_of_text(plan.request)}};
}

/// Takes the fingerprint of a large folder once for all tiles, of which each reads only a few of
/// its files. That happens before any tile reads, so a later change puts their results out of date.
/// It gets no checksum, since each tile's record would then have to name every file.
class ProvenanceReader::SharedFolders {
 public:
  /// Returns null unless the path is that of a large folder.
  const Fingerprint* fingerprint_of(const std::string& path) {
    constexpr std::size_t least_files = 33;
    const std::lock_guard lock(mutex_);
    if (const auto found = known_.find(path); found != known_.end()) return &found->second;
    const InputFiles files{files_in(path), true};
    if (files.paths.size() < least_files) return nullptr;
    return &known_.emplace(path, take_fingerprint(files)).first->second;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, Fingerprint> known_;
};

ProvenanceReader::ProvenanceReader(const Plan& plan)
    : plan_(plan), folders_(std::make_shared<SharedFolders>()) {
  const Json pipeline = describe_pipeline(plan);
  shared_.settings = pipeline.at("stages_checksum");
  shared_.revisions = pipeline.at("revisions_checksum");
  shared_.request = pipeline.at("request_checksum");
  shared_.plugins = plugin_checksums(*plan.catalog);
}

ProvenanceReader::FileLists ProvenanceReader::files_read(const FoundInput& input) const {
  FileLists all;
  const auto add = [&](const fs::path& file, bool is_named_by_caller) {
    all.reads.push_back({{{file}, false, is_named_by_caller}});
    const fs::path data = plan_.catalog->data_file_of(file);
    if (!data.empty()) all.reads.push_back({{{data}}});
  };
  if (input.is_group) {
    for (const InputFiles& group : groups_by_folder(input.files)) all.reads.push_back({group});
  } else {
    for (const fs::path& file : input.files) add(file, input.files.size() == 1);
  }
  for (const fs::path& file : input.context) all.context.push_back({{{file}}});
  for (const auto& [option, file] : files_of_options(plan_, input)) {
    if (const Fingerprint* shared = input.tile ? folders_->fingerprint_of(file) : nullptr) {
      all.reads.push_back({{}, shared});
      continue;
    }
    if (const auto parts = files_in(file); !parts.empty()) {
      all.reads.push_back({{parts, true}});
      continue;
    }
    add(file, false);
    for (const fs::path& sidecar : plan_.catalog->sidecars_of(file)) {
      all.context.push_back({{{sidecar}}});
    }
  }
  return all;
}

Provenance ProvenanceReader::gather(
    const FoundInput& input, const Provenance* stored,
    const std::function<Fingerprint(const InputFiles&, const Fingerprint*)>& take) const {
  Provenance provenance = shared_;
  const auto fill = [&](auto list, const std::vector<Source>& all) {
    for (std::size_t i = 0; i < all.size(); ++i) {
      const bool is_stored = stored != nullptr && i < (stored->*list).size();
      const Fingerprint* then = is_stored ? &(stored->*list)[i] : nullptr;
      const auto& [files, shared] = all[i];
      (provenance.*list).push_back(shared != nullptr ? *shared : take(files, then));
    }
  };
  const FileLists files = files_read(input);
  fill(&Provenance::reads, files.reads);
  fill(&Provenance::context, files.context);
  if (input.series) provenance.series = input.series->identity;
  if (const auto& region = input.region) {
    // This is text, since JSON has no number for a side that lies at infinity.
    provenance.region =
        fmt::format("{} to {}", fmt::join(region->least, ","), fmt::join(region->most, ","));
  }
  if (const auto& tile = input.tile) {
    provenance.region +=
        fmt::format("{}a tile from {},{} to {},{}, with margin {} and resolution {}",
                    input.region ? "; " : "", tile->area.least[0], tile->area.least[1],
                    tile->area.most[0], tile->area.most[1], tile->margin, tile->resolution);
    double counted = 0;
    for (const Region& part : tile->share) counted += part.area();
    provenance.region += fmt::format(", that counts an area of {}", counted);
  }
  return provenance;
}

Provenance ProvenanceReader::to_compare(const FoundInput& input, const Provenance* stored) const {
  return gather(input, stored, [&](const InputFiles& files, const Fingerprint* then) {
    Fingerprint now = stat_files(files);
    if (then != nullptr && now.is_same_file(*then)) return *then;
    return stored != nullptr ? fingerprint_to_compare(files, then) : now;
  });
}

Provenance ProvenanceReader::to_record(const FoundInput& input, const Provenance* stored) const {
  return gather(input, stored, fingerprint_to_compare);
}

void ProvenanceReader::add_checksums(const FoundInput& input, Provenance& provenance) const {
  std::uint64_t left = most_checksummed_bytes;
  const auto add = [&](std::vector<Fingerprint>& reads, const std::vector<Source>& all) {
    for (std::size_t i = 0; i < min(all.size(), reads.size()); ++i) {
      if (all[i].shared != nullptr || reads[i].size > left) continue;
      left -= reads[i].size;
      if (reads[i].checksum.empty()) add_checksum(reads[i], all[i].files);
    }
  };
  const FileLists files = files_read(input);
  add(provenance.reads, files.reads);
  add(provenance.context, files.context);
}

Provenance ProvenanceReader::in_common() const {
  Provenance provenance = shared_;
  const auto others = files_of_options(plan_, "/b/b");
  for (const auto& [option, file] : files_of_options(plan_, "/a/a")) {
    if (file != others.at(option)) continue;
    const std::vector<fs::path> parts = files_in(file);
    try {
      provenance.reads.push_back(
          take_fingerprint(parts.empty() ? InputFiles{{file}} : InputFiles{parts, true}));
    } catch (const std::runtime_error&) {
      // A file that has gone says nothing against the results that were made with it.
    }
  }
  return provenance;
}

}  // namespace headrace
