#include "volume/formats/data_file.hpp"

#include <fmt/format.h>

#include <headrace/error.hpp>

namespace headrace::volume {
namespace {

namespace fs = std::filesystem;

bool lies_below(const fs::path& file, const fs::path& folder) {
  const fs::path below = file.lexically_relative(folder);
  return !below.empty() && *below.begin() != "..";
}

bool is_hexadecimal(const fs::path& name, std::size_t digits) {
  return name.native().size() == digits &&
         name.native().find_first_not_of("0123456789abcdef") == std::string::npos;
}

/// Returns the root of the store that holds the file, or an empty path. git-annex keeps its files
/// below annex/objects. DVC and Nextflow keep theirs under a hash, split after its second digit.
fs::path store_of(const fs::path& file) {
  for (fs::path at = file; at.has_relative_path(); at = at.parent_path()) {
    const fs::path parent = at.parent_path();
    if (parent.filename() == "annex" && at.filename() == "objects") return at;
    if (is_hexadecimal(parent.filename(), 2) && is_hexadecimal(at.filename(), 30)) {
      return parent.parent_path();
    }
  }
  return {};
}

/// Returns the folder whose .git or .dvc holds the store, or an empty path.
fs::path project_of(const fs::path& store) {
  for (fs::path at = store; at.has_relative_path(); at = at.parent_path()) {
    if (at.filename() == ".git" || at.filename() == ".dvc") return at.parent_path();
  }
  return {};
}

bool belongs_to(const fs::path& header, const fs::path& name) {
  std::error_code error;
  const auto resolved = [&](const fs::path& path) { return fs::weakly_canonical(path, error); };
  const fs::path folder = resolved(fs::absolute(header).parent_path());
  const fs::path data = resolved(folder / name);
  if (lies_below(data, folder)) return true;
  // Only a link may lead out of the folder, and never the header's own text.
  if (!lies_below((folder / name).lexically_normal(), folder)) return false;
  const fs::path target = resolved(fs::absolute(header));
  const fs::path store = store_of(data);
  return lies_below(data, target.parent_path()) ||
         (!store.empty() && (store == store_of(target) || lies_below(target, project_of(store))));
}

}  // namespace

fs::path data_file_beside(const fs::path& header, const std::string& name) {
  if (!belongs_to(header, name)) {
    throw Error(fmt::format("its data file {:.200} lies outside the header's own folder", name));
  }
  fs::path file = header.parent_path() / name;
  std::error_code error;
  if (!fs::is_regular_file(file, error)) {
    if (name.starts_with("LIST") || name.find('%') != std::string::npos) {
      throw Error("the header spreads its data over several files, which is not supported");
    }
    throw Error(fmt::format("its data file {:.200} is missing, or is not a regular file", name));
  }
  return file;
}

}  // namespace headrace::volume
