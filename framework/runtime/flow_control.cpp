#include "runtime/flow_control.hpp"

#include <algorithm>
#include <chrono>

namespace headrace {
namespace {

constexpr int credits_per_run = 2;
/// A signal handler cannot notify a condition variable, so waiters poll for cancellation.
constexpr std::chrono::milliseconds poll_interval(20);

}  // namespace

template <class Condition>
void FlowControl::wait(std::unique_lock<std::mutex>& lock, Condition condition) {
  while (!session_.stopped()) {
    if (condition()) return;
    changed_.wait_for(lock, poll_interval);
  }
  throw Cancelled();
}

FlowControl::OpenRun& FlowControl::find(Run run) {
  const std::uint64_t index = static_cast<std::uint64_t>(run) - oldest_;
  if (index >= runs_.size() || runs_[index].closed) {
    throw Error("the source used a run that is not open");
  }
  return runs_[index];
}

Run FlowControl::open_run() {
  std::unique_lock lock(mutex_);
  wait(lock, [&] { return std::ssize(runs_) < session_.resources.window_per_input(); });
  runs_.emplace_back();
  return Run{oldest_ + runs_.size() - 1};
}

Message FlowControl::next_batch(Run run) {
  std::unique_lock lock(mutex_);
  wait(lock, [&] {
    return find(run).credits_used < credits_per_run &&
           (run == Run{oldest_} ||
            session_.resources.waiting_bytes < session_.resources.most_waiting_bytes);
  });
  return issue(run, false);
}

Message FlowControl::end_run(Run run) {
  const std::lock_guard lock(mutex_);
  return issue(run, true);
}

Message FlowControl::end_stream() {
  const std::lock_guard lock(mutex_);
  if (!std::ranges::all_of(runs_, &OpenRun::closed)) {
    throw Error("the source ended with a run still open");
  }
  Message message;
  message.header = {{oldest_ + runs_.size(), 0}, true, messages_ + 1};
  return message;
}

Message FlowControl::issue(Run run, bool ends_run) {
  OpenRun& open = find(run);
  const auto number = static_cast<std::uint64_t>(run);
  Message message;
  message.header = {{number, open.batches++}, ends_run, 0};
  open.closed = ends_run;
  ++open.credits_used;
  ++messages_;
  message.credit = Credit(this, [number](FlowControl* control) { control->return_credit(number); });
  return message;
}

void FlowControl::return_credit(std::uint64_t run) {
  {
    const std::lock_guard lock(mutex_);
    --runs_[run - oldest_].credits_used;
    for (; !runs_.empty() && runs_.front().closed && runs_.front().credits_used == 0; ++oldest_) {
      runs_.pop_front();
    }
  }
  changed_.notify_all();
}

}  // namespace headrace
