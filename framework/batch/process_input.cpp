#include "batch/process_input.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "batch/result_draft.hpp"
#include "batch/verdict.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;

void refuse_damage(const RunReport& report) {
  std::string causes;
  for (const Warning& warning : report.warnings) causes += warning.message + "; ";
  throw Error(causes + "--strict fails a damaged input");
}

void make_result(const Plan& plan, const Catalog& catalog, const FoundInput& input,
                 const ResultSettings& settings, const Runner& run, Outcome& outcome) {
  const Recipe recipe = make_recipe(plan, catalog, input.file, input.is_group);
  const auto is_done = [&] {
    const Verdict verdict = judge(outcome.folder, recipe, settings.force);
    outcome.report = verdict.report;
    if (verdict.report.damaged && settings.strict) refuse_damage(verdict.report);
    outcome.kind = verdict.up_to_date ? Outcome::Kind::up_to_date : Outcome::Kind::would_run;
    outcome.reason = verdict.reason;
    return verdict.up_to_date;
  };
  // Looking first spares a finished or read-only output folder any write.
  if ((settings.dry_run || !ResultDraft::has_leftovers(outcome.folder)) && is_done()) return;
  if (settings.dry_run) return;

  ResultDraft draft(outcome.folder);
  if (is_done()) return;
  outcome.report = run(input.file, draft.folder());
  if (outcome.report.damaged && settings.strict) refuse_damage(outcome.report);
  if (!std::ranges::equal(recipe.reads,
                          make_recipe(plan, catalog, input.file, input.is_group).reads,
                          std::mem_fn(&FileRead::same_content))) {
    throw Error("the file changed while it was being read");
  }
  write_record(draft.folder(), plan, recipe, outcome.report, settings.gpu_name);
  draft.publish();
  outcome.kind = Outcome::Kind::made;
}

}  // namespace

Outcome process_input(const Plan& plan, const Catalog& catalog, const FoundInput& input,
                      const ResultSettings& settings, const Runner& run) {
  Outcome outcome;
  outcome.folder = settings.output / (input.name.string() + "." + settings.label);
  try {
    make_result(plan, catalog, input, settings, run, outcome);
    return outcome;
  } catch (const Cancelled&) {
    throw;
  } catch (const fs::filesystem_error& error) {
    outcome.reason = error.path1() == input.file
                         ? error.code().message()
                         : fmt::format("{}: {}", error.path1().string(), error.code().message());
  } catch (const std::exception& error) {
    outcome.reason = error.what();
  }
  outcome.kind = Outcome::Kind::failed;
  return outcome;
}

}  // namespace headrace
