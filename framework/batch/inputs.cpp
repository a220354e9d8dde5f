#include "batch/inputs.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <map>

#include "batch/run_record.hpp"
#include "pipeline/catalog.hpp"
#include "pipeline/problems.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;

bool matches_any(const std::vector<std::string>& globs, const fs::path& below) {
  return std::ranges::any_of(globs, [&](const std::string& glob) {
    const fs::path subject = glob.find('/') == std::string::npos ? below.filename() : below;
    return fnmatch(glob.c_str(), subject.c_str(), 0) == 0;
  });
}

bool wanted(const InputSearch& search, const fs::path& below) {
  return search.extensions.contains(extension_of(below)) && !matches_any(search.exclude, below) &&
         (search.include.empty() || matches_any(search.include, below));
}

void search_folder(const fs::path& folder, const fs::path& below, const InputSearch& search,
                   FoundInputs& found) {
  std::vector<fs::directory_entry> entries;
  std::error_code error;
  for (fs::directory_iterator at(folder, error); !error && at != fs::directory_iterator();
       at.increment(error)) {
    if (!at->path().filename().string().starts_with('.')) entries.push_back(*at);
  }
  if (error) found.failures.push_back(fmt::format("{}: {}", folder.string(), error.message()));
  std::ranges::sort(entries, {}, &fs::directory_entry::path);
  for (const auto& entry : entries) {
    const fs::path name = below / entry.path().filename();
    // A broken link is a reel that has gone missing, which should fail and not be passed over.
    if (entry.is_regular_file(error) || !entry.exists(error)) {
      if (wanted(search, name)) found.inputs.push_back({entry.path(), name});
    } else if (entry.is_directory(error) && !entry.is_symlink(error) &&
               !read_record(entry.path())) {
      search_folder(entry.path(), name, search, found);
    }
  }
}

void drop_repeats(std::vector<FoundInput>& inputs) {
  std::map<fs::path, fs::path> owners;
  std::erase_if(inputs, [&](const FoundInput& input) {
    std::error_code error;
    if (!fs::exists(input.file, error)) return false;  // It will fail, and claim nothing.
    const auto [owner, is_new] = owners.emplace(input.name, input.file);
    if (!is_new && !fs::equivalent(owner->second, input.file, error)) {
      throw UsageError(
          fmt::format("{} and {} would share a result folder; name a folder that holds both, "
                      "or run them with different -o",
                      owner->second.string(), input.file.string()));
    }
    return !is_new;
  });
}

FoundInput merged(const std::vector<FoundInput>& inputs, const std::string& name) {
  if (name.find('/') != std::string::npos) {
    throw UsageError("--merge takes a name, which cannot hold a slash");
  }
  std::set<fs::path> seen;
  std::string paths;
  for (const FoundInput& input : inputs) {
    if (!seen.insert(fs::weakly_canonical(fs::absolute(input.file))).second) continue;
    if (!paths.empty()) paths += '\0';
    paths += input.file;
  }
  return {paths, name};
}

}  // namespace

FoundInputs find_inputs(const std::vector<std::string>& arguments, const InputSearch& search) {
  FoundInputs found;
  for (const fs::path argument : arguments) {
    std::error_code error;
    if (!fs::is_directory(argument, error)) {
      found.inputs.push_back({argument, argument.filename()});
      continue;
    }
    const std::size_t before = found.inputs.size() + found.failures.size();
    search_folder(argument, "", search, found);
    if (found.inputs.size() + found.failures.size() == before) {
      found.failures.push_back(
          fmt::format("{}: the folder holds no file that this pipeline reads", argument.string()));
    }
  }
  if (search.merge.empty()) {
    drop_repeats(found.inputs);
  } else if (!found.failures.empty()) {
    found.inputs.clear();  // A part of the whole would pass for the whole.
  } else {
    found.inputs = {merged(found.inputs, search.merge)};
  }
  return found;
}

}  // namespace headrace
