#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "batch/files.hpp"

namespace headrace {

/// A result that is being written, in a hidden folder beside its place, under a lock.
///
/// Publishing takes two plain renames, since NFS cannot swap: the old result steps aside, and the
/// draft steps in. Users' files then follow from the old one. Whatever a crash leaves between
/// those steps, the next draft of the same result completes or undoes.
class ResultDraft {
 public:
  explicit ResultDraft(const std::filesystem::path& result);
  ResultDraft(const ResultDraft&) = delete;
  ResultDraft& operator=(const ResultDraft&) = delete;
  ~ResultDraft();

  /// Whether a crash has left something for the constructor to settle.
  static bool has_leftovers(const std::filesystem::path& result);

  const std::filesystem::path& folder() const { return draft_; }
  void publish();

 private:
  void settle_old();
  void discard() noexcept;

  std::filesystem::path result_;
  std::filesystem::path draft_;
  std::filesystem::path old_;
  std::vector<std::filesystem::path> made_parents_;  ///< The deepest first.
  std::optional<FileLock> lock_;
};

}  // namespace headrace
