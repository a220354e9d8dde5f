#include "workers/supervisor.hpp"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <chrono>
#include <list>
#include <utility>

#include "workers/worker_slot.hpp"

namespace headrace {
namespace {

using Kind = Outcome::Kind;

constexpr int tick_milliseconds = 100;
constexpr double seconds_between_tries = 0.25;
/// Stages get this long to stop once that is requested. Their unfinished results are discarded
/// anyway.
constexpr double grace_seconds = 0.4;
/// A finished result gets this long to be stored. Slurm and Kubernetes kill after 30 seconds.
constexpr double storing_grace_seconds = 5;
/// Starting can be slow, since the driver may have to compile the kernels for a new GPU.
constexpr double least_seconds_to_start = 600;
constexpr double most_seconds_to_estimate = 10;

class Supervisor {
 public:
  Supervisor(const WorkerSetup& setup, SupervisorObserver& observer)
      : setup_(setup),
        settings_(setup.settings),
        observer_(observer),
        waiting_(setup.tasks.begin(), setup.tasks.end()) {}

  std::optional<std::string> run() {
    start(worker_slots_.emplace_back(WorkerSlot{settings_.device}));
    for (auto before = std::chrono::steady_clock::now(); !is_done();) {
      dispatch();
      poll_workers();
      // The cap keeps a suspension of the whole run from counting towards any input's timeout.
      const auto now = std::chrono::steady_clock::now();
      advance_time(
          min(std::chrono::duration<double>(now - std::exchange(before, now)).count(), 1.0));
    }
    shut_down_all();
    return fault_;
  }

 private:
  bool is_stopping() const { return setup_.stop.is_set; }
  const FoundInput& input_of(const Task& task) const { return setup_.inputs[task.input]; }

  bool is_done() const {
    const auto is_idle = [&](const WorkerSlot& worker) {
      return worker.active.empty() &&
             (is_stopping() || (worker.crash_retries.empty() && !worker.pending_failure));
    };
    return std::ranges::all_of(worker_slots_, is_idle) &&
           (is_stopping() || (worker_slots_.front().has_started && waiting_.empty() &&
                              retry_alone_.empty() && locked_.empty()));
  }

  void stop_with(const std::string& fault) {
    if (!fault_) fault_ = fault;
    setup_.stop.is_set = true;
  }

  void start(WorkerSlot& worker) {
    worker.jobs = 0;
    worker.starting_seconds = 0;
    worker.process = std::make_unique<WorkerProcess>(setup_, worker.device, may_estimate_);
  }

  /// Gives one task to each worker in turn, so that a few inputs spread over many GPUs.
  void dispatch() {
    for (bool has_given = !is_stopping(); std::exchange(has_given, false);) {
      for (WorkerSlot& worker : worker_slots_) {
        if (!worker.has_room(settings_.jobs > 0)) continue;
        std::deque<Task>& queue = !worker.crash_retries.empty()
                                      ? worker.crash_retries
                                      : (waiting_.empty() ? retry_alone_ : waiting_);
        const bool must_be_alone = &queue != &waiting_;
        if (queue.empty()) continue;
        if (!worker.active.empty() && (must_be_alone || queue.size() <= starting_workers())) {
          continue;
        }
        worker.start_job(queue.front(),
                         must_be_alone || worker.jobs == 1 || setup_.tasks.size() == 1);
        queue.pop_front();
        has_given = true;
      }
    }
  }

  std::size_t starting_workers() const {
    return std::ranges::count_if(
        worker_slots_, [](const WorkerSlot& worker) { return worker.process && worker.jobs == 0; });
  }

  void poll_workers() {
    std::vector<pollfd> sockets;
    sockets.reserve(worker_slots_.size());
    for (const WorkerSlot& worker : worker_slots_) {
      sockets.push_back({worker.process ? worker.process->socket->descriptor() : -1, POLLIN, 0});
    }
    if (poll(sockets.data(), sockets.size(), tick_milliseconds) <= 0) return;
    auto worker = worker_slots_.begin();
    for (const pollfd& polled : sockets) {
      if (polled.revents != 0) read_messages(*worker);
      ++worker;
    }
  }

  void read_messages(WorkerSlot& worker) {
    if (!worker.process->socket->receive()) return replace(worker);
    while (const auto message = worker.process->socket->next()) {
      if (const auto* gpu_failure = std::get_if<GpuFailure>(&*message)) {
        return replace(worker, gpu_failure->reason);
      }
      if (const auto* result = std::get_if<JobResult>(&*message)) {
        on_result(worker, *result);
      } else if (const auto& startup = std::get<StartupReport>(*message); startup.failure.empty()) {
        on_started(worker, startup);
      } else {
        return on_start_failure(worker, startup.failure, startup.is_usage);
      }
    }
  }

  void on_started(WorkerSlot& worker, const StartupReport& startup) {
    worker.jobs = startup.jobs;
    worker.most_jobs = startup.most_jobs;
    if (const auto pending_failure = std::exchange(worker.pending_failure, std::nullopt)) {
      finish_task(pending_failure->first, {Kind::failed, pending_failure->second});
    }
    if (std::exchange(worker.has_started, true)) return;
    observer_.started(startup.device);
    if (&worker != &worker_slots_.front()) return;
    // Name the device from now on, so that a worker which finds no GPU fails and does not use the
    // CPU.
    const auto device_of = [&](int index) -> std::string {
      if (startup.gpus == 0) return "cpu";
      return settings_.device.starts_with("cuda:") ? settings_.device
                                                   : fmt::format("cuda:{}", index % startup.gpus);
    };
    worker.device = device_of(0);
    for (int index = 1; index < startup.workers; ++index) {
      start(worker_slots_.emplace_back(WorkerSlot{device_of(index)}));
    }
  }

  /// Handles a worker that cannot start.
  void on_start_failure(WorkerSlot& worker, const std::string& reason, bool is_usage) {
    worker.process.reset();
    if (worker.has_started) return stop_with(fmt::format("{} was lost: {}", worker.device, reason));
    if (&worker != &worker_slots_.front()) {
      return observer_.remark("Going on without a worker: " + reason);
    }
    if (is_usage) throw UsageError(reason);
    throw Error(reason);
  }

  void on_result(WorkerSlot& worker, const JobResult& result) {
    const WorkerSlot::ActiveJob job = worker.active.extract(result.slot).mapped();
    observer_.traced(result.trace);
    switch (result.outcome.kind) {
      case Kind::interrupted: return;
      case Kind::machine_fault: return stop_with(result.outcome.reason);
      case Kind::locked: return locked_.push_back(job.task);
      case Kind::out_of_resources:
        if (!job.is_alone) return retry_alone_.push_back(job.task);
        return finish_task(job.task, {Kind::failed, result.outcome.reason});
      default: return finish_task(job.task, result.outcome);
    }
  }

  void finish_task(const Task& task, const Outcome& outcome) {
    observer_.ended(input_of(task), outcome);
    if (outcome.kind != Kind::failed) return;
    if (const auto fault = setup_.results.note_failure(input_of(task), outcome.reason)) {
      stop_with(*fault);
    }
  }

  /// Replaces a worker that has died, hung or lost its GPU. An input is blamed only if it ran
  /// alone, and inputs that ran together are retried one at a time. If some job slots have
  /// `stalled`, the inputs in the others simply return to the queue.
  void replace(WorkerSlot& worker, std::string reason = "", const std::vector<int>& stalled = {}) {
    const std::string death = worker.process->end();
    if (reason.empty()) reason = death;
    // An input crashed or hung the estimate, so start without one. That input will do the same when
    // it runs, and only it will fail.
    if (worker.process->status->is_estimating && std::exchange(may_estimate_, false)) {
      return start(worker);
    }
    if (std::exchange(worker.jobs, 0) == 0) {
      return on_start_failure(worker, "while starting, " + reason, false);
    }
    for (const auto& [slot, each] : std::exchange(worker.active, {})) {
      setup_.results.clean_up(input_of(each.task));
      if (!stalled.empty() && std::ranges::count(stalled, slot) == 0) {
        waiting_.push_front(each.task);
      } else if (each.ran_with_others) {
        worker.crash_retries.push_back(each.task);
      } else {
        worker.pending_failure = {each.task, reason};
      }
    }
    worker.process.reset();
    if (is_stopping()) return;
    if (!worker.pending_failure) {
      observer_.remark(fmt::format("Replacing a worker, and trying its inputs again: {}", reason));
    }
    start(worker);
  }

  void advance_time(double seconds) {
    if (is_stopping()) stopping_seconds_ += seconds;
    std::vector<std::pair<const FoundInput*, const Progress*>> running;
    for (WorkerSlot& worker : worker_slots_) {
      if (worker.process) check_timeouts(worker, seconds);
      for (const auto& [slot, each] : worker.active) {
        running.emplace_back(&input_of(each.task),
                             &worker.process->status->job_slots.at(slot).progress);
      }
    }
    observer_.tick(running);
    if (locked_.empty() || !waiting_.empty()) return;
    locked_seconds_ += seconds;
    if (locked_seconds_ < seconds_between_tries) return;
    if (!std::exchange(has_reported_lock_, true)) {
      observer_.remark(fmt::format("Waiting for another run, which is at work on {}",
                                   input_of(locked_.front()).title()));
    }
    locked_seconds_ = 0;
    waiting_.swap(locked_);
  }

  void check_timeouts(WorkerSlot& worker, double seconds) {
    const bool is_storing = std::ranges::any_of(worker.active, [&](const auto& job) {
      return !worker.process->status->job_slots.at(job.first).is_watched;
    });
    if (stopping_seconds_ > (is_storing ? storing_grace_seconds : grace_seconds) &&
        !worker.active.empty()) {
      return replace(worker);
    }
    worker.starting_seconds += seconds;
    if (worker.process->status->is_estimating &&
        worker.starting_seconds > most_seconds_to_estimate) {
      return replace(worker);
    }
    if (worker.jobs == 0 &&
        worker.starting_seconds > max(least_seconds_to_start, settings_.timeout)) {
      return replace(worker, "the worker hung");
    }
    const std::vector<int> stalled = worker.find_stalled(seconds, settings_.timeout);
    if (stalled.empty()) return;
    replace(
        worker,
        fmt::format("hung, with no progress for {} s; --timeout allows more", settings_.timeout),
        stalled);
  }

  /// Tells all workers to exit before it waits for any, since each takes a while to release its
  /// GPU.
  void shut_down_all() {
    for (const WorkerSlot& worker : worker_slots_) {
      if (worker.jobs > 0) worker.process->request_exit();
    }
    for (const WorkerSlot& worker : worker_slots_) {
      pollfd polled{worker.jobs > 0 ? worker.process->socket->descriptor() : -1, POLLIN, 0};
      if (worker.jobs > 0) poll(&polled, 1, static_cast<int>(1000 * grace_seconds));
    }
  }

  const WorkerSetup& setup_;
  const WorkerSettings& settings_;
  SupervisorObserver& observer_;
  std::list<WorkerSlot> worker_slots_;
  std::deque<Task> waiting_;
  /// These ran out of resources beside other inputs. They run alone at the end, when no worker has
  /// to be drained for them.
  std::deque<Task> retry_alone_;
  /// Other runs have locked these. They are tried again when nothing else is left.
  std::deque<Task> locked_;
  double locked_seconds_ = 0;
  bool has_reported_lock_ = false;
  bool may_estimate_ = true;
  double stopping_seconds_ = 0;
  std::optional<std::string> fault_;
};

}  // namespace

std::optional<std::string> supervise(const WorkerSetup& setup, SupervisorObserver& observer) {
  return Supervisor(setup, observer).run();
}

}  // namespace headrace
