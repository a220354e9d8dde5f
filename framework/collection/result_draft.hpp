#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "collection/files.hpp"

namespace headrace {

/// A result that is being written, in a hidden folder beside its place, under a lock.
///
/// Publishing takes two plain renames, since NFS cannot swap: the old result steps aside, and the
/// draft steps in. Users' files then follow from the old one. Whatever a crash leaves between
/// those steps, the next draft of the same result completes or undoes.
class ResultDraft {
 public:
  static constexpr const char* hidden_prefix = ".headrace-";
  static constexpr const char* new_suffix = ".new";
  static constexpr const char* old_suffix = ".old";
  static constexpr const char* lock_suffix = ".lock";
  static constexpr const char* failure_suffix = ".failed";

  /// Named by a checksum, since the result's own name may be as long as names can be.
  static std::filesystem::path beside(const std::filesystem::path& result, std::string_view suffix);

  explicit ResultDraft(const std::filesystem::path& result);
  ResultDraft(const ResultDraft&) = delete;
  ResultDraft& operator=(const ResultDraft&) = delete;
  ~ResultDraft();

  /// Whether a crash or a failure has left something to settle.
  static bool has_leftovers(const std::filesystem::path& result);

  const std::filesystem::path& folder() const { return draft_; }
  void publish();
  /// Returns the new paths of the old result's files that had to be renamed in order to keep them.
  const std::vector<std::filesystem::path>& renamed_files() const { return renamed_files_; }

  /// Leaves the result as it is, and puts a note beside it until the next one is published.
  void publish_failure(std::string_view text);
  void forget_failure();

 private:
  void take_lock();
  void settle_old();
  void discard() noexcept;

  std::filesystem::path result_;
  std::filesystem::path draft_;
  std::filesystem::path old_;
  std::vector<std::filesystem::path> made_parents_;  ///< The deepest first.
  std::vector<std::filesystem::path> renamed_files_;
  std::optional<FileLock> lock_;
};

}  // namespace headrace
