#pragma once

#include <condition_variable>
#include <deque>
#include <headrace/context.hpp>
#include <mutex>

#include "runtime/message.hpp"
#include "runtime/session.hpp"

namespace headrace {

/// Bounds the memory of one source's stream, by making the source's threads wait.
///
/// Runs open in order, at most a window beyond the oldest that still has batches in the graph.
/// A run has only a few batches being worked on at once. A batch that waits for another gives up
/// its ticket, since the other may need it, and counts as waiting bytes instead; those hold back
/// every run but the oldest. So the oldest run can always proceed.
class Credit {
 public:
  explicit Credit(Session& session) : session_(session) {}

  Run open_run();
  /// A message, as yet without an item, for the run's next position.
  Message next_batch(Run run);
  Message end_run(Run run);
  Message end_stream();

 private:
  struct OpenRun {
    std::uint64_t batches = 0;
    int tickets = 0;
    bool closed = false;
  };

  template <class Condition>
  void wait(std::unique_lock<std::mutex>& lock, Condition condition);
  OpenRun& find(Run run);
  Message issue(Run run, bool ends_run);
  void give_back(std::uint64_t run);

  Session& session_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<OpenRun> runs_;
  std::uint64_t oldest_ = 0;
  std::uint64_t messages_ = 0;
};

}  // namespace headrace
