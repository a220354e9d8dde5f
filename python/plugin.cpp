// Registers python.call, and tells the runtime which other files a Python file depends on.
#include <fstream>
#include <headrace/plugin.hpp>
#include <regex>
#include <set>

#include "stages/call.hpp"

using namespace headrace;
namespace fs = std::filesystem;

namespace {

/// Returns every word on the lines that mention an import. Taking too many does no harm, and this
/// way the file need not be parsed or run.
std::set<std::string> imported_names(const fs::path& file) {
  static const std::regex word(R"([^\s.,;:()'"=#/\\]{1,200})");
  std::set<std::string> names;
  std::ifstream source(file);
  for (std::string line; std::getline(source, line);) {
    if (line.find("import") == std::string::npos) continue;
    names.insert(std::sregex_token_iterator(line.begin(), line.end(), word), {});
  }
  return names;
}

/// Returns the files of the module or the package that has this name in the folder.
std::vector<fs::path> files_of_module(const fs::path& folder, const std::string& name) {
  std::error_code error;
  if (fs::is_regular_file(folder / (name + ".py"), error)) return {folder / (name + ".py")};
  std::vector<fs::path> files;
  if (!fs::exists(folder / name / "__init__.py", error)) return files;
  for (const auto& entry : fs::recursive_directory_iterator(folder / name, error)) {
    if (entry.path().extension() == ".py") files.push_back(entry.path());
  }
  return files;
}

/// Returns the modules beside the file that it imports, directly or through each other.
std::vector<fs::path> local_modules(const fs::path& file) {
  std::set<fs::path> found = {file};
  for (std::vector pending = {file}; !pending.empty();) {
    const std::set<std::string> names = imported_names(pending.back());
    pending.pop_back();
    for (const std::string& name : names) {
      for (const fs::path& module : files_of_module(file.parent_path(), name)) {
        if (found.insert(module).second) pending.push_back(module);
      }
    }
  }
  found.erase(file);
  return {found.begin(), found.end()};
}

Facts describe(const fs::path& file) {
  const std::vector<fs::path> modules = local_modules(file);
  return {{"local_modules", std::vector<std::string>(modules.begin(), modules.end())}};
}

}  // namespace

HEADRACE_PLUGIN(python, registry) {
  registry.add<python::CallFromFile>("call", "Call a Python function on each batch")
      .suits_any_device = true;
  registry.add({.name = "Python",
                .family = python_family,
                .extensions = {".py"},
                .describe = describe,
                .sidecars = local_modules});
}
