// headrace run
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <future>
#include <iostream>

#include "batch/installation.hpp"
#include "cli/commands.hpp"
#include "cli/progress_bar.hpp"

namespace headrace {
namespace {

std::atomic<bool> interrupted = false;
std::atomic<int> interrupting_signal = 0;

/// The first signal winds the run down; a second ends the process at once.
void catch_interrupts() {
  struct sigaction action {};
  action.sa_handler = [](int signal) {
    interrupting_signal = signal;
    interrupted = true;
  };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  struct sigaction hang_up {};
  sigaction(SIGHUP, nullptr, &hang_up);
  if (hang_up.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);  // nohup ignores it.
}

void say(const std::string& line) { std::cerr << printable(line) + "\n"; }

InputSearch search_for(const Plan& plan, const Catalog& catalog, InputSearch search) {
  for (const PlannedStage& stage : plan.stages) {
    for (std::size_t option = 0; option < stage.options.size(); ++option) {
      if (stage.options[option].is_input) {
        std::ranges::copy(catalog.formats(stage.info->options[option].reads),
                          std::back_inserter(search.formats));
      }
    }
  }
  return search;
}

ResultSettings result_settings(const Plan& plan, ResultSettings settings) {
  if (settings.label.empty()) settings.label = plan.name;
  if (settings.label.find('/') != std::string::npos) throw UsageError("--name cannot hold a slash");
  std::error_code error;
  const auto found = status(settings.output, error);
  if (settings.output.empty() || error == std::errc::not_a_directory ||
      (exists(found) && !is_directory(found))) {
    throw UsageError(
        fmt::format("-o needs a folder, and \"{}\" is not one", settings.output.string()));
  }
  return settings;
}

/// Starting CUDA and loading the plugins' libraries each take tenths of a second, so they overlap.
ChosenDevice prepare(const Plan& plan, const Catalog& catalog, const std::string& request) {
  auto device = std::async(std::launch::async, choose_device, request);
  for (const PlannedStage& stage : plan.stages) {
    if (stage.info->devices.contains(Device::cpu)) catalog.load(*stage.info, Device::cpu);
  }
  ChosenDevice chosen = device.get();
  place(plan, chosen.gpu != nullptr);
  return chosen;
}

class BatchRun {
 public:
  BatchRun(const Arguments& arguments, const Plan& plan, const Catalog& catalog,
           ResultSettings settings)
      : arguments_(arguments),
        catalog_(catalog),
        plan_(plan),
        quiet_(arguments.quiet),
        settings_(std::move(settings)),
        device_(prepare(plan, catalog, arguments.device)),
        engine_({device_.gpu, arguments.threads, arguments.window}) {
    if (device_.gpu) settings_.gpu_name = device_.gpu->name();
    const auto& first_outputs = plan.stages.front().info->outputs;
    unit_ = first_outputs.empty() ? "rows" : first_outputs.front().name;
  }

  /// Returns how many inputs failed.
  std::size_t run(const std::vector<FoundInput>& inputs) {
    std::map<Outcome::Kind, std::size_t> tally;
    for (const FoundInput& input : inputs) {
      if (interrupted) throw Cancelled();
      const std::string position =
          inputs.size() > 1 ? fmt::format("{}/{} ", &input - inputs.data() + 1, inputs.size()) : "";
      ++tally[process(input, position + input.name.string())];
    }
    if (inputs.size() > 1 && !quiet_) {
      say(fmt::format("{} inputs: {} {}, {} up to date, {} failed", inputs.size(),
                      tally[Outcome::Kind::made] + tally[Outcome::Kind::would_run],
                      settings_.dry_run ? "to do" : "done", tally[Outcome::Kind::up_to_date],
                      tally[Outcome::Kind::failed]));
    }
    if (!quiet_) name_slowest_stage();
    return tally[Outcome::Kind::failed];
  }

  void announce_device() const { say("Running on " + device_.description); }

 private:
  Outcome::Kind process(const FoundInput& input, const std::string& title) {
    Progress progress;
    const Outcome outcome =
        process_input(plan_, catalog_, input, settings_, [&](const auto& file, const auto& folder) {
          std::optional<ProgressBar> bar;
          if (!quiet_) bar.emplace(printable(title), unit_, progress);
          const auto announce = [&](std::string_view message) {
            say_above_bar(printable(fmt::format("{}: {}", input.title(), message)));
          };
          return run_job({file, folder, &progress, &interrupted, announce});
        });
    const std::string name = input.title();
    if (outcome.kind == Outcome::Kind::failed) {
      say(fmt::format("{}: {}", name, outcome.reason));
      return outcome.kind;
    }
    for (const StageReport& stage : outcome.report.stages) {
      stage_seconds_[stage.name] += stage.seconds;
    }
    for (const Warning& warning : outcome.report.warnings) {
      say(fmt::format(
          "{}: {}{}", name, warning.message,
          warning.count > 1 ? fmt::format(" ({} in all)", with_commas(warning.count)) : ""));
    }
    if (!quiet_ || settings_.dry_run) {
      say(fmt::format("{}: {} -> {}", name, summary(outcome, progress.rows),
                      outcome.folder.string()));
    }
    return outcome.kind;
  }

  /// A source's time runs from start to end, waits included, so it is named only if no other stage
  /// accounts for half of that.
  void name_slowest_stage() const {
    struct Slowest {
      double seconds = 0;
      const PlannedStage* stage = nullptr;
    };
    Slowest source;
    Slowest other;
    for (const PlannedStage& stage : plan_.stages) {
      if (!stage_seconds_.contains(stage.name)) return;
      const double seconds = stage_seconds_.at(stage.name);
      Slowest& of_its_kind = stage.inputs.empty() ? source : other;
      if (seconds >= of_its_kind.seconds) of_its_kind = {seconds, &stage};
    }
    const auto [seconds, stage] = 2 * other.seconds > source.seconds ? other : source;
    say(fmt::format("Slowest stage: {} ({}), {:.2f} s", stage->name, stage->info->name, seconds));
  }

  RunReport run_job(const Job& job) {
    try {
      return engine_.run(plan_, job);
    } catch (const TooLargeForGpu& error) {
      if (arguments_.device != "auto") throw;
      remove_all(job.folder);
      create_directory(job.folder);
      job.progress->rows = 0;
      RunReport report = Engine({nullptr, arguments_.threads, arguments_.window}).run(plan_, job);
      report.warnings.push_back(
          {"ran_on_cpu", fmt::format("ran on the CPU, as {}", error.what()), 1});
      return report;
    }
  }

  std::string summary(const Outcome& outcome, std::uint64_t rows) const {
    if (outcome.kind == Outcome::Kind::up_to_date) return "up to date";
    if (outcome.kind == Outcome::Kind::would_run) return "would run, as it " + outcome.reason;
    const double seconds = outcome.report.seconds;
    return fmt::format("{} {} in {:.2f} s, {} a second", with_commas(rows), unit_, seconds,
                       with_commas(std::llround(static_cast<double>(rows) / seconds)));
  }

  const Arguments& arguments_;
  const Catalog& catalog_;
  const Plan& plan_;
  bool quiet_;
  ResultSettings settings_;
  ChosenDevice device_;
  Engine engine_;
  std::string unit_;
  std::map<std::string, double> stage_seconds_;
};

}  // namespace

int run_command(const Arguments& arguments) {
  Catalog catalog;
  add_plugins(catalog, arguments.plugin_paths);
  const Plan plan = load_plan(arguments.pipeline, catalog, arguments.settings);
  require_settings(plan);
  if (reads_only_other_files(plan)) {
    throw UsageError(
        fmt::format("{} would not read its inputs; give a file option $input", plan.name));
  }
  ResultSettings settings = result_settings(plan, arguments.results);
  const FoundInputs found =
      find_inputs(arguments.inputs, search_for(plan, catalog, arguments.search), catalog);
  for (const std::string& notice : found.notices) say(notice);
  for (const std::string& failure : found.failures) say(failure);
  if (found.inputs.empty()) return exit_failed_input;

  BatchRun batch(arguments, plan, catalog, std::move(settings));
  if (arguments.device == "auto" && !arguments.quiet) batch.announce_device();
  catch_interrupts();
  try {
    return batch.run(found.inputs) + found.failures.size() == 0 ? 0 : exit_failed_input;
  } catch (const Cancelled&) {
    say("Interrupted; finished results are kept, and the same command goes on from here");
    return 128 + interrupting_signal;
  }
}

}  // namespace headrace
