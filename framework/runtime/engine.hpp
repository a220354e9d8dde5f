// Runs plans.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "device/gpu.hpp"
#include "pipeline/plan.hpp"

namespace headrace {

struct EngineSettings {
  std::shared_ptr<Gpu> gpu;  ///< Null for the CPU alone.
  int threads = 0;           ///< 0 for all the cores that the process may use.
  int window = 0;            ///< Runs under way at once; 0 for enough to keep all decoders busy.
};

struct Progress {
  std::atomic<std::uint64_t> rows = 0;
  std::atomic<std::uint64_t> expected = 0;  ///< 0 while unknown.
};

struct Job {
  std::filesystem::path input;   ///< Several to be merged have a zero byte between them.
  std::filesystem::path folder;  ///< Where result files go.
  Progress* progress = nullptr;
  const std::atomic<bool>* interrupt = nullptr;  ///< Once set, the run throws `Cancelled`.
  std::function<void(std::string_view)> announce = nullptr;
};

struct Warning {
  std::string code;
  std::string message;
  std::uint64_t count = 0;
};

struct StageReport {
  std::string name;
  Device device = Device::cpu;
  double seconds = 0;  ///< Summed over threads or CUDA streams; for a source, from start to end.
};

struct RunReport {
  double seconds = 0;
  std::uint64_t bytes_to_device = 0;
  std::uint64_t bytes_to_host = 0;
  std::vector<StageReport> stages;
  std::vector<Warning> warnings;
  bool damaged = false;
  std::vector<std::string> files;  ///< Written, below the job's folder.
};

struct Machine;

/// The threads, the GPU and the services that all inputs share.
class Engine {
 public:
  Engine(const Catalog& catalog, EngineSettings settings);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  /// Builds a flow graph for one input, and runs it to its end. Several threads may each be in
  /// this at once. A failure throws an `Error` that names the stage.
  RunReport run(const Plan& plan, const Job& job);

 private:
  std::unique_ptr<Machine> machine_;
};

}  // namespace headrace
