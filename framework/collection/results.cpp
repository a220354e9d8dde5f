#include "collection/results.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <future>

#include "collection/failure_note.hpp"
#include "collection/freshness/freshness.hpp"
#include "collection/freshness/written_files.hpp"
#include "collection/result_draft.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;
using Kind = Outcome::Kind;

std::string strict_error_message(const RunReport& report) {
  std::string causes;
  for (const Warning& warning : report.warnings) causes += warning.message + "; ";
  return causes + "--strict fails a damaged input";
}

bool is_out_of_space(std::error_code code) {
  return code == std::errc::no_space_on_device ||
         code == std::error_condition(EDQUOT, std::generic_category());
}

bool is_out_of_descriptors(std::error_code code) {
  return code == std::errc::too_many_files_open || code == std::errc::too_many_files_open_in_system;
}

/// This checks the error's code, since the disk may have space again if another input has just
/// freed some. It also tries the disk, since a library that a stage calls may give no code.
void throw_if_out_of_resources(const Error& error, const fs::path& draft) {
  const auto* failure = dynamic_cast<const SystemError*>(&error);
  if (failure != nullptr &&
      (is_out_of_space(failure->code) || is_out_of_descriptors(failure->code))) {
    throw fs::filesystem_error("cannot write", draft, failure->code);
  }
  require_space(draft);
}

/// Returns what keeps a result out of the collection of a plan, whose results have `wanted` in
/// common.
std::string objection_to(const RunRecord& record, const Plan& plan, const Provenance& wanted,
                         bool strict) {
  const Provenance& stored = record.provenance;
  const auto was_read = [&](const Fingerprint& file) {
    return std::ranges::any_of(stored.reads,
                               [&](const Fingerprint& read) { return read.resembles(file); });
  };
  if (stored.settings != wanted.settings || !std::ranges::all_of(wanted.reads, was_read)) {
    return "made with other settings";
  }
  if (!change_in_stages(stored, plan, wanted).empty()) return "out of date";
  return strict && record.report.damaged ? "damaged" : "";
}

/// Makes the report count the results that a survey has left out, in place of any earlier count.
void note_left_out(RunReport& report, const Survey& survey) {
  std::erase_if(report.warnings, [](const Warning& warning) { return warning.code == "left_out"; });
  if (survey.left_out) report.warnings.push_back(*survey.left_out);
}

/// If the error shows that no result at all can be written below `output`, this returns the reason.
std::optional<std::string> output_folder_fault(std::error_code code, const fs::path& output) {
  const int number = code.value();
  if (!is_out_of_space(code)) {
    fs::path nearest = absolute(output);
    while (!exists(nearest, code) && nearest.has_relative_path()) nearest = nearest.parent_path();
    if (access(nearest.c_str(), W_OK | X_OK) == 0) return std::nullopt;
  }
  return fmt::format("cannot write in {}: {}", output.string(),
                     std::generic_category().message(number));
}

}  // namespace

fs::path ResultSettings::folder_named(const fs::path& name) const {
  const std::string suffix = "." + label;
  const std::size_t room = most_name_bytes - min(suffix.size(), most_name_bytes);
  return output / name.parent_path() / (shortened(name.filename(), room) + suffix);
}

Results Results::of_collection() const {
  Results collection(*plan.collect, settings);
  collection.objection_ = [this, wanted = provenance_reader_.in_common()](const RunRecord& record) {
    return objection_to(record, plan, wanted, settings.strict);
  };
  return collection;
}

fs::path Results::folder_of(const FoundInput& input) const {
  fs::path usual = settings.folder_named(input.name);
  if (objection_ || input.name != collection_name) return usual;
  fs::path displaced = settings.folder_named(displaced_name);
  std::error_code error;
  if (exists(displaced, error)) return displaced;
  const std::optional<RunRecord> record = read_record(usual);
  const bool is_taken =
      record ? record->provenance.collection.has_value() : plan.collect != nullptr;
  return is_taken ? displaced : usual;
}

void Results::make_way_for_collection() const {
  const fs::path folder = settings.folder_named(collection_name);
  const std::optional<RunRecord> record = read_record(folder);
  if (!record || record->provenance.collection) return;
  // If this fails, the collection is refused, and names the folder.
  std::error_code ignored;
  fs::rename(folder, settings.folder_named(displaced_name), ignored);
}

Outcome Results::attempt(const FoundInput& input, const std::function<Outcome()>& work) const {
  try {
    return work();
  } catch (const Cancelled&) {
    return {Kind::interrupted};
  } catch (const Locked&) {
    return {Kind::locked};
  } catch (const ResultConflict& error) {
    return {Kind::refused, error.what()};
  } catch (const OutOfMemory& error) {
    return {Kind::out_of_resources, error.what()};
  } catch (const DetailedError& error) {
    return {.reason = error.what(), .details = error.details};
  } catch (const fs::filesystem_error& error) {
    if (is_out_of_descriptors(error.code())) {
      return {Kind::out_of_resources, error.code().message()};
    }
    if (input.files == std::vector{error.path1()}) return {Kind::failed, error.code().message()};
    const auto fault = output_folder_fault(error.code(), settings.output);
    if (fault && !settings.dry_run) return {Kind::machine_fault, *fault};
    return {Kind::failed, fmt::format("{}: {}", error.path1().string(), error.code().message())};
  } catch (const std::exception& error) {
    return {Kind::failed, error.what()};
  }
}

Results::InputCheck Results::check_input(
    const FoundInput& input,
    const std::function<Provenance(const Provenance*)>& find_provenance) const {
  const fs::path folder = folder_of(input);
  InputCheck checked{{}, read_record(folder), {}};
  try {
    checked.provenance = find_provenance(checked.record ? &checked.record->provenance : nullptr);
  } catch (const Error& error) {
    // A stored result stays valid if its input is missing, as when a disk is not mounted.
    checked.outcome = {checked.record ? Kind::refused : Kind::failed, error.what()};
    return checked;
  }
  if (objection_) {
    checked.survey = survey();
    checked.provenance.collection = checked.survey.key;
    if (checked.survey.results.empty()) {
      checked.outcome = {Kind::nothing_to_collect};
      note_left_out(checked.outcome.report, checked.survey);
      return checked;
    }
  }
  Freshness freshness =
      check_freshness(folder, checked.record, plan, checked.provenance, settings.force);
  if (freshness.report.damaged && settings.strict) {
    throw ResultConflict(strict_error_message(freshness.report));
  }
  checked.outcome = {freshness.up_to_date ? Kind::up_to_date : Kind::to_do,
                     std::move(freshness.reason), std::move(freshness.report)};
  if (objection_) note_left_out(checked.outcome.report, checked.survey);
  for (const Fingerprint& read : checked.provenance.reads) checked.outcome.bytes += read.size;
  checked.is_only_incomplete = freshness.is_only_incomplete;
  return checked;
}

Outcome Results::check(const FoundInput& input) const {
  const bool is_clean = settings.dry_run || !ResultDraft::has_leftovers(folder_of(input));
  const auto find_provenance = [&](const Provenance* stored) {
    return provenance_reader_.to_compare(input, stored);
  };
  Outcome outcome = attempt(input, [&] { return check_input(input, find_provenance).outcome; });
  // Another run may have replaced a collection during the survey, so only a check under the lock
  // can refuse it.
  const bool is_in_doubt = objection_ && !settings.dry_run &&
                           (outcome.kind == Kind::failed || outcome.kind == Kind::refused);
  if (!is_clean || is_in_doubt || outcome.kind == Kind::out_of_resources) {
    outcome.kind = Kind::to_do;
  }
  return outcome;
}

RunReport Results::run_and_checksum(const FoundInput& input, Provenance& provenance,
                                    const std::function<RunReport()>& run) const {
  std::future<void> checksums =
      std::async(std::launch::async, [&] { provenance_reader_.add_checksums(input, provenance); });
  RunReport report = run();
  checksums.get();
  if (report.damaged && settings.strict) throw Error(strict_error_message(report));
  const Provenance after = provenance_reader_.to_record(input);
  const auto looks_same = [](const Fingerprint& one, const Fingerprint& other) {
    return one.resembles(other) && one.modified_ns == other.modified_ns;
  };
  if (!std::ranges::equal(provenance.reads, after.reads, looks_same)) {
    throw Error("the file changed while it was being read");
  }
  if (!std::ranges::equal(provenance.context, after.context, looks_same)) {
    throw Error("a context file changed while it was being read");
  }
  // A new change time may only mean new permissions. The checksum may be of other content than was
  // processed, so it is dropped, and the next run redoes the result.
  for (const auto list : {&Provenance::reads, &Provenance::context}) {
    for (std::size_t i = 0; i < (after.*list).size(); ++i) {
      Fingerprint& before = (provenance.*list)[i];
      if (!(after.*list)[i].is_same_file(before)) before.checksum.clear();
    }
  }
  return report;
}

Outcome Results::run_and_publish(const FoundInput& input, InputCheck& checked, ResultDraft& draft,
                                 const std::string& gpu_name,
                                 const std::function<RunReport()>& run) const {
  const fs::path folder = folder_of(input);
  Outcome outcome{Kind::made};
  try {
    outcome.report = run();
    if (objection_) note_left_out(outcome.report, checked.survey);
    write_record(draft.folder(), plan, checked.provenance, outcome.report, gpu_name);
  } catch (const Error& error) {
    throw_if_out_of_resources(error, draft.folder());
    // Another run may have replaced a result while it was read. The collection is then tried again.
    if (objection_ && survey().key != checked.survey.key) throw Locked();
    throw;
  }
  if (checked.is_only_incomplete && checked.record) {
    if (const auto edits = proven_edits(folder, *checked.record, draft.folder()); !edits.empty()) {
      record_edits(folder, *checked.record, edits);
      draft.remove_failure_note();
      return {Kind::up_to_date, "", checked.record->report};
    }
  }
  draft.publish();
  for (const fs::path& file : draft.renamed_files()) {
    outcome.report.warnings.push_back(
        {"kept_file",
         "a file that may be your edit was written again; the earlier one is now " + file.string(),
         1});
  }
  return outcome;
}

Outcome Results::make(const FoundInput& input, const std::string& gpu_name, const Runner& run,
                      std::atomic<bool>& is_reading) const {
  return attempt(input, [&] {
    // A collection is surveyed under the draft's lock, so the last of several runs sees the results
    // of them all.
    ResultDraft draft(folder_of(input));
    InputCheck checked = check_input(input, [&](const Provenance* stored) {
      is_reading = true;
      Provenance provenance = provenance_reader_.to_record(input, stored);
      is_reading = false;
      return provenance;
    });
    if (checked.outcome.kind == Kind::up_to_date) draft.remove_failure_note();
    if (checked.outcome.kind != Kind::to_do) return checked.outcome;
    return run_and_publish(input, checked, draft, gpu_name, [&] {
      is_reading = true;
      RunReport report = run_and_checksum(input, checked.provenance,
                                          [&] { return run(draft.folder(), checked.survey); });
      is_reading = false;
      return report;
    });
  });
}

void Results::clean_up(const FoundInput& input) const {
  attempt(input, [&] {
    const ResultDraft draft(folder_of(input));
    return Outcome();
  });
}

std::optional<std::string> Results::note_failure(const FoundInput& input,
                                                 const std::string& reason) const {
  const Outcome noted = attempt(input, [&] {
    const fs::path folder = folder_of(input);
    const fs::path first = input.files.empty() ? fs::path() : absolute(input.files.front());
    ResultDraft(folder).publish_failure(text_of(FailureNote{folder.filename(), first, reason}));
    return Outcome();
  });
  return noted.kind == Kind::machine_fault ? std::optional(noted.reason) : std::nullopt;
}

}  // namespace headrace
