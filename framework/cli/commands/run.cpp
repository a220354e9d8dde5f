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

/// Takes a run through its two steps: the inputs, and then the collection of their results.
class RunSteps {
 public:
  RunSteps(const Arguments& arguments, const RunRequest& request)
      : arguments_(arguments), results_(request.plan, request.settings) {
    if (!arguments.trace.empty() && !request.settings.dry_run) trace.emplace(arguments.trace);
    if (request.collects && !request.settings.dry_run) results_.make_way_for_collection();
  }

  void run_inputs(const std::vector<FoundInput>& inputs) {
    RunLog log(arguments_, results_, inputs.size(), trace ? &*trace : nullptr);
    work({results_, inputs, arguments_.workers, stop}, log);
    log.close();
    has_inputs_to_do_ = log.count(Kind::to_do) > 0;
  }

  /// The collection gets one worker, which starts a GPU only for a stage that needs one.
  void collect() {
    const Results collection = results_.of_collection();
    const std::vector inputs = {Results::collection_input()};
    Arguments own = arguments_;
    own.workers.workers = 1;
    if (!needs_gpu(collection.plan)) own.workers.device = "cpu";
    RunLog log(own, collection, inputs.size(), trace ? &*trace : nullptr);
    if (has_inputs_to_do_) return log.ended(inputs.front(), {Kind::to_do, "awaits new results"});
    work({collection, inputs, own.workers, stop}, log);
    if (own.collect_only && log.count(Kind::nothing_to_collect) > 0) has_failed = true;
  }

  std::optional<TraceFile> trace;
  StopRequest& stop = stop_on_signals();
  std::optional<std::string> fault;
  bool has_failed = false;

 private:
  void work(WorkerSetup setup, RunLog& log) {
    setup.settings.traces = trace.has_value();
    fault = queue_inputs(setup, log);
    log.expect(setup.tasks.size());
    // A GPU that is asked for by name must be there, even if it has nothing to do.
    if (!fault && (!setup.tasks.empty() || setup.settings.device.starts_with("cuda"))) {
      fault = supervise(setup, log);
    }
    has_failed = has_failed || log.failures() > 0;
  }

  const Arguments& arguments_;
  const Results results_;
  bool has_inputs_to_do_ = false;  ///< Only a dry run leaves any.
};

}  // namespace

int run_command(const Arguments& arguments) {
  const Shard shard = Shard::parse(arguments.shard);
  RunRequest request(arguments);
  std::vector<FoundInput>& inputs = request.found.inputs;
  if (inputs.empty() && !arguments.collect_only) return exit_failed_input;
  std::erase_if(inputs, [&](const FoundInput& input) { return !shard.has(input); });

  RunSteps steps(arguments, request);
  if (!arguments.collect_only) steps.run_inputs(inputs);
  if (request.collects && !steps.fault && !steps.stop.is_set) steps.collect();
  if (steps.trace) steps.trace->close();
  const bool has_failed = steps.has_failed || !request.found.failures.empty();
  const std::optional<std::string>& fault = steps.fault;
  const int signal = steps.stop.signal;
  if (!fault && signal == 0) return has_failed ? exit_failed_input : 0;
  if (fault && arguments.caller.on_fault) arguments.caller.on_fault(*fault);
  std::cerr << fmt::format(
      "{}; finished results are kept, and the same command goes on from here\n",
      fault ? printable("Stopped: " + *fault) : "Interrupted");
  return fault ? exit_failed_input : 128 + signal;
}

}  // namespace headrace
