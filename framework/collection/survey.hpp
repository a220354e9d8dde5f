// What an output folder holds.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace headrace {

struct Standing {
  /// The worst first.
  enum class State : std::uint8_t { failed, unfinished, damaged, done };

  State state = State::done;
  std::filesystem::path result;  ///< Below the output folder.
  std::string input;
  std::string reason;
  std::vector<std::string> files;
};

constexpr const char* name_of(Standing::State state) {
  switch (state) {
    case Standing::State::failed: return "failed";
    case Standing::State::unfinished: return "unfinished";
    case Standing::State::damaged: return "damaged";
    case Standing::State::done: break;
  }
  return "done";
}

struct Survey {
  std::vector<Standing> results;  ///< By state, and then by name.
  std::size_t drafts = 0;  ///< Results that are being written, or were when a run was killed.
};

/// Writes nothing, and may run beside runs.
Survey survey(const std::filesystem::path& output);

}  // namespace headrace
