// `headrace verify` checks every recorded checksum.
#include <fmt/format.h>

#include <algorithm>
#include <headrace/wording.hpp>

#include "cli/commands.hpp"
#include "cli/disk_threads.hpp"
#include "collection/freshness/verification.hpp"
#include "collection/installation.hpp"
#include "collection/result_list.hpp"

namespace headrace {
namespace {

std::vector<std::filesystem::path> results_in(const std::filesystem::path& output) {
  std::error_code error;
  if (!is_directory(output, error)) throw Error(output.string() + ": no such folder");
  if (exists(output / record_name, error)) return {output};
  std::vector<std::filesystem::path> folders;
  for (const ResultStatus& each : list_results(output).results) {
    // An input that has failed may still have an earlier result.
    if (exists(output / each.result / record_name, error)) folders.push_back(output / each.result);
  }
  std::ranges::sort(folders);
  return folders;
}

}  // namespace

int verify_command(const Arguments& arguments) {
  const std::vector<std::filesystem::path> folders = results_in(arguments.results.output);
  if (folders.empty()) throw Error(arguments.results.output.string() + " holds no result");
  Catalog catalog;
  add_plugins(catalog, arguments.plugin_paths);
  const auto verify = [&](const std::filesystem::path& folder) {
    return verify_result(folder, catalog);
  };
  std::size_t files = 0;
  std::size_t changed = 0;
  std::size_t unchecked = 0;
  for (const Verification& each : map_on_disk_threads(std::span(folders), verify)) {
    for (const std::string& change : each.changes) fmt::print("{}\n", printable(change));
    files += each.files;
    changed += each.changes.size();
    unchecked += each.unchecked_inputs;
  }
  fmt::print("{} of {}: {} changed{}\n", counted(files, "file"), counted(folders.size(), "result"),
             changed,
             unchecked == 0 ? ""
                            : fmt::format("; no checksum is recorded for {}",
                                          counted(unchecked, "input file")));
  return changed > 0 ? exit_failed_input : 0;
}

}  // namespace headrace
