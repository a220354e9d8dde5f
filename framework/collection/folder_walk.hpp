// A `FolderWalk` lets a search follow symbolic links to folders, and visit each folder only once.
#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <set>

namespace headrace {

/// Links are followed after all the real folders, so a folder that has both kinds of path keeps its
/// real one. A link that leads to a folder above the root is not followed.
class FolderWalk {
 public:
  /// Searches one folder, whose path from the root is `below`, and calls `descend` for its
  /// subfolders.
  using Search =
      std::function<void(const std::filesystem::path& folder, const std::filesystem::path& below)>;

  explicit FolderWalk(Search search) : search_(std::move(search)) {}

  void run(const std::filesystem::path& root) {
    seen_ = {};
    std::error_code error;
    for (auto above = canonical(root, error); above.has_relative_path();) {
      seen_.insert(above = above.parent_path());
    }
    for (links_ = {{root, ""}}; !links_.empty();) {
      const auto [folder, below] = links_.front();
      links_.pop_front();
      visit(folder, below);
    }
  }

  void descend(const std::filesystem::directory_entry& folder, const std::filesystem::path& below) {
    std::error_code error;
    if (folder.is_symlink(error)) {
      links_.emplace_back(folder, below);
    } else {
      visit(folder, below);
    }
  }

 private:
  void visit(const std::filesystem::path& folder, const std::filesystem::path& below) {
    std::error_code error;
    const std::filesystem::path real = canonical(folder, error);
    if (error || seen_.insert(real).second) search_(folder, below);
  }

  Search search_;
  std::set<std::filesystem::path> seen_;
  std::deque<std::pair<std::filesystem::path, std::filesystem::path>> links_;
};

}  // namespace headrace
