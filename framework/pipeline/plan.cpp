#include "pipeline/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <headrace/table.hpp>

#include "pipeline/flows.hpp"
#include "pipeline/nesting.hpp"
#include "pipeline/options.hpp"
#include "pipeline/result_files.hpp"
#include "pipeline/simplifying.hpp"
#include "pipeline/wiring.hpp"

namespace headrace {
namespace {

std::optional<Device> pinned_device(const Entry& entry, const StageInfo* info, Problems& problems) {
  if (!entry.text || *entry.text == "auto") return std::nullopt;
  for (const Device device : {Device::cpu, Device::cuda}) {
    if (*entry.text != name_of(device)) continue;
    if (info != nullptr && !info->devices.contains(device)) {
      problems.add(entry.where, fmt::format("{} does not run on {}", info->name, name_of(device)));
    }
    return device;
  }
  problems.add(entry.where, unknown_name("device", *entry.text, {"auto", "cpu", "cuda"}));
  return std::nullopt;
}

std::string unknown_stage(const std::string& use, const Catalog& catalog) {
  std::vector<std::string> known = catalog.stage_names();
  const std::string plugin = use.substr(0, use.find('.'));
  const bool lacks_plugin =
      plugin != use && std::ranges::none_of(known, [&](const std::string& name) {
        return name.starts_with(plugin + '.');
      });
  if (plugin == use) {
    for (const auto& [name, file] : catalog.pipelines()) known.push_back(name);
  }
  return unknown_name("stage", use, known) +
         (lacks_plugin ? " (No such plugin is loaded; --plugin-path adds a folder)" : "");
}

PlannedStage look_up(const DeclaredStage& declared, const Catalog& catalog, Problems& problems) {
  PlannedStage stage;
  stage.name = declared.name;
  stage.where = declared.where;
  stage.collects = declared.collects;
  if (const auto& use = declared.use.text) {
    stage.info = catalog.find_stage(*use);
    if (stage.info == nullptr) {
      problems.add(declared.use.where, unknown_stage(*use, catalog));
    }
  }
  stage.pinned = pinned_device(declared.device, stage.info, problems);
  return stage;
}

/// Moves the stages under `collect:` into a plan of their own.
void split_off_collect(Plan& plan, Problems& problems) {
  Plan collect = plan;
  keep_stages(collect, &PlannedStage::collects);
  keep_stages(plan, std::not_fn(&PlannedStage::collects));
  for (Plan* part : {&plan, &collect}) {
    trace_flows(*part, problems);
    refuse_shared_files(*part, problems);
  }
  if (!collect.stages.empty()) plan.collect = std::make_shared<Plan>(std::move(collect));
}

}  // namespace

const PortInfo& PlannedStage::port_of(const Link& link) const {
  static const PortInfo option{"",
                               {{std::string(Table::type.name), std::string(built_in)}},
                               "",
                               Weight::light,
                               Need::whole_stream};
  return link.option ? option : info->inputs[link.input];
}

Plan make_plan(const std::string& text, const std::filesystem::path& file, const Catalog& catalog,
               const std::vector<std::string>& settings) {
  Problems problems;
  Plan plan = make_plan(parse_declaration(text, file, problems), file, catalog, settings, problems);
  if (!catalog.is_installed(file)) plan.request += text;
  return plan;
}

Plan make_plan(Declaration outer, const std::filesystem::path& file, const Catalog& catalog,
               const std::vector<std::string>& settings, Problems& problems) {
  const Declaration declared = flatten(std::move(outer), file, catalog, settings, problems);
  Plan plan;
  plan.catalog = &catalog;
  plan.name = file.stem();
  plan.description = declared.description;
  plan.context = declared.context;
  plan.request = plan.name + '\0' + declared.user_texts;
  for (const std::string& setting : settings) plan.request += setting + '\0';
  for (const DeclaredStage& stage : declared.stages) {
    plan.stages.push_back(look_up(stage, catalog, problems));
  }
  resolve_options(plan, declared, settings, problems);
  wire_stages(plan, declared, problems);
  problems.throw_if_any();
  leave_out_idle_stages(plan, problems);
  resolve_types(plan, problems);
  problems.throw_if_any();
  for (const PlannedStage& stage : plan.stages) {
    for (const PlannedOption& option : stage.options) {
      if (!option.unset_param.empty()) plan.unset.push_back(option.unset_param);
    }
  }
  merge_identical_stages(plan);
  split_off_collect(plan, problems);
  problems.throw_if_any();
  if (plan.stages.empty()) problems.stop({file}, "\"when\" has switched every stage off");
  return plan;
}

std::unique_ptr<Stage> make_stage(const Plan& plan, const PlannedStage& planned, Device device,
                                  const WorkItem& input) {
  std::unique_ptr<Stage> stage = plan.catalog->make_stage(*planned.info, device);
  for (std::size_t option = 0; option < planned.options.size(); ++option) {
    stage->settings()[option]->value = value_for(planned, option, input);
    stage->settings()[option]->as_written = planned.options[option].value;
  }
  return stage;
}

bool needs_gpu(const Plan& plan) {
  return std::ranges::any_of(plan.stages, [](const PlannedStage& stage) {
    return stage.pinned == Device::cuda || !stage.info->devices.contains(Device::cpu);
  });
}

std::vector<Device> place(const Plan& plan, bool has_gpu) {
  Problems problems;
  std::vector<Device> devices;
  for (const PlannedStage& stage : plan.stages) {
    const auto& able = stage.info->devices;
    const bool on_gpu = able.contains(Device::cuda) && (has_gpu || !able.contains(Device::cpu));
    devices.push_back(stage.pinned.value_or(on_gpu ? Device::cuda : Device::cpu));
    if (devices.back() == Device::cuda && !has_gpu) {
      problems.add(stage.where,
                   fmt::format("\"{}\" needs a GPU, and this run has none", stage.name));
    }
  }
  problems.throw_if_any();
  return devices;
}

}  // namespace headrace
