#include "runtime/engine.hpp"

#include <oneapi/tbb/info.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <set>

#include "runtime/nodes/source_node.hpp"
#include "runtime/nodes/stage_context.hpp"
#include "runtime/nodes/stage_node.hpp"

namespace headrace {
namespace {

/// Holds the nodes of one input. The order of the members matters: the nodes are destroyed first,
/// so that waiting messages return their credits to a `FlowControl` that still exists.
class Graph {
 public:
  Graph(EngineResources& resources, const Catalog& catalog, const Job& job)
      : session_(resources, catalog, job) {}

  void add(const PlannedStage& planned, Device device, std::unique_ptr<Stage> stage) {
    std::unique_ptr<Node> node;
    if (planned.info->is_source) {
      auto source = std::make_unique<SourceNode>(
          session_, planned, device, std::move(stage), flow_controls_.emplace_back(session_),
          sources_.empty() ? session_.job.progress : nullptr);
      sources_.push_back(source.get());
      node = std::move(source);
    } else {
      node = std::make_unique<StageNode>(session_, planned, device, std::move(stage),
                                         joins_by_key(planned));
    }
    for (std::size_t index = 0; index < planned.inputs.size(); ++index) {
      const Link& link = planned.inputs[index];
      std::optional<Device> where = link.option ? Device::cpu : device;
      if (where == Device::cuda && planned.port_of(link).placement == Placement::anywhere) {
        where.reset();
      }
      nodes_[link.stage]->connect(link.port, where, node->input(index), node.get());
    }
    nodes_.push_back(std::move(node));
  }

  void connect_observer() {
    for (std::size_t stage = 0; stage < nodes_.size(); ++stage) {
      for (std::size_t port = 0; port < nodes_[stage]->planned.info->outputs.size(); ++port) {
        nodes_[stage]->connect(port, Device::cpu,
                               std::bind_front(session_.job.observe_output, stage, port), nullptr);
      }
    }
  }

  RunReport run() {
    for (const auto& node : nodes_) session_.guard(node->planned, [&] { node->start(); });
    for (SourceNode* source : sources_) session_.guard(source->planned, [&] { source->launch(); });
    session_.wait_until_idle();

    std::vector<StageReport> stages;
    for (const auto& node : nodes_) {
      session_.guard(node->planned, [&] {
        // oneTBB returns from a stalled graph as it does from a finished one.
        if (!node->finished()) throw Error("the graph stalled before this stage's input ended");
        stages.push_back({node->planned.name, node->device, node->seconds()});
      });
    }
    session_.throw_if_stopped();
    RunReport report = session_.make_report();
    report.stages = std::move(stages);
    return report;
  }

 private:
  /// Streams of different sources share no positions. If none of the sources has keys or inputs,
  /// they are taken to cut their streams alike, which lets all runs be joined at once. So are the
  /// streams of a stage that looks at neighbouring rows, since cutting them anew would spoil its
  /// margins.
  bool joins_by_key(const PlannedStage& planned) const {
    std::set<std::size_t> origins;
    for (const Link& link : planned.inputs) {
      if (link.single) continue;
      if (planned.port_of(link).need == Need::neighbours) return false;
      origins.insert(link.origin);
    }
    return origins.size() > 1 && std::ranges::any_of(origins, [&](std::size_t origin) {
             const Node& node = *nodes_[origin];
             return !node.planned.inputs.empty() ||
                    static_cast<const Source&>(*node.stage).gives_keys();
           });
  }

  Session session_;
  std::deque<FlowControl> flow_controls_;
  std::vector<std::unique_ptr<Node>> nodes_;
  std::vector<SourceNode*> sources_;
};

/// Holds a stage that is called outside a graph.
struct LoneNode final : Node {
  using Node::Node;

  Receiver input(std::size_t /*link*/) override { return nullptr; }

  void make(const DirectCall& call) {
    start();
    std::vector<Message> inputs(planned.inputs.size());
    StageContext<Context> context(*this, main_stream, inputs);
    const std::vector<Item> items = call.make_inputs(context, main_stream);
    for (std::size_t link = 0; link < inputs.size(); ++link) inputs[link].item = items.at(link);
    stage->process(context);
    call.take_outputs(context, context.take_outputs());
  }
};

/// With a GPU, the default window is at least this, to keep its hardware decoders busy.
constexpr int hardware_window = 64;

constexpr std::size_t gibibyte = std::size_t{1} << 30U;

HostLimits limits_of_one_process(int processes) {
  const HostLimits whole = find_host_limits();
  return {whole.bytes / processes, divide_up(whole.cores, processes)};
}

}  // namespace

int thread_count(const EngineSettings& settings) {
  return settings.threads > 0 ? settings.threads : limits_of_one_process(settings.processes).cores;
}

EngineResources::EngineResources(const EngineSettings& settings)
    : gpu(settings.gpu),
      host_limits(limits_of_one_process(settings.processes)),
      threads(thread_count(settings)),
      window(settings.window > 0 ? settings.window : max(3 * threads, gpu ? hardware_window : 0)),
      host_budget(host_limits.bytes),
      gpu_budget(gpu ? gpu->free_bytes() : 0),
      most_waiting_bytes(min<std::size_t>(gpu ? 4 * gibibyte : gibibyte,
                                          (gpu ? gpu->free_bytes() : host_limits.bytes) / 4)),
      arena(threads, 0) {
  // oneTBB counts one calling thread as a worker, but the threads that call `run` only wait.
  if (threads >= tbb::info::default_concurrency()) {
    extra_threads.emplace(tbb::global_control::max_allowed_parallelism, threads + 1);
  }
}

Engine::Engine(const EngineSettings& settings)
    : resources_(std::make_unique<EngineResources>(settings)) {}

Engine::~Engine() = default;

int Engine::threads() const { return resources_->threads; }
std::uint64_t Engine::host_bytes() const { return resources_->host_limits.bytes; }

void Engine::call(const Plan& plan, std::size_t stage, const DirectCall& call) {
  const Job job;
  const Device device = place(plan, resources_->gpu != nullptr).at(stage);
  Session session(*resources_, *plan.catalog, job);
  const PlannedStage& planned = plan.stages[stage];
  LoneNode(session, planned, device, make_stage(plan, planned, device, job.item)).make(call);
}

RunReport Engine::run(const Plan& plan, const Job& job) {
  const auto begun = std::chrono::steady_clock::now();
  const std::vector<Device> devices = place(plan, resources_->gpu != nullptr);
  const auto graph = resources_->arena.execute(
      [&] { return std::make_unique<Graph>(*resources_, *plan.catalog, job); });
  for (std::size_t i = 0; i < plan.stages.size(); ++i) {
    graph->add(plan.stages[i], devices[i], make_stage(plan, plan.stages[i], devices[i], job.item));
  }
  if (job.observe_output) graph->connect_observer();
  RunReport report = graph->run();
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - begun).count();
  return report;
}

}  // namespace headrace
