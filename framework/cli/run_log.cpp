#include "cli/run_log.hpp"

#include <cmath>
#include <headrace/wording.hpp>
#include <sstream>

namespace headrace {
namespace {

using Kind = Outcome::Kind;

/// In a run with more inputs than this, those that are up to date are counted but not listed.
constexpr std::size_t most_inputs_listed = 100;

std::string unit_of(const Plan& plan) {
  const auto& outputs = plan.stages.front().info->outputs;
  return outputs.empty() ? "rows" : outputs.front().name;
}

/// Returns "2 points" or "1 point". The unit is a port's name, which is usually a plural in s.
std::string rows_text(std::uint64_t rows, std::string unit) {
  if (rows == 1 && unit.ends_with('s') && !unit.ends_with("ss")) unit.pop_back();
  return fmt::format("{} {}", with_commas(rows), unit);
}

}  // namespace

RunLog::RunLog(const Arguments& arguments, const Results& results, std::size_t inputs,
               TraceFile* trace)
    : arguments_(arguments),
      results_(results),
      inputs_(inputs),
      unit_(unit_of(results.plan)),
      bar_(unit_),
      trace_(trace) {}

void RunLog::expect(std::size_t tasks) {
  tasks_ = tasks;
  tasks_ended_ = 0;
}

void RunLog::started(const std::string& device) {
  if (arguments_.workers.device == "auto" && devices_.insert(device).second) {
    remark("Running on " + device);
  }
}

void RunLog::ended(const FoundInput& input, const Outcome& outcome) {
  if (arguments_.caller.on_outcome) {
    arguments_.caller.on_outcome(input, outcome, results_.folder_of(input));
  }
  ++tally_[outcome.kind];
  ++tasks_ended_;
  rows_ += outcome.rows;
  damaged_ += outcome.report.damaged ? 1 : 0;
  const std::string name = input.title();
  if (outcome.kind == Kind::failed || outcome.kind == Kind::refused) {
    bar_.say(fmt::format("{}: {}", name, outcome.reason));
    std::istringstream details(outcome.details);
    for (std::string line; std::getline(details, line);) bar_.say("  " + line);
    return;
  }
  for (const StageReport& stage : outcome.report.stages) {
    stage_seconds_[stage.name] += stage.seconds;
  }
  for (const Warning& warning : outcome.report.warnings) {
    bar_.say(fmt::format(
        "{}: {}{}", name, warning.message,
        warning.count > 1 ? fmt::format(" ({} in all)", with_commas(warning.count)) : ""));
  }
  if (outcome.kind == Kind::nothing_to_collect) {
    const std::string line = fmt::format("{}: {} holds no finished result to collect", name,
                                         results_.settings.output.string());
    return arguments_.collect_only ? bar_.say(line) : remark(line);
  }
  if (outcome.kind == Kind::up_to_date && inputs_ > most_inputs_listed) return;
  if (!arguments_.quiet || results_.settings.dry_run) {
    bar_.say(fmt::format("{}: {} -> {}", name, summary(input, outcome),
                         results_.folder_of(input).string()));
  }
}

void RunLog::traced(const std::string& events) {
  if (trace_ != nullptr) trace_->add(events);
}

void RunLog::remark(const std::string& line) {
  if (!arguments_.quiet) bar_.say(line);
}

void RunLog::tick(const std::vector<std::pair<const FoundInput*, const Progress*>>& running) {
  if (arguments_.quiet || running.empty()) return;
  std::uint64_t rows = rows_;
  auto done = static_cast<double>(tasks_ended_);
  bool is_known = tasks_ > 1;
  for (const auto& [input, progress] : running) {
    rows += progress->rows;
    if (progress->expected == 0) continue;
    done += min(static_cast<double>(progress->rows) / static_cast<double>(progress->expected), 1.0);
    is_known = true;
  }
  bar_.show(tasks_ == 1
                ? running.front().first->name
                : fmt::format("{} of {} inputs", with_commas(tasks_ended_), with_commas(tasks_)),
            rows, is_known ? std::optional(done / static_cast<double>(tasks_)) : std::nullopt);
}

std::size_t RunLog::count(Kind kind) const { return tally_.contains(kind) ? tally_.at(kind) : 0; }

std::size_t RunLog::failures() const { return count(Kind::failed) + count(Kind::refused); }

void RunLog::close() {
  const std::size_t done = tally_[Kind::made] + tally_[Kind::to_do];
  const std::size_t failed = failures();
  const std::size_t left = inputs_ - done - tally_[Kind::up_to_date] - failed;
  if (inputs_ != 1) {
    remark(fmt::format("{} inputs: {} {}, {} up to date, {} failed{}{}", inputs_, done,
                       results_.settings.dry_run ? "to do" : "done", tally_[Kind::up_to_date],
                       failed, left > 0 ? fmt::format(", {} left", left) : "",
                       damaged_ > 0 ? fmt::format("; {} damaged", damaged_) : ""));
  }
  name_slowest_stage();
}

std::string RunLog::summary(const FoundInput& input, const Outcome& outcome) const {
  if (outcome.kind == Kind::up_to_date) return "up to date";
  if (outcome.kind == Kind::to_do) return "would run, as it " + outcome.reason;
  const double seconds = outcome.report.seconds;
  std::string remarks = outcome.report.files.empty() ? ", but no stage wrote a file" : "";
  for (const Figure& figure : outcome.report.figures) remarks += "; " + figure.text;
  if (input.files.empty()) return fmt::format("made in {:.2f} s{}", seconds, remarks);
  const bool has_margin = input.tile && input.tile->margin > 0;
  return fmt::format("{}{} in {:.2f} s, {} a second{}", rows_text(outcome.rows, unit_),
                     has_margin ? " with the margin" : "", seconds,
                     with_commas(std::llround(static_cast<double>(outcome.rows) / seconds)),
                     remarks);
}

/// A source's time runs from start to end, waits included, so it is named only if no other stage
/// accounts for half of that.
void RunLog::name_slowest_stage() {
  struct Slowest {
    double seconds = 0;
    const PlannedStage* stage = nullptr;
  };
  Slowest source;
  Slowest other;
  for (const PlannedStage& stage : results_.plan.stages) {
    if (!stage_seconds_.contains(stage.name)) return;
    const double seconds = stage_seconds_.at(stage.name);
    Slowest& of_its_kind = stage.info->inputs.empty() ? source : other;
    if (seconds >= of_its_kind.seconds) of_its_kind = {seconds, &stage};
  }
  const auto [seconds, stage] = 2 * other.seconds > source.seconds ? other : source;
  remark(fmt::format("Slowest stage: {} ({}), {:.2f} s", stage->name, stage->info->name, seconds));
}

}  // namespace headrace
