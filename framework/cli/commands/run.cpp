// `headrace run` runs a pipeline on files and folders.
#include <iostream>

#include "cli/disk_threads.hpp"
#include "cli/run_log.hpp"
#include "cli/run_request.hpp"
#include "collection/input_list.hpp"
#include "workers/worker_process.hpp"

namespace headrace {
namespace {

using Kind = Outcome::Kind;

/// Reports the inputs that need no worker, and adds the others to `setup.tasks`. If a fault of the
/// machine stops it, it returns that fault.
std::optional<std::string> queue_inputs(WorkerSetup& setup, RunLog& log) {
  constexpr std::size_t at_once = 4096;
  const auto check = std::bind_front(&Results::check, &setup.results);
  auto& [results, inputs, settings, stop, tasks] = setup;
  for (std::size_t index = 0; index < inputs.size() && !stop.is_set;) {
    for (const Outcome& outcome : map_on_disk_threads(
             std::span(inputs).subspan(index, min(at_once, inputs.size() - index)), check)) {
      const FoundInput& input = inputs[index++];
      if (outcome.kind == Kind::machine_fault) return outcome.reason;
      if (outcome.kind == Kind::to_do && !results.settings.dry_run) {
        tasks.push_back({index - 1, outcome.bytes});
        continue;
      }
      log.ended(input, outcome);
      // A lone input gets no failure note, since it is probably just a mistyped name.
      if (outcome.kind != Kind::failed || results.settings.dry_run || inputs.size() == 1) continue;
      if (auto fault = results.note_failure(input, outcome.reason)) return fault;
    }
  }
  return std::nullopt;
}

}  // namespace

int run_command(const Arguments& arguments) {
  const Shard shard = Shard::parse(arguments.shard);
  RunRequest request(arguments);
  std::vector<FoundInput>& inputs = request.found.inputs;
  if (inputs.empty()) return exit_failed_input;
  std::erase_if(inputs, [&](const FoundInput& input) { return !shard.has(input); });

  const Results results(request.plan, request.settings);
  RunLog log(arguments, results, inputs.size());
  WorkerSetup setup{results, inputs, arguments.workers, stop_on_signals()};
  setup.settings.traces = !arguments.trace.empty();
  std::optional<std::string> fault = queue_inputs(setup, log);
  log.expect(setup.tasks.size());
  // A GPU that is asked for by name must be there, even if it has nothing to do.
  if (!fault && (!setup.tasks.empty() || arguments.workers.device.starts_with("cuda"))) {
    fault = supervise(setup, log);
  }
  const bool has_failed = log.close() || !request.found.failures.empty();
  const int signal = setup.stop.signal;
  if (!fault && signal == 0) return has_failed ? exit_failed_input : 0;
  std::cerr << fmt::format(
      "{}; finished results are kept, and the same command goes on from here\n",
      fault ? printable("Stopped: " + *fault) : "Interrupted");
  return fault ? exit_failed_input : 128 + signal;
}

}  // namespace headrace
