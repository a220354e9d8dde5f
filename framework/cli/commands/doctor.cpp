// `headrace doctor` shows the GPUs, the driver, the plugins and the formats.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>

#include "cli/commands.hpp"
#include "collection/installation.hpp"

namespace headrace {
namespace {

void report_gpus() {
  std::string driver;
  std::ifstream("/sys/module/nvidia/version") >> driver;
  fmt::print("Driver    {}\n", driver.empty() ? "no NVIDIA kernel module was found" : driver);
  for (int index = 0; index < max(count_gpus(), 1); ++index) {
    try {
      const auto gpu = open_gpu(index);
      fmt::print("GPU       cuda:{}, {}, {:.1f} GiB free\n", index, gpu->name(),
                 static_cast<double>(gpu->free_bytes()) / (1U << 30U));
    } catch (const Error& error) {
      fmt::print(
          "GPU       {}: {}\n",
          index == 0 ? "none, so all runs on the CPU" : fmt::format("cuda:{} is unusable", index),
          error.what());
    }
  }
}

/// Prints the plugin's lines, and returns whether all its libraries load.
bool report_plugin(const PluginLocation& plugin) {
  std::vector<std::string> devices;
  std::vector<std::string> findings;
  std::string failure;
  for (const auto& [device, library] : plugin.manifest->libraries) {
    devices.emplace_back(name_of(device));
    try {
      for (const Diagnosis& diagnosis :
           load_plugin(plugin.folder / library, plugin.manifest->domain_libraries).diagnoses) {
        if (device == Device::cpu) findings.push_back(diagnosis.topic + ": " + diagnosis.find());
      }
    } catch (const Error& error) {
      failure = error.what();
    }
  }
  fmt::print("  {:12} {:10} {}\n", plugin.name, fmt::format("{}", fmt::join(devices, ", ")),
             printable(plugin.folder.string()));
  for (const std::string& finding : findings) fmt::print("    {}\n", printable(finding));
  if (!failure.empty()) fmt::print("    BROKEN: {}\n", printable(failure));
  return failure.empty();
}

}  // namespace

int doctor_command(const Arguments& arguments) {
  fmt::print("Headrace  {}, in {}\n", HEADRACE_VERSION, printable(prefix().string()));
  report_gpus();
  Catalog catalog;
  add_plugins(catalog, arguments.plugin_paths);
  fmt::print("\nPlugins\n");
  bool is_sound = true;
  for (const PluginLocation& plugin : catalog.plugins()) {
    is_sound = report_plugin(plugin) && is_sound;
  }
  std::map<std::string, std::set<std::string>> extensions;
  for (const FormatInfo* format : catalog.formats("")) {
    extensions[format->family].insert(format->extensions.begin(), format->extensions.end());
  }
  fmt::print("\nFormats\n");
  for (const auto& [family, all] : extensions) {
    fmt::print("  {:12} {}\n", family, fmt::join(all, " "));
  }
  return is_sound ? 0 : exit_failed_input;
}

}  // namespace headrace
