#include "runtime/engine.hpp"

#include <oneapi/tbb/info.h>

#include <chrono>
#include <deque>

#include "runtime/source_node.hpp"
#include "runtime/stage_node.hpp"

namespace headrace {
namespace {

/// One input's nodes. Members go in reverse, so parked messages return their tickets in time.
class Graph {
 public:
  Graph(Machine& machine, const Catalog& catalog, const Job& job)
      : session_(machine, catalog, job) {}

  void add(const PlannedStage& planned, Device device, std::unique_ptr<Stage> stage) {
    if (planned.inputs.empty()) {
      auto source = std::make_unique<SourceNode>(
          session_, planned, device, std::move(stage), credits_.emplace_back(session_),
          sources_.empty() ? session_.job.progress : nullptr);
      sources_.push_back(source.get());
      nodes_.push_back(std::move(source));
      return;
    }
    auto node = std::make_unique<StageNode>(session_, planned, device, std::move(stage));
    for (std::size_t port = 0; port < planned.inputs.size(); ++port) {
      const Link& link = planned.inputs[port];
      nodes_[link.stage]->connect(link.port, device, node->input(port));
    }
    nodes_.push_back(std::move(node));
  }

  void show_outputs() {
    for (std::size_t stage = 0; stage < nodes_.size(); ++stage) {
      for (std::size_t port = 0; port < nodes_[stage]->planned.info->outputs.size(); ++port) {
        nodes_[stage]->connect(port, Device::cpu, std::bind_front(session_.job.watch, stage, port));
      }
    }
  }

  RunReport run() {
    for (const auto& node : nodes_) session_.guard(node->planned, [&] { node->start(); });
    for (SourceNode* source : sources_) session_.guard(source->planned, [&] { source->launch(); });
    session_.wait_until_quiet();

    std::vector<StageReport> stages;
    for (const auto& node : nodes_) {
      session_.guard(node->planned, [&] {
        // oneTBB returns from a stalled graph as it does from a finished one.
        if (!node->finished()) throw Error("the graph stalled before this stage's input ended");
        stages.push_back({node->planned.name, node->device, node->seconds()});
      });
    }
    session_.throw_if_stopped();
    RunReport report = session_.conclude();
    report.stages = std::move(stages);
    return report;
  }

 private:
  Session session_;
  std::deque<Credit> credits_;
  std::vector<std::unique_ptr<Node>> nodes_;
  std::vector<SourceNode*> sources_;
};

constexpr int hardware_window = 64;

Allowance part_of(const Allowance& whole, int processes) {
  return {whole.bytes / processes, divide_up(whole.cores, processes)};
}

}  // namespace

Machine::Machine(EngineSettings settings)
    : gpu(std::move(settings.gpu)),
      allowance(part_of(find_allowance(), settings.processes)),
      threads(settings.threads > 0 ? settings.threads : allowance.cores),
      window(settings.window > 0 ? settings.window : max(3 * threads, gpu ? hardware_window : 0)),
      host_budget(allowance.bytes),
      gpu_budget(gpu ? gpu->free_bytes() : 0),
      most_waiting_bytes(
          min<std::size_t>(std::size_t{1} << 30U, (gpu ? gpu->free_bytes() : allowance.bytes) / 4)),
      arena(threads, 0) {
  // The threads that call `run` only wait, and oneTBB counts one of them as working.
  if (threads >= tbb::info::default_concurrency()) {
    extra_threads.emplace(tbb::global_control::max_allowed_parallelism, threads + 1);
  }
}

Engine::Engine(EngineSettings settings)
    : machine_(std::make_unique<Machine>(std::move(settings))) {}

Engine::~Engine() = default;

int Engine::threads() const { return machine_->threads; }
std::uint64_t Engine::host_bytes() const { return machine_->allowance.bytes; }

RunReport Engine::run(const Plan& plan, const Job& job) {
  const auto begun = std::chrono::steady_clock::now();
  const std::vector<Device> devices = place(plan, machine_->gpu != nullptr);
  const auto graph = machine_->arena.execute(
      [&] { return std::make_unique<Graph>(*machine_, *plan.catalog, job); });
  for (std::size_t i = 0; i < plan.stages.size(); ++i) {
    graph->add(plan.stages[i], devices[i],
               make_stage(plan, plan.stages[i], devices[i], job.input, job.stem));
  }
  if (job.watch) graph->show_outputs();
  RunReport report = graph->run();
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - begun).count();
  return report;
}

}  // namespace headrace
