#include "workers/worker.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <future>
#include <iostream>
#include <mutex>
#include <thread>

#include "collection/installation.hpp"
#include "runtime/engine.hpp"

namespace headrace {
namespace {

GpuBenefit estimate_benefit(const WorkerSetup& setup, WorkerStatus& status) {
  const int threads = thread_count({nullptr, setup.settings.threads});
  status.is_estimating = true;
  const GpuBenefit benefit =
      estimate_gpu_benefit(setup.results.plan, setup.inputs, setup.tasks, threads);
  status.is_estimating = false;
  return benefit;
}

void load_cpu_stages(const Plan& plan) {
  for (const PlannedStage& stage : plan.stages) {
    if (stage.info->devices.contains(Device::cpu)) plan.catalog->load(*stage.info, Device::cpu);
  }
}

ChosenDevice start_device(const WorkerSetup& setup, const std::string& request, bool may_estimate,
                          WorkerStatus& status) {
  const Plan& plan = setup.results.plan;
  const bool has_choice =
      request == "auto" || (request != "cpu" && could_repay_many_queues(setup.tasks));
  if (has_choice && may_estimate && has_gpu_driver()) {
    load_cpu_stages(plan);
    const GpuBenefit benefit = estimate_benefit(setup, status);
    if (request == "auto" && !benefit.repays_start) {
      return {nullptr, "the CPU (a GPU would not be quicker for this work)"};
    }
    if (benefit.repays_many_queues) use_many_hardware_queues();
  }
  // Starting CUDA and loading the plugins' libraries each take tenths of a second, so they overlap.
  auto device = std::async(std::launch::async, choose_device, request);
  load_cpu_stages(plan);
  ChosenDevice chosen = device.get();
  place(plan, chosen.gpu != nullptr);
  return chosen;
}

StartupReport make_startup_report(const WorkerSetup& setup, const ChosenDevice& device) {
  const WorkerSettings& settings = setup.settings;
  const int gpus = !device.gpu ? 0 : (settings.device.starts_with("cuda:") ? 1 : count_gpus());
  const auto workers = static_cast<std::size_t>(settings.workers > 0 ? settings.workers : gpus);
  return {"", device.description, gpus,
          static_cast<int>(max<std::size_t>(min(workers, setup.tasks.size()), 1))};
}

class Worker {
 public:
  Worker(const WorkerSetup& setup, ChosenDevice device, WorkerSocket& socket, WorkerStatus& status)
      : setup_(setup),
        settings_(setup.settings),
        socket_(socket),
        status_(status),
        device_(std::move(device)),
        startup_(make_startup_report(setup, device_)),
        engine_({device_.gpu, settings_.threads, settings_.window, startup_.workers}) {
    const int within_memory = clamp(static_cast<int>(engine_.host_bytes() >> 29U), 1, most_jobs);
    startup_.most_jobs = settings_.jobs > 0 ? settings_.jobs : within_memory;
    // A short input uses one thread, and leaves it idle while files are opened and written.
    startup_.jobs = settings_.jobs > 0 ? settings_.jobs : min(engine_.threads() + 1, within_memory);
    threads_.resize(startup_.most_jobs);
  }

  /// Serves requests and then ends the process, which frees services and memory pools far sooner
  /// than their destructors would.
  [[noreturn]] void serve() {
    socket_.send(startup_);
    while (socket_.receive()) {
      while (const auto message = socket_.next()) {
        const auto& request = std::get<JobRequest>(*message);
        threads_.at(request.slot) = std::jthread(&Worker::run_job, this, request);
      }
    }
    exit_process();
  }

 private:
  [[noreturn]] static void exit_process() {
    static_cast<void>(std::fflush(nullptr));
    _exit(0);
  }

  void run_job(const JobRequest& request) {
    const FoundInput& input = setup_.inputs[request.input];
    JobSlot& job_slot = status_.job_slots.at(request.slot);
    std::optional<Trace> trace;
    if (settings_.traces) trace.emplace(input.title());
    const auto announce = [&](std::string_view message) {
      // The progress bar's line is cleared first.
      std::cerr << fmt::format("{}{}\n", isatty(STDERR_FILENO) != 0 ? "\r\033[K" : "",
                               printable(fmt::format("{}: {}", input.title(), message)));
    };
    bool has_failed_on_gpu = false;
    Outcome outcome = setup_.results.make(
        input, device_.gpu ? device_.gpu->name() : "",
        [&](const auto& folder, const Survey& survey) {
          has_failed_on_gpu = device_.gpu != nullptr;
          RunReport report = run({input, folder, &job_slot.progress, &setup_.stop.is_set, announce,
                                  trace ? &*trace : nullptr, Attempt::first, survey.results,
                                  survey.results_left_out, setup_.results.folder_of(input)},
                                 request.is_alone);
          has_failed_on_gpu = false;
          return report;
        },
        job_slot.is_watched);
    outcome.rows = job_slot.progress.rows;
    const std::string sticky_error = has_failed_on_gpu ? device_.gpu->sticky_error() : "";
    const std::lock_guard lock(send_mutex_);
    if (!sticky_error.empty()) {
      socket_.send(GpuFailure{"the GPU's context was ruined: " + sticky_error});
      exit_process();
    }
    socket_.send(JobResult{request.slot, std::move(outcome), trace ? trace->events() : ""});
  }

  static void discard_output(const Job& job) {
    remove_all(job.folder);
    create_directory(job.folder);
    job.progress->rows = 0;
  }

  RunReport run(Job job, bool is_alone) {
    const Plan& plan = setup_.results.plan;
    try {
      return engine_.run(plan, job);
    } catch (const StartOver&) {
      if (std::exchange(job.attempt, Attempt::second) != Attempt::first) throw;
      discard_output(job);
      return run(std::move(job), is_alone);
    } catch (const TooLargeForGpu& error) {
      if (settings_.device != "auto" || !is_alone || needs_gpu(plan)) throw;
      job.attempt = Attempt::only;
      discard_output(job);
      RunReport report =
          Engine({nullptr, settings_.threads, settings_.window, startup_.workers}).run(plan, job);
      report.warnings.push_back(
          {"ran_on_cpu", fmt::format("ran on the CPU, as {}", error.what()), 1});
      return report;
    }
  }

  const WorkerSetup& setup_;
  const WorkerSettings& settings_;
  WorkerSocket& socket_;
  WorkerStatus& status_;
  ChosenDevice device_;
  StartupReport startup_;
  Engine engine_;
  std::mutex send_mutex_;
  std::vector<std::jthread> threads_;
};

}  // namespace

void serve(const WorkerSetup& setup, const std::string& device, bool may_estimate,
           WorkerSocket& socket, WorkerStatus& status) {
  std::optional<Worker> worker;
  try {
    worker.emplace(setup, start_device(setup, device, may_estimate, status), socket, status);
  } catch (const std::exception& error) {
    const bool is_usage = dynamic_cast<const UsageError*>(&error) != nullptr;
    return socket.send(StartupReport{.failure = error.what(), .device = "", .is_usage = is_usage});
  }
  worker->serve();
}

}  // namespace headrace
