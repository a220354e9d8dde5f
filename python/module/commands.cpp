// Runs the command line inside a Python process, so that its workers can call Python functions.
#include <sys/prctl.h>

#include <csignal>

#include "cli/program.hpp"
#include "module/module.hpp"
#include "stages/call.hpp"

namespace headrace::python {
namespace {

std::vector<std::string> texts_in(const nb::list& words) {
  std::vector<std::string> texts;
  for (const nb::handle word : words) texts.push_back(text_of(word));
  return texts;
}

/// Python's lock is free meanwhile, so each worker that is forked finds it free too.
int call_program(int (*program)(int, char**, const Caller&), const nb::list& arguments,
                 const Caller& caller) {
  std::vector<std::string> texts = texts_in(arguments);
  texts.insert(texts.begin(), "headrace");
  std::vector<char*> words;
  words.reserve(texts.size());
  for (std::string& text : texts) words.push_back(text.data());
  interpreter().runs_command = true;
  const Unlocked unlocked;
  return program(static_cast<int>(words.size()), words.data(), caller);
}

int run_main(const nb::list& arguments, const nb::list& command) {
  Caller caller;
  caller.command = texts_in(command);
  return call_program(run_program, arguments, caller);
}

/// Returns the arguments of the package's `Result`.
nb::dict result_of(const FoundInput& input, const Outcome& outcome,
                   const std::filesystem::path& folder) {
  using Kind = Outcome::Kind;
  const RunReport& report = outcome.report;
  const char* status = report.damaged ? "damaged" : "ok";
  if (outcome.kind == Kind::to_do) status = "to do";
  const bool has_failed = outcome.kind == Kind::failed || outcome.kind == Kind::refused;
  nb::dict result;
  result["input"] = std::filesystem::path(input.title());
  result["status"] = has_failed ? "failed" : status;
  result["folder"] = folder;
  result["was_up_to_date"] = outcome.kind == Kind::up_to_date;
  result["error"] = str_of(
      has_failed ? outcome.reason + (outcome.details.empty() ? "" : "\n") + outcome.details : "");
  result["warnings"] = dict_of(report)["warnings"];
  return result;
}

/// Runs `headrace run` for `headrace.run` in the parent process, and tells `send` of each event.
int supervise(const nb::list& arguments, std::optional<Pipeline> pipeline,
              const nb::callable& send) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  const auto send_text = [&](const char* event, const std::string& text) {
    const nb::gil_scoped_acquire lock;
    send(event, str_of(text));
  };
  const auto send_outcome = [&](const FoundInput& input, const Outcome& outcome,
                                const std::filesystem::path& folder) {
    if (outcome.kind == Outcome::Kind::nothing_to_collect) return;
    const nb::gil_scoped_acquire lock;
    send(input.files.empty() ? "collection" : "result", result_of(input, outcome, folder));
  };
  return call_program(run_command_line, arguments,
                      {{},
                       std::move(pipeline),
                       send_outcome,
                       std::bind_front(send_text, "search failure"),
                       std::bind_front(send_text, "fault")});
}

}  // namespace

void bind_commands(nb::module_& module) {
  using namespace nb::literals;
  module.def("main", run_main);
  module.def("supervise", supervise, "arguments"_a, "pipeline"_a.none(), "send"_a);
}

}  // namespace headrace::python
