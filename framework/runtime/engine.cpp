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
  Graph(Machine& machine, const Job& job) : session_(machine, job) {}

  void add(const Plan& plan, const PlannedStage& planned, Device device,
           std::unique_ptr<Stage> stage) {
    if (planned.inputs.empty()) {
      auto source = std::make_unique<SourceNode>(
          session_, planned, device, std::move(stage), credits_.emplace_back(session_),
          sources_.empty() ? session_.job.progress : nullptr);
      sources_.push_back(source.get());
      nodes_.push_back(std::move(source));
      return;
    }
    std::vector<bool> bulky;
    bulky.reserve(planned.inputs.size());
    for (const Link& link : planned.inputs) {
      bulky.push_back(plan.stages[link.stage].info->outputs[link.port].weight == Weight::bulky);
    }
    auto node = std::make_unique<StageNode>(session_, planned, device, std::move(stage), bulky);
    for (std::size_t port = 0; port < planned.inputs.size(); ++port) {
      const Link& link = planned.inputs[port];
      nodes_[link.stage]->connect(link.port, device, node->input(port));
    }
    nodes_.push_back(std::move(node));
  }

  RunReport run() {
    for (const auto& node : nodes_) session_.guard(node->planned, [&] { node->start(); });
    for (SourceNode* source : sources_) session_.guard(source->planned, [&] { source->launch(); });
    session_.graph.wait_for_all();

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

constexpr std::size_t most_waiting_bytes = std::size_t{1} << 30U;
constexpr int hardware_window = 64;

}  // namespace

Machine::Machine(const Catalog& its_catalog, EngineSettings settings)
    : catalog(its_catalog),
      gpu(std::move(settings.gpu)),
      threads(settings.threads > 0 ? settings.threads : tbb::info::default_concurrency()),
      window(settings.window > 0 ? settings.window : max(3 * threads, gpu ? hardware_window : 0)),
      waiting_bytes(gpu ? min(most_waiting_bytes, gpu->free_bytes() / 4) : most_waiting_bytes),
      arena(threads) {
  if (threads > tbb::info::default_concurrency()) {
    extra_threads.emplace(tbb::global_control::max_allowed_parallelism, threads);
  }
}

Engine::Engine(const Catalog& catalog, EngineSettings settings)
    : machine_(std::make_unique<Machine>(catalog, std::move(settings))) {}

Engine::~Engine() = default;

RunReport Engine::run(const Plan& plan, const Job& job) {
  const auto begun = std::chrono::steady_clock::now();
  const std::vector<Device> devices = place(plan, machine_->gpu != nullptr);
  const auto graph =
      machine_->arena.execute([&] { return std::make_unique<Graph>(*machine_, job); });
  for (std::size_t i = 0; i < plan.stages.size(); ++i) {
    graph->add(plan, plan.stages[i], devices[i],
               machine_->catalog.make_stage(*plan.stages[i].info, devices[i]));
  }
  RunReport report = graph->run();
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - begun).count();
  return report;
}

}  // namespace headrace
