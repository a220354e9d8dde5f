#include "collection/results.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "collection/failure_note.hpp"
#include "collection/result_draft.hpp"
#include "collection/verdict.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;
using Kind = Outcome::Kind;

std::string strict_refusal(const RunReport& report) {
  std::string causes;
  for (const Warning& warning : report.warnings) causes += warning.message + "; ";
  return causes + "--strict fails a damaged input";
}

/// A stage may have met a full disk, or the limit on open files, through any library. The words
/// alone could miss it, and asking the disk alone would, if another input has just given its space
/// back.
void throw_if_short_of_room(const Error& error, const fs::path& draft) {
  for (const int number : {ENOSPC, EDQUOT, EMFILE, ENFILE}) {
    const std::error_code code(number, std::generic_category());
    if (std::string_view(error.what()).find(code.message()) != std::string_view::npos) {
      throw fs::filesystem_error("cannot write", draft, code);
    }
  }
  require_space(draft);
}

/// Why no result at all can be written below `output`, if that is what an error shows.
std::optional<std::string> fault_behind(std::error_code code, const fs::path& output) {
  const int number = code.value();
  if (number != ENOSPC && number != EDQUOT) {
    fs::path nearest = absolute(output);
    while (!exists(nearest, code) && nearest.has_relative_path()) nearest = nearest.parent_path();
    if (access(nearest.c_str(), W_OK | X_OK) == 0) return std::nullopt;
  }
  return fmt::format("cannot write in {}: {}", output.string(),
                     std::generic_category().message(number));
}

}  // namespace

Outcome Results::attempt(const FoundInput& input, const std::function<Outcome()>& work) const {
  try {
    return work();
  } catch (const Cancelled&) {
    return {Kind::interrupted};
  } catch (const Locked&) {
    return {Kind::locked};
  } catch (const Refusal& error) {
    return {Kind::refused, error.what()};
  } catch (const OutOfMemory& error) {
    return {Kind::out_of_resources, error.what()};
  } catch (const fs::filesystem_error& error) {
    const int number = error.code().value();
    if (number == EMFILE || number == ENFILE)
      return {Kind::out_of_resources, error.code().message()};
    if (error.path1() == input.file) return {Kind::failed, error.code().message()};
    const auto fault = fault_behind(error.code(), settings.output);
    if (fault && !settings.dry_run) return {Kind::machine_fault, *fault};
    return {Kind::failed, fmt::format("{}: {}", error.path1().string(), error.code().message())};
  } catch (const std::exception& error) {
    return {Kind::failed, error.what()};
  }
}

Outcome Results::judge_input(const FoundInput& input,
                             const std::function<Recipe(const Recipe*)>& find_recipe) const {
  const fs::path folder = folder_of(input);
  const std::optional<RunRecord> record = read_record(folder);
  Recipe recipe;
  try {
    recipe = find_recipe(record ? &record->recipe : nullptr);
  } catch (const Error& error) {
    // A result does not go bad because its input's disk is not mounted.
    return {record ? Kind::refused : Kind::failed, error.what()};
  }
  Verdict verdict = judge(folder, record, plan, recipe, settings.force);
  if (verdict.report.damaged && settings.strict) throw Refusal(strict_refusal(verdict.report));
  Outcome outcome{verdict.up_to_date ? Kind::up_to_date : Kind::to_do, std::move(verdict.reason),
                  std::move(verdict.report)};
  for (const FileRead& read : recipe.reads) outcome.bytes += read.size;
  return outcome;
}

Outcome Results::look(const FoundInput& input) const {
  const bool is_settled = settings.dry_run || !ResultDraft::has_leftovers(folder_of(input));
  const auto glance = [&](const Recipe* stored) { return recipes_.glance(input, stored); };
  Outcome outcome = attempt(input, [&] { return judge_input(input, glance); });
  if (!is_settled || outcome.kind == Kind::out_of_resources) outcome.kind = Kind::to_do;
  return outcome;
}

Outcome Results::make(const FoundInput& input, const std::string& gpu_name, const Runner& run,
                      std::atomic<bool>& is_reading) const {
  return attempt(input, [&] {
    ResultDraft draft(folder_of(input));
    Recipe recipe;
    Outcome outcome = judge_input(input, [&](const Recipe* /*stored*/) {
      is_reading = true;
      recipe = recipes_.examine(input);
      is_reading = false;
      return recipe;
    });
    if (outcome.kind == Kind::up_to_date) draft.forget_failure();
    if (outcome.kind != Kind::to_do) return outcome;
    try {
      is_reading = true;
      outcome = {Kind::made, "", run(input.file, draft.folder())};
      if (outcome.report.damaged && settings.strict) throw Error(strict_refusal(outcome.report));
      if (!std::ranges::equal(recipe.reads, recipes_.examine(input).reads,
                              std::mem_fn(&FileRead::same_content))) {
        throw Error("the file changed while it was being read");
      }
      is_reading = false;
      write_record(draft.folder(), plan, recipe, outcome.report, gpu_name);
    } catch (const Error& error) {
      throw_if_short_of_room(error, draft.folder());
      throw;
    }
    draft.publish();
    return outcome;
  });
}

void Results::clear_up(const FoundInput& input) const {
  attempt(input, [&] {
    const ResultDraft draft(folder_of(input));
    return Outcome();
  });
}

std::optional<std::string> Results::note_failure(const FoundInput& input,
                                                 const std::string& reason) const {
  const Outcome noted = attempt(input, [&] {
    const fs::path folder = folder_of(input);
    ResultDraft(folder).publish_failure(
        text_of(FailureNote{folder.filename(), absolute(fs::path(input.file.c_str())), reason}));
    return Outcome();
  });
  return noted.kind == Kind::machine_fault ? std::optional(noted.reason) : std::nullopt;
}

}  // namespace headrace
