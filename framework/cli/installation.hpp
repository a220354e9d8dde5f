// Finds the plugins, pipelines and GPU that a command works with.
#pragma once

#include <memory>

#include "cli/commands.hpp"

namespace headrace {

/// From the program's own place, so that a prefix can be moved.
std::filesystem::path prefix();

/// The installed plugins, and those of HEADRACE_PLUGIN_PATH and `--plugin-path`.
void add_plugins(Catalog& catalog, const Arguments& arguments);

Plan load_plan(const std::string& file_or_name, const Catalog& catalog,
               const std::vector<std::string>& settings = {});

struct ChosenDevice {
  std::shared_ptr<Gpu> gpu;
  std::string description;
};

/// For `--device`. Only "auto" falls back to the CPU.
ChosenDevice choose_device(const std::string& request);

}  // namespace headrace
