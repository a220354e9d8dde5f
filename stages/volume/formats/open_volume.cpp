#include <fmt/format.h>
#include <oneapi/tbb/task_arena.h>

#include <headrace/random_file.hpp>
#include <headrace/volume_reader.hpp>
#include <map>

namespace headrace {
namespace {

namespace fs = std::filesystem;

/// Returns the files of the folder's only series or stack, joined into one path. Throws if the
/// folder holds none or several.
fs::path only_volume_in(const Environment& environment, const fs::path& folder) {
  std::map<const Format*, std::vector<fs::path>> by_format;
  for (const fs::path& file : files_in(folder)) {
    by_format[environment.find_format(file, "volume")].push_back(file);
  }
  std::vector<std::string> found;
  std::vector<std::string> lone_files;  // A dose may lie beside the series that is meant.
  for (const auto& [format, files] : by_format) {
    if (format == nullptr || format->group == nullptr) continue;
    for (const FileGroup& group : format->group(files)) {
      if (!group.left_out_as.empty()) continue;
      const bool is_lone = group.label == group.files.front().filename();
      (is_lone ? lone_files : found).push_back(join_paths(group.files));
    }
  }
  if (found.empty()) found = lone_files;
  if (found.size() == 1) return found.front();
  throw Error(fmt::format("the folder holds {} series or stacks, and must hold one", found.size()));
}

std::unique_ptr<Reader> open_reader(const Environment& environment, const InputFile& option,
                                    bool salvage) {
  fs::path file = std::get<std::string>(option.value);
  if (option.all().size() == 1 && is_directory(file)) file = only_volume_in(environment, file);
  const Format* format = environment.find_format(file, "volume");
  if (option.all().size() > 1 && (format == nullptr || format->group == nullptr)) {
    throw Error("volumes cannot be merged");
  }
  if (format == nullptr) {
    const RandomFile refuses_if_empty(file);
    throw Error(
        "not in any volume format that Headrace reads; if it holds bare voxels, name their "
        "header or --set shape=X,Y,Z");
  }
  return format->open(file, salvage);
}

}  // namespace

std::unique_ptr<VolumeReader> open_volume(const Environment& environment, const InputFile& option,
                                          bool salvage) {
  std::unique_ptr<Reader> reader = tbb::task_arena(environment.threads()).execute([&] {
    return open_reader(environment, option, salvage);
  });
  return std::unique_ptr<VolumeReader>(&dynamic_cast<VolumeReader&>(*reader.release()));
}

}  // namespace headrace
