// A draft makes a result folder appear whole or not at all.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "collection/files.hpp"

namespace headrace {

/// A draft is a result that is being written, under a lock, in a hidden folder next to its final
/// path.
///
/// Publishing takes two plain renames, since NFS cannot swap two folders: the old result gets a
/// hidden name, and the draft gets the result's name. The user's files are then moved over from the
/// old result. After a crash between these steps, the next draft of the same result completes or
/// undoes them.
class ResultDraft {
 public:
  static constexpr const char* hidden_prefix = ".headrace-";
  static constexpr const char* new_suffix = ".new";
  static constexpr const char* old_suffix = ".old";
  static constexpr const char* lock_suffix = ".lock";
  static constexpr const char* failure_suffix = ".failed";

  /// Returns the path of one of the result's hidden files. Its name holds a checksum of the
  /// result's name, since that name may already have the maximum length.
  static std::filesystem::path hidden_path(const std::filesystem::path& result,
                                           std::string_view suffix);

  explicit ResultDraft(const std::filesystem::path& result);
  ResultDraft(const ResultDraft&) = delete;
  ResultDraft& operator=(const ResultDraft&) = delete;
  ~ResultDraft();

  /// Returns whether a crash or a failure has left hidden files that must be cleaned up.
  static bool has_leftovers(const std::filesystem::path& result);

  const std::filesystem::path& folder() const { return draft_; }
  void publish();
  /// Returns the new paths of the old result's files that had to be renamed in order to keep them.
  const std::vector<std::filesystem::path>& renamed_files() const { return renamed_files_; }

  /// Leaves the result as it is, and writes a failure note, which stays until a result is
  /// published.
  void publish_failure(std::string_view text);
  void remove_failure_note();

 private:
  void take_lock();
  void finish_swap();
  void discard() noexcept;

  std::filesystem::path result_;
  std::filesystem::path draft_;
  std::filesystem::path old_;
  std::vector<std::filesystem::path>
      made_parents_;  ///< The folders that this draft created, deepest first.
  std::vector<std::filesystem::path> renamed_files_;
  std::optional<FileLock> lock_;
};

}  // namespace headrace
