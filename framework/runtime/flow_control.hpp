// Applies credit-based flow control to a source.
#pragma once

#include <condition_variable>
#include <deque>
#include <headrace/context.hpp>
#include <mutex>

#include "runtime/message.hpp"
#include "runtime/session.hpp"

namespace headrace {

/// Bounds the memory of one source's stream by making the source's threads wait.
///
/// Runs open in order, and at most a window beyond the oldest run that still has batches in the
/// graph. Each run has two credits, and a batch needs one to be sent. A batch that waits for
/// another gives up its credit, since the other may need it, and counts as waiting bytes instead.
/// Too many waiting bytes hold back every run but the oldest, so the oldest can always proceed.
class FlowControl {
 public:
  explicit FlowControl(Session& session) : session_(session) {}

  Run open_run();
  /// Waits for a credit, and returns a message for the run's next position. It has no item yet.
  Message next_batch(Run run);
  Message end_run(Run run);
  Message end_stream();

 private:
  struct OpenRun {
    std::uint64_t batches = 0;
    int credits_used = 0;
    bool closed = false;
  };

  template <class Condition>
  void wait(std::unique_lock<std::mutex>& lock, Condition condition);
  OpenRun& find(Run run);
  Message issue(Run run, bool ends_run);
  void return_credit(std::uint64_t run);

  Session& session_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<OpenRun> runs_;
  std::uint64_t oldest_ = 0;
  std::uint64_t messages_ = 0;
};

}  // namespace headrace
