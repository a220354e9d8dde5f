// Runs plans.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <headrace/report.hpp>
#include <memory>
#include <string>
#include <vector>

#include "device/gpu.hpp"
#include "pipeline/plan.hpp"
#include "runtime/message.hpp"
#include "runtime/trace.hpp"

namespace headrace {

struct EngineSettings {
  std::shared_ptr<Gpu> gpu;  ///< Null for the CPU alone.
  int threads = 0;           ///< 0 for all the cores that the process may use.
  int window = 0;            ///< Runs under way at once; 0 for enough to keep all decoders busy.
  int processes = 1;         ///< That share the host's cores and memory evenly.
};

struct Progress {
  std::atomic<std::uint64_t> rows = 0;
  std::atomic<std::uint64_t> expected = 0;  ///< 0 while unknown.
  std::atomic<bool> has_moved = false;      ///< Set at each sign of work, for a watcher to clear.
  std::atomic<int> calls = 0;          ///< Of stages, that hold one of the engine's threads now.
  std::atomic<int> inputs_wanted = 0;  ///< See `Feed::ask_for_inputs`.
};

/// What a source sends at once: an item for each of its ports.
using Emission = std::vector<Item>;

struct Job {
  std::filesystem::path input;   ///< Several to be merged have a zero byte between them.
  std::filesystem::path folder;  ///< Where result files go; empty if none may be written.
  Progress* progress = nullptr;
  const std::atomic<bool>* interrupt = nullptr;  ///< Once set, the run throws `Cancelled`.
  std::function<void(std::string_view)> announce = nullptr;
  Trace* trace = nullptr;
  Attempt attempt = Attempt::only;
  std::string stem{};  ///< See `value_for`.

  /// Cuts what the sources send in another way, to see that the results stay the same.
  std::function<std::vector<Emission>(const Emission&)> recut = nullptr;
  /// Is shown all that the stages give, on the host and on any thread.
  std::function<void(std::size_t stage, std::size_t port, const Message&)> watch = nullptr;
};

struct Machine;

/// The threads, the GPU and the services that all inputs share.
class Engine {
 public:
  explicit Engine(EngineSettings settings);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  /// Builds a flow graph for one input, and runs it to its end. Several threads may each be in
  /// this at once. A failure throws an `Error` that names the stage.
  RunReport run(const Plan& plan, const Job& job);

  int threads() const;
  std::uint64_t host_bytes() const;

 private:
  std::unique_ptr<Machine> machine_;
};

}  // namespace headrace
