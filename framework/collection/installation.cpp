#include "collection/installation.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <headrace/parse_number.hpp>
#include <sstream>

#include "pipeline/declaration.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;

int gpu_index(const std::string& request) {
  if (request == "auto" || request == "cuda") return 0;
  const std::string_view lead = "cuda:";
  if (request.starts_with(lead)) {
    const int index = parse_exactly<int>(request.substr(lead.size())).value_or(-1);
    if (index >= 0) return index;
  }
  throw UsageError(fmt::format("--device takes auto, cpu, cuda or cuda:N, not \"{}\"", request));
}

}  // namespace

void add_plugins(Catalog& catalog, const std::vector<std::string>& folders) {
  catalog.add_folder(prefix() / "lib/headrace");
  catalog.add_pipelines(prefix() / "share/headrace/pipelines");
  const char* variable = std::getenv("HEADRACE_PLUGIN_PATH");
  std::istringstream listed(variable != nullptr ? variable : "");
  for (std::string folder; std::getline(listed, folder, ':');) {
    if (!folder.empty()) catalog.add_folder(folder);
  }
  for (const std::string& folder : folders) catalog.add_folder(folder);
}

fs::path find_pipeline(const std::string& file_or_name, const Catalog& catalog) {
  const auto& installed = catalog.pipelines();
  fs::path file =
      installed.contains(file_or_name) ? installed.at(file_or_name) : fs::path(file_or_name);
  std::error_code error;
  if (!file.has_parent_path() && !file.has_extension() && !fs::is_regular_file(file, error)) {
    std::vector<std::string> names;
    names.reserve(installed.size());
    for (const auto& [name, path] : installed) names.push_back(name);
    throw UsageError(unknown_name("pipeline", file_or_name, names));
  }
  if (catalog.has_format_for(file)) {
    throw UsageError(
        fmt::format("{} is not a pipeline; the pipeline comes before the inputs", file_or_name));
  }
  return file;
}

Plan load_plan(const std::string& file_or_name, const Catalog& catalog,
               const std::vector<std::string>& settings) {
  const fs::path file = find_pipeline(file_or_name, catalog);
  return make_plan(read_pipeline_file(file), file, catalog, settings);
}

void require_settings(const Plan& plan) {
  if (plan.unset.empty()) return;
  throw UsageError(fmt::format("{} needs --set {}=VALUE", plan.name, plan.unset.front()));
}

void check_device(const std::string& request) {
  if (request != "cpu") gpu_index(request);
}

ChosenDevice choose_device(const std::string& request) {
  if (request == "cpu") return {nullptr, "the CPU"};
  const int index = gpu_index(request);
  try {
    auto gpu = open_gpu(index);
    return {gpu, fmt::format("cuda:{}, {}", index, gpu->name())};
  } catch (const Error& error) {
    if (request != "auto") throw UsageError(fmt::format("--device {}: {}", request, error.what()));
    return {nullptr, fmt::format("the CPU ({})", error.what())};
  }
}

}  // namespace headrace
