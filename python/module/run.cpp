// Runs a pipeline inside the Python process, and lets the program take its batches.
#include <list>
#include <thread>

#include "module/rows.hpp"
#include "stages/deferred_release.hpp"
#include "stages/outlet.hpp"

namespace headrace::python {
namespace {

using namespace std::chrono_literals;

/// Python handles signals this often while it waits.
constexpr auto signal_interval = 20ms;

void check_signals() {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

struct RunParts {
  explicit RunParts(bool gathers) : outlets(gathers) {}

  bool wait_for(std::chrono::milliseconds time) const {
    const Unlocked unlocked;
    return running->wait_for(time);
  }

  void cancel() {
    running->cancel();
    is_cancelled = true;
  }

  OutletQueue outlets;
  std::unique_ptr<Running> running;
  bool is_cancelled = false;
};

/// A run stays in this list until its threads have ended, even if nobody wants it any more. So no
/// program waits for a stage that is slow to stop. Python's lock guards the list.
std::list<std::shared_ptr<RunParts>>& live_runs() {
  static auto* const runs = new std::list<std::shared_ptr<RunParts>>;
  return *runs;
}

void forget_ended_runs() {
  // Destroying a run can run Python code, which may start or end other runs.
  std::list<std::shared_ptr<RunParts>> ended;
  for (auto run = live_runs().begin(); run != live_runs().end();) {
    const auto own = run++;
    if ((*own)->running->wait_for(0ms)) ended.splice(ended.end(), live_runs(), own);
  }
  ended.clear();
  release_deferred();
}

void finish_cancelled_runs() {
  for (const auto& run : std::list(live_runs())) {
    while (run->is_cancelled && !run->wait_for(signal_interval)) check_signals();
  }
  forget_ended_runs();
}

/// This thread is shutting Python down, unless the value is that of no thread.
std::thread::id exiting_thread;

/// Ends any other thread without a message, since only daemon threads are left by then.
void leave_if_exiting() {
  if (exiting_thread == std::thread::id() || exiting_thread == std::this_thread::get_id()) return;
  PyErr_SetNone(PyExc_SystemExit);
  throw nb::python_error();
}

/// No stage may call into Python once that has begun to shut down.
void end_all_runs() {
  exiting_thread = std::this_thread::get_id();
  for (const auto& run : live_runs()) run->cancel();
  finish_cancelled_runs();
}

class PythonRun {
 public:
  PythonRun(const Host& host, Pipeline pipeline, const std::filesystem::path& input,
            const std::filesystem::path& folder, const std::vector<std::string>& outputs,
            bool gathers)
      : parts_(std::make_shared<RunParts>(gathers)) {
    leave_if_exiting();
    for (const std::string& output : outputs) {
      parts_->outlets.add_outlet(pipeline, host.device(), output);
    }
    parts_->running = std::make_unique<Running>(host, pipeline, input, folder);
    live_runs().push_back(parts_);
  }
  PythonRun(const PythonRun&) = delete;
  PythonRun& operator=(const PythonRun&) = delete;
  ~PythonRun() { close(); }  // NOLINT(bugprone-exception-escape)

  /// Returns the index of an output and its next batch, or nothing when no more will come.
  std::optional<std::pair<std::size_t, Rows>> next() {
    release_deferred();
    for (const std::shared_ptr<RunParts> parts = parts_; parts; check_signals()) {
      const Unlocked unlocked;
      const bool has_stopped = parts->running->wait_for(0ms);
      if (auto entry = parts->outlets.pop(has_stopped ? 0ms : signal_interval)) {
        return std::pair(entry->outlet, Rows(std::move(entry->rows)));
      }
      if (has_stopped || parts->outlets.has_ended()) break;
    }
    return std::nullopt;
  }

  nb::dict finish() {
    const std::shared_ptr<RunParts> parts = parts_;
    if (!parts) throw Cancelled();
    while (!parts->wait_for(signal_interval)) check_signals();
    leave_if_exiting();
    return dict_of(parts->running->finish());
  }

  void close() {
    if (const std::shared_ptr<RunParts> parts = std::exchange(parts_, nullptr)) {
      parts->cancel();
      if (!parts->running->wait_for(0ms)) parts->wait_for(500ms);
      // Taking the batches that are left frees them on their own GPU.
      while (auto entry = parts->outlets.pop(0ms)) Rows{std::move(entry->rows)};
    }
    forget_ended_runs();
  }

 private:
  std::shared_ptr<RunParts> parts_;
};

}  // namespace

nb::dict dict_of(const RunReport& report) {
  nb::list warnings;
  for (const Warning& warning : report.warnings) {
    warnings.append(
        str_of(warning.message +
               (warning.count > 1 ? " (" + std::to_string(warning.count) + " in all)" : "")));
  }
  nb::dict stages;
  for (const StageReport& stage : report.stages) stages[str_of(stage.name)] = stage.seconds;
  nb::list files;
  for (const std::string& file : report.files) files.append(str_of(file));
  nb::dict all;
  all["seconds"] = report.seconds;
  all["stage_seconds"] = stages;
  all["bytes_to_device"] = report.bytes_to_device;
  all["bytes_to_host"] = report.bytes_to_host;
  all["decoder"] = report.decoder;
  all["damaged"] = report.damaged;
  all["warnings"] = warnings;
  all["files"] = files;
  return all;
}

void bind_run(nb::module_& module) {
  nb::class_<PythonRun>(module, "Run")
      .def(nb::init<const Host&, Pipeline, const std::filesystem::path&,
                    const std::filesystem::path&, const std::vector<std::string>&, bool>())
      .def("next", &PythonRun::next)
      .def("finish", &PythonRun::finish)
      .def("close", &PythonRun::close);
  module.def("end_all_runs", end_all_runs);
  module.def("finish_cancelled_runs", finish_cancelled_runs);
}

}  // namespace headrace::python
