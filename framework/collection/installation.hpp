// These functions find the plugins, pipelines and GPU that a command or an embedding program works
// with.
#pragma once

#include <memory>

#include "device/gpu.hpp"
#include "io/prefix.hpp"
#include "pipeline/plan.hpp"

namespace headrace {

/// Adds the installed plugins and pipelines, the plugins of HEADRACE_PLUGIN_PATH, and those in
/// `folders`.
void add_plugins(Catalog& catalog, const std::vector<std::string>& folders);

std::filesystem::path find_pipeline(const std::string& file_or_name, const Catalog& catalog);
Plan load_plan(const std::string& file_or_name, const Catalog& catalog,
               const std::vector<std::string>& settings = {});

/// Throws if a param has no value, though a stage needs one.
void require_settings(const Plan& plan);

struct ChosenDevice {
  std::shared_ptr<Gpu> gpu;
  std::string description;
};

/// Throws a `UsageError` unless `request` is a valid value of `--device`.
void check_device(const std::string& request);

/// Opens the device that a value of `--device` names. Only "auto" falls back to the CPU.
ChosenDevice choose_device(const std::string& request);

}  // namespace headrace
