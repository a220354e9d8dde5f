#include "runtime/credit.hpp"

#include <algorithm>
#include <chrono>

namespace headrace {
namespace {

constexpr int tickets_a_run = 2;
/// A signal handler cannot notify, so waiters look for cancellation this often.
constexpr std::chrono::milliseconds poll_interval(20);

}  // namespace

template <class Condition>
void Credit::wait(std::unique_lock<std::mutex>& lock, Condition condition) {
  while (!session_.stopped()) {
    if (condition()) return;
    changed_.wait_for(lock, poll_interval);
  }
  throw Cancelled();
}

Credit::OpenRun& Credit::find(Run run) {
  const std::uint64_t index = static_cast<std::uint64_t>(run) - oldest_;
  if (index >= runs_.size() || runs_[index].closed) {
    throw Error("the source used a run that is not open");
  }
  return runs_[index];
}

Run Credit::open_run() {
  std::unique_lock lock(mutex_);
  wait(lock, [&] { return std::ssize(runs_) < session_.machine.window_of_input(); });
  runs_.emplace_back();
  return Run{oldest_ + runs_.size() - 1};
}

Message Credit::next_batch(Run run) {
  std::unique_lock lock(mutex_);
  wait(lock, [&] {
    return find(run).tickets < tickets_a_run &&
           (run == Run{oldest_} ||
            session_.machine.waiting_bytes < session_.machine.most_waiting_bytes);
  });
  return issue(run, false);
}

Message Credit::end_run(Run run) {
  const std::lock_guard lock(mutex_);
  return issue(run, true);
}

Message Credit::end_stream() {
  const std::lock_guard lock(mutex_);
  if (!std::ranges::all_of(runs_, &OpenRun::closed)) {
    throw Error("the source ended with a run still open");
  }
  Message message;
  message.place = {{oldest_ + runs_.size(), 0}, true, messages_ + 1};
  return message;
}

Message Credit::issue(Run run, bool ends_run) {
  OpenRun& open = find(run);
  const auto number = static_cast<std::uint64_t>(run);
  Message message;
  message.place = {{number, open.batches++}, ends_run, 0};
  open.closed = ends_run;
  ++open.tickets;
  ++messages_;
  message.ticket = Ticket(this, [number](Credit* credit) { credit->give_back(number); });
  return message;
}

void Credit::give_back(std::uint64_t run) {
  {
    const std::lock_guard lock(mutex_);
    --runs_[run - oldest_].tickets;
    for (; !runs_.empty() && runs_.front().closed && runs_.front().tickets == 0; ++oldest_) {
      runs_.pop_front();
    }
  }
  changed_.notify_all();
}

}  // namespace headrace
