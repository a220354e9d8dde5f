#pragma once

#include <algorithm>
#include <deque>
#include <map>

#include "workers/supervisor.hpp"
#include "workers/worker_process.hpp"

namespace headrace {

/// A place for a worker, which outlasts the processes that fill it.
struct Post {
  struct Seated {
    Task task;
    bool is_alone = false;
    bool had_company = false;
    double quiet_seconds = 0;
  };

  /// Large inputs fill a machine on their own, and more of them at once would only lose more work
  /// to an interruption. A second one fills the gaps.
  bool has_room(bool is_asked_for) const {
    constexpr std::uint64_t enough_bytes = std::uint64_t{2} << 30U;
    std::uint64_t bytes = 0;
    for (const auto& [seat, each] : seated) {
      if (each.is_alone) return false;
      bytes += each.task.bytes;
    }
    return std::ssize(seated) < jobs && (is_asked_for || seated.size() < 2 || bytes < enough_bytes);
  }

  void seat(const Task& task, bool is_alone) {
    int free = 0;
    while (seated.contains(free)) ++free;
    for (auto& [seat, other] : seated) other.had_company = true;
    seated.emplace(free, Seated{task, is_alone, !seated.empty()});
    new (&process->board->seats.at(free)) Seat();
    process->line->send(Order{free, task.input, is_alone});
  }

  /// The seats that have shown no progress for `timeout` seconds. Time does not count for one that
  /// may only be waiting for a thread.
  std::vector<int> watch(double passed, double timeout) {
    const auto is_in_call = [&](const auto& entry) {
      return process->board->seats.at(entry.first).progress.calls > 0;
    };
    const bool has_calls = std::ranges::any_of(seated, is_in_call);
    std::vector<int> stalled;
    for (auto& [number, each] : seated) {
      Seat& seat = process->board->seats.at(number);
      jobs = clamp(seat.progress.inputs_wanted.load(), jobs, most_jobs);
      const bool is_quiet = seat.is_watched && !seat.progress.has_moved.exchange(false);
      const bool is_starved = has_calls && seat.progress.calls == 0;
      each.quiet_seconds = is_quiet ? each.quiet_seconds + (is_starved ? 0 : passed) : 0;
      if (timeout > 0 && each.quiet_seconds > timeout) stalled.push_back(number);
    }
    return stalled;
  }

  std::string device;
  std::unique_ptr<WorkerProcess> process{};
  int jobs = 0;       ///< 0 until the process has greeted.
  int most_jobs = 0;  ///< To which a source can raise `jobs`.
  double starting_seconds = 0;
  bool has_worked = false;
  std::map<int, Seated> seated{};
  /// Tasks that may have harmed each other, and each run alone before any other does here.
  std::deque<Task> suspects{};
  /// A task that killed the last process. It fails once the next has shown that the device is
  /// sound.
  std::optional<std::pair<Task, std::string>> accused{};
};

}  // namespace headrace
