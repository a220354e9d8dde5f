// Sums up one reel's result for the catalogue.
#pragma once

#include <cstdint>
#include <headrace/work_item.hpp>
#include <optional>
#include <string>
#include <vector>

namespace headrace::video {

/// This is one row of findings.csv. Its cells stay empty where they do not apply.
struct ListedFinding {
  std::string kind;
  std::string detail{};
  std::optional<std::int64_t> first{};
  std::optional<std::int64_t> last{};
  std::optional<double> start{};
  std::optional<double> end{};
  std::string timecode{};
  std::optional<std::int64_t> file_number{};
  std::optional<std::int64_t> track{};
  std::optional<std::int64_t> channel{};
  std::optional<std::int64_t> shot{};  ///< The shot that holds `first`, counted from 1.
};

struct ReelSummary {
  std::string name;
  /// These concern the whole reel. Their kinds are "failed", "left_out", "unreadable",
  /// "fixity_mismatch" and "damaged_result", in that order.
  std::vector<ListedFinding> alarms{};
  /// These are the stretches that the checks or the decoder have found, in the film's order.
  /// Any lists of checksums that could not be compared come before them.
  std::vector<ListedFinding> stretches{};
  /// This is the result's path below the output folder, and is empty if there is no result.
  std::filesystem::path folder{};
  std::string picture{};  ///< This is a path in the result's folder, or empty.
  bool has_report = false;
  bool has_checks = false;
  bool is_verified = false;  ///< Whether it was compared with checksums, and matched them all.
  std::optional<double> seconds{};
  std::optional<std::size_t> shots{};
  std::string timecode{};
  std::string reel{};
  std::optional<double> loudness{};  ///< This is the first sound track's, in LUFS.
};

/// Reads whichever of shots.json, film-check.json and fixity.json the result has. A file that
/// cannot be understood gives the alarm "unreadable".
ReelSummary summary_of(const FinishedResult& result);

}  // namespace headrace::video
