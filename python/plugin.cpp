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

/// Adds the files of the modules and packages in the folder that have one of the names. A folder
/// with no __init__.py may hold anything, so only its entries that are named are taken.
void add_modules(const fs::path& folder, const std::set<std::string>& names,
                 std::set<fs::path>& files) {
  std::error_code error;
  for (const std::string& name : names) {
    const fs::path path = folder / name;
    if (fs::is_regular_file(folder / (name + ".py"), error)) files.insert(folder / (name + ".py"));
    if (!fs::exists(path / "__init__.py", error)) {
      if (fs::is_directory(path, error)) add_modules(path, names, files);
      continue;
    }
    for (const auto& entry : fs::recursive_directory_iterator(path, error)) {
      if (entry.path().extension() == ".py") files.insert(entry.path());
    }
  }
}

/// Returns the modules beside the file that it imports, directly or through each other.
std::vector<fs::path> local_modules(const fs::path& file) {
  std::set<fs::path> found = {file};
  for (std::vector pending = {file}; !pending.empty();) {
    const std::set<std::string> names = imported_names(pending.back());
    std::set<fs::path> imported;
    add_modules(file.parent_path(), names, imported);
    add_modules(pending.back().parent_path(), names, imported);
    pending.pop_back();
    for (const fs::path& module : imported) {
      if (found.insert(module).second) pending.push_back(module);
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
