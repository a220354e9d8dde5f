// `headrace new-plugin` writes a folder with an example stage, a pipeline and a test.
#include <fmt/format.h>

#include <algorithm>
#include <headrace/random_file.hpp>

#include "cli/commands.hpp"
#include "collection/files.hpp"
#include "collection/installation.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;

void replace_all(std::string& text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
}

/// Throws unless the name is free, and can be written into C++, CMake and YAML without quoting.
void require_name(const std::string& name, const Catalog& catalog) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
  };
  if (name.empty() || std::isalpha(static_cast<unsigned char>(name[0])) == 0 ||
      !std::ranges::all_of(name, is_plain)) {
    throw UsageError(fmt::format(
        "a plugin's name is a letter and then letters, digits, _ or -, not \"{}\"", name));
  }
  if (std::ranges::count(catalog.plugins(), name, &PluginLocation::name) > 0) {
    throw UsageError(fmt::format("there is a plugin named {} already; choose another name", name));
  }
}

}  // namespace

int new_plugin_command(const Arguments& arguments) {
  Catalog catalog;
  add_plugins(catalog, arguments.plugin_paths);
  const fs::path folder = fs::path(arguments.subject + "/").parent_path();
  const std::string name = folder.filename();
  require_name(name, catalog);
  if (!create_directory(folder)) {
    throw UsageError(fmt::format("{} exists already", folder.string()));
  }
  for (const fs::path& template_file : files_in(prefix() / "share/headrace/new-plugin")) {
    std::string text = RandomFile(template_file).opening(UINT64_MAX);
    replace_all(text, "negative", name);
    replace_all(text, "(headrace REQUIRED)",
                fmt::format("(headrace REQUIRED HINTS [==[{}]==])", prefix().string()));
    replace_file(folder / template_file.filename(), text);
  }
  fmt::print(
      "{0} holds the stage {1}.invert, a pipeline and a test. Next:\n"
      "  cmake -S {0} -B {0}/build && cmake --build {0}/build && ctest --test-dir {0}/build\n"
      "  headrace run {0}/pipeline.yaml film.mp4 --plugin-path {0}/build\n",
      folder.string(), name);
  return 0;
}

}  // namespace headrace
