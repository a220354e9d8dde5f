// This file lists the results in an output folder, with the state of each.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace headrace {

struct ResultStatus {
  /// The states are ordered from worst to best.
  enum class State : std::uint8_t { failed, unfinished, damaged, done };

  State state = State::done;
  std::filesystem::path result;  ///< The result's path below the output folder.
  std::string input;
  std::string reason;
  std::vector<std::string> files;
};

constexpr const char* name_of(ResultStatus::State state) {
  switch (state) {
    case ResultStatus::State::failed: return "failed";
    case ResultStatus::State::unfinished: return "unfinished";
    case ResultStatus::State::damaged: return "damaged";
    case ResultStatus::State::done: break;
  }
  return "done";
}

struct ResultList {
  std::vector<ResultStatus> results;  ///< They are sorted by state, and then by name.
  std::size_t drafts = 0;  ///< How many results are being written, or were left by a killed run.
};

/// This writes nothing, and is safe while runs are writing to the folder.
ResultList list_results(const std::filesystem::path& output);

}  // namespace headrace
