#include "embed/planner.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "collection/installation.hpp"

namespace headrace {
namespace {

constexpr const char* program_plugin = "program";

DeclaredStage declare(const std::string& name, const Step& step) {
  const Location where{fmt::format("stage \"{}\"", name)};
  const auto entry = [&](const std::string& key, const std::string& text) {
    return Entry{key, where, text, where};
  };
  DeclaredStage stage{name, where, entry("use", step.use), {}, {}, {}, {}};
  if (!step.device.empty()) stage.device = entry("device", step.device);
  if (!step.from.empty()) stage.from.push_back(entry("", step.from));
  for (const std::string& from : step.streams) stage.from.push_back(entry("", from));
  for (const auto& [port, from] : step.ports) stage.from.push_back(entry(port, from));
  for (const auto& [option, value] : step.with) stage.with.push_back(entry(option, value));
  return stage;
}

void add_or_replace(Declaration& declared, DeclaredStage stage) {
  DeclaredStage* earlier = find_named(declared.stages, stage.name);
  (earlier != nullptr ? *earlier : declared.stages.emplace_back()) = std::move(stage);
}

void remove(Declaration& declared, const std::string& name) {
  if (std::erase_if(declared.stages, [&](const auto& stage) { return stage.name == name; }) == 0) {
    throw UsageError(unknown_name("stage", name, names_of(declared.stages)));
  }
}

void feed_open_links(Declaration& declared, const std::string& inlet) {
  for (DeclaredStage& stage : declared.stages) {
    for (Entry& link : stage.from) {
      if (link.param() == inlet) link.text = inlet;
    }
  }
}

}  // namespace

void PipelinePlanner::offer(Pipeline::Part& part) {
  if (part.pushed != nullptr) {
    Inlet& inlet = *(inlets_[part.name] = std::make_unique<Inlet>(*part.pushed));
    part.make = [&inlet] { return std::make_unique<InletSource>(inlet); };
  }
  Registry& registry = own_stages_[part.step.device == "cuda" ? Device::cuda : Device::cpu];
  registry.plugin = program_plugin;
  std::erase_if(registry.stages, [&](const auto& offer) { return offer.name == part.name; });
  registry.stages.push_back({part.name, "", 1, part.make});
  part.step.use = fmt::format("{}.{}", program_plugin, part.name);
}

Plan PipelinePlanner::plan(const Pipeline& pipeline) {
  Problems problems;
  std::filesystem::path file = "pipeline";
  std::string yaml = pipeline.yaml_;
  if (!pipeline.file_or_name_.empty()) {
    file = find_pipeline(pipeline.file_or_name_, catalog_);
    yaml = read_pipeline_file(file);
  }
  if (yaml.empty() && pipeline.parts_.empty()) problems.stop({file}, "there are no stages");
  Declaration declared = yaml.empty() ? Declaration() : parse_declaration(yaml, file, problems);
  std::string request = catalog_.is_installed(file) ? "" : yaml;
  for (Pipeline::Part part : pipeline.parts_) {
    const Step& step = part.step;
    request += fmt::format("{:?} {:?} {:?} {} {} {}", part.name, step.use, step.from, step.streams,
                           step.ports, step.with);
    if (part.is_removal) {
      remove(declared, part.name);
      continue;
    }
    if (part.pushed != nullptr || part.make) offer(part);
    add_or_replace(declared, declare(part.name, step));
  }
  for (const auto& [device, registry] : own_stages_) {
    for (const StageOffer& stage : registry.stages) feed_open_links(declared, stage.name);
  }
  if (!own_stages_.empty()) catalog_.add_linked(std::exchange(own_stages_, {}));
  Plan plan = make_plan(std::move(declared), file, catalog_, pipeline.settings_, problems);
  plan.request += request;
  return plan;
}

}  // namespace headrace
