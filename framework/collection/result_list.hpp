// What an output folder holds.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace headrace {

struct ResultStatus {
  /// The worst first.
  enum class State : std::uint8_t { failed, unfinished, damaged, done };

  State state = State::done;
  std::filesystem::path result;  ///< Below the output folder.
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
  std::vector<ResultStatus> results;  ///< By state, and then by name.
  std::size_t drafts = 0;  ///< Results that are being written, or were when a run was killed.
};

/// Writes nothing, and may run beside runs.
ResultList list_results(const std::filesystem::path& output);

}  // namespace headrace
