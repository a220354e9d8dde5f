// The engine runs a plan on one input at a time or on several at once.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <headrace/report.hpp>
#include <headrace/work_item.hpp>
#include <memory>
#include <string>
#include <vector>

#include "device/gpu.hpp"
#include "pipeline/plan.hpp"
#include "runtime/message.hpp"
#include "runtime/trace.hpp"

namespace headrace {

struct EngineSettings {
  std::shared_ptr<Gpu> gpu;  ///< If this is null, only the CPU is used.
  int threads = 0;           ///< 0 uses all the cores that the process may use.
  /// This many runs may be under way at once. 0 picks enough to keep the device busy.
  int window = 0;
  int processes = 1;  ///< This many processes share the host's cores and memory evenly.
};

/// Returns the number of threads that an engine with these settings has.
int thread_count(const EngineSettings& settings);

/// A running input reports its progress here, for another thread or process to read.
struct Progress {
  std::atomic<std::uint64_t> rows = 0;
  std::atomic<std::uint64_t> expected = 0;  ///< This is 0 while the total is unknown.
  std::atomic<bool> heartbeat = false;  ///< Any progress sets this, and the supervisor clears it.
  std::atomic<int> calls = 0;  ///< This many calls of stages hold one of the engine's threads now.
  std::atomic<int> inputs_wanted = 0;        ///< See `Feed::ask_for_inputs`.
  std::atomic<int> large_inputs_wanted = 0;  ///< See `Context::ask_for_large_inputs`.
};

/// An emission is what one `Feed::emit` sends: an item for each of the source's ports.
using Emission = std::vector<Item>;

struct Job {
  WorkItem item;
  std::filesystem::path folder;  ///< Result files go here. If it is empty, none may be written.
  Progress* progress = nullptr;
  const std::atomic<bool>* interrupt = nullptr;  ///< Once this is set, the run throws `Cancelled`.
  std::function<void(std::string_view)> announce = nullptr;
  Trace* trace = nullptr;
  Attempt attempt = Attempt::only;
  std::span<const FinishedResult> results{};  ///< The stages under `collect:` sum these up.
  std::span<const LeftOutResult> results_left_out{};
  std::filesystem::path earlier_result{};  ///< See `Context::earlier_result`.

  /// Splits the sources' batches anew, so that the conformance suite can vary their size.
  std::function<std::vector<Emission>(const Emission&)> rebatch = nullptr;
  /// Receives every message of every output, with its buffers on the host. Any thread may call it.
  std::function<void(std::size_t stage, std::size_t port, const Message&)> observe_output = nullptr;
};

/// Describes one call of a stage outside a graph.
struct DirectCall {
  /// Returns a batch for each of the stage's links, on its device. The stream is the context's.
  std::function<std::vector<Item>(Context&, const std::shared_ptr<Stream>&)> make_inputs;
  /// Gets the batches that the stage has put, while its work may still be queued.
  std::function<void(Context&, std::vector<Item>)> take_outputs;
};

struct EngineResources;

/// An engine owns the threads, the GPU and the services that all inputs share.
class Engine {
 public:
  explicit Engine(const EngineSettings& settings);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  /// Builds a flow graph for one input, and runs it to its end. Several threads may call this at
  /// once. A failure throws an `Error` that names the stage.
  RunReport run(const Plan& plan, const Job& job);

  /// Starts one of the plan's stages and has it process one batch, on the calling thread. That
  /// saves the threads of a graph, which take longer to start than a small batch takes on a GPU.
  void call(const Plan& plan, std::size_t stage, const DirectCall& call);

  int threads() const;
  std::uint64_t host_bytes() const;

 private:
  std::unique_ptr<EngineResources> resources_;
};

}  // namespace headrace
