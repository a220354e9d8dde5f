#include "workers/worker.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <future>
#include <iostream>
#include <thread>

#include "collection/installation.hpp"
#include "device/allowance.hpp"

namespace headrace {
namespace {

GpuBenefit size_up(const Assignment& assignment, Board& board) {
  const int threads =
      assignment.settings.threads > 0 ? assignment.settings.threads : find_allowance().cores;
  board.is_estimating = true;
  const GpuBenefit benefit =
      estimate_gpu_benefit(assignment.results.plan, assignment.inputs, assignment.tasks, threads);
  board.is_estimating = false;
  return benefit;
}

void load_cpu_stages(const Plan& plan) {
  for (const PlannedStage& stage : plan.stages) {
    if (stage.info->devices.contains(Device::cpu)) plan.catalog->load(*stage.info, Device::cpu);
  }
}

ChosenDevice prepare(const Assignment& assignment, const std::string& request, bool may_estimate,
                     Board& board) {
  const Plan& plan = assignment.results.plan;
  const bool has_choice =
      request == "auto" || (request != "cpu" && could_repay_many_queues(assignment.tasks));
  if (has_choice && may_estimate && has_gpu_driver()) {
    load_cpu_stages(plan);
    const GpuBenefit benefit = size_up(assignment, board);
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

Greeting plan_staff(const Assignment& assignment, const ChosenDevice& device) {
  const WorkerSettings& settings = assignment.settings;
  const int gpus = !device.gpu ? 0 : (settings.device.starts_with("cuda:") ? 1 : count_gpus());
  const auto workers = static_cast<std::size_t>(settings.workers > 0 ? settings.workers : gpus);
  return {"", device.description, gpus,
          static_cast<int>(max<std::size_t>(min(workers, assignment.tasks.size()), 1))};
}

class Worker {
 public:
  Worker(const Assignment& assignment, ChosenDevice device, Line& line, Board& board)
      : assignment_(assignment),
        settings_(assignment.settings),
        line_(line),
        board_(board),
        device_(std::move(device)),
        greeting_(plan_staff(assignment, device_)),
        engine_({device_.gpu, settings_.threads, settings_.window, greeting_.workers}) {
    const int within_memory = clamp(static_cast<int>(engine_.host_bytes() >> 29U), 1, most_jobs);
    greeting_.most_jobs = settings_.jobs > 0 ? settings_.jobs : within_memory;
    // A short input keeps one thread busy, and leaves it idle while it opens and is written.
    greeting_.jobs =
        settings_.jobs > 0 ? settings_.jobs : min(engine_.threads() + 1, within_memory);
    threads_.resize(greeting_.most_jobs);
  }

  /// Ends the process, which frees decoders and pools far sooner than their destructors would.
  [[noreturn]] void serve() {
    line_.send(greeting_);
    while (line_.listen()) {
      while (const auto letter = line_.next()) {
        const auto& order = std::get<Order>(*letter);
        threads_.at(order.seat) = std::jthread(&Worker::fulfil, this, order);
      }
    }
    leave();
  }

 private:
  [[noreturn]] static void leave() {
    static_cast<void>(std::fflush(nullptr));
    _exit(0);
  }

  void fulfil(const Order& order) {
    const FoundInput& input = assignment_.inputs[order.input];
    Seat& seat = board_.seats.at(order.seat);
    std::optional<Trace> trace;
    if (settings_.traces) trace.emplace(input.title());
    const auto announce = [&](std::string_view message) {
      // The progress bar's line is cleared first.
      std::cerr << fmt::format("{}{}\n", isatty(STDERR_FILENO) != 0 ? "\r\033[K" : "",
                               printable(fmt::format("{}: {}", input.title(), message)));
    };
    bool has_failed_on_gpu = false;
    Outcome outcome = assignment_.results.make(
        input, device_.gpu ? device_.gpu->name() : "",
        [&](const auto& file, const auto& folder) {
          has_failed_on_gpu = device_.gpu != nullptr;
          RunReport report =
              run({file, folder, &seat.progress, &assignment_.halt.is_called, announce,
                   trace ? &*trace : nullptr, Attempt::first, input.stem()},
                  order.is_alone);
          has_failed_on_gpu = false;
          return report;
        },
        seat.is_watched);
    outcome.rows = seat.progress.rows;
    const std::string ruin = has_failed_on_gpu ? device_.gpu->ruin() : "";
    const std::lock_guard lock(sending_);
    if (!ruin.empty()) {
      line_.send(Farewell{"the GPU's context was ruined: " + ruin});
      leave();
    }
    line_.send(Reply{order.seat, std::move(outcome), trace ? trace->events() : ""});
  }

  static void clear(const Job& job) {
    remove_all(job.folder);
    create_directory(job.folder);
    job.progress->rows = 0;
  }

  RunReport run(Job job, bool is_alone) {
    const Plan& plan = assignment_.results.plan;
    try {
      return engine_.run(plan, job);
    } catch (const StartOver&) {
      if (std::exchange(job.attempt, Attempt::second) != Attempt::first) throw;
      clear(job);
      return run(std::move(job), is_alone);
    } catch (const TooLargeForGpu& error) {
      if (settings_.device != "auto" || !is_alone || needs_gpu(plan)) throw;
      job.attempt = Attempt::only;
      clear(job);
      RunReport report =
          Engine({nullptr, settings_.threads, settings_.window, greeting_.workers}).run(plan, job);
      report.warnings.push_back(
          {"ran_on_cpu", fmt::format("ran on the CPU, as {}", error.what()), 1});
      return report;
    }
  }

  const Assignment& assignment_;
  const WorkerSettings& settings_;
  Line& line_;
  Board& board_;
  ChosenDevice device_;
  Greeting greeting_;
  Engine engine_;
  std::mutex sending_;
  std::vector<std::jthread> threads_;
};

}  // namespace

void serve(const Assignment& assignment, const std::string& device, bool may_estimate, Line& line,
           Board& board) {
  std::optional<Worker> worker;
  try {
    worker.emplace(assignment, prepare(assignment, device, may_estimate, board), line, board);
  } catch (const std::exception& error) {
    const bool is_usage = dynamic_cast<const UsageError*>(&error) != nullptr;
    return line.send(Greeting{.failure = error.what(), .device = "", .is_usage = is_usage});
  }
  worker->serve();
}

}  // namespace headrace
