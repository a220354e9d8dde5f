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

/// A stage may have met a full disk, or the limit on open files, through any library. This checks
/// both the error's message and the disk. The message may not name the cause, and the disk may have
/// space again if another input has just freed some.
void throw_if_out_of_resources(const Error& error, const fs::path& draft) {
  for (const int number : {ENOSPC, EDQUOT, EMFILE, ENFILE}) {
    const std::error_code code(number, std::generic_category());
    if (std::string_view(error.what()).find(code.message()) != std::string_view::npos) {
      throw fs::filesystem_error("cannot write", draft, code);
    }
  }
  require_space(draft);
}

/// If the error shows that no result at all can be written below `output`, this returns the reason.
std::optional<std::string> output_folder_fault(std::error_code code, const fs::path& output) {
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

fs::path Results::folder_of(const FoundInput& input) const {
  const std::string suffix = "." + settings.label;
  const std::size_t room = most_name_bytes - min(suffix.size(), most_name_bytes);
  return settings.output / input.name.parent_path() /
         (shortened(input.name.filename(), room) + suffix);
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
  } catch (const fs::filesystem_error& error) {
    const int number = error.code().value();
    if (number == EMFILE || number == ENFILE) {
      return {Kind::out_of_resources, error.code().message()};
    }
    if (error.path1() == input.file) return {Kind::failed, error.code().message()};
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
  Freshness freshness =
      check_freshness(folder, checked.record, plan, checked.provenance, settings.force);
  if (freshness.report.damaged && settings.strict) {
    throw ResultConflict(strict_error_message(freshness.report));
  }
  checked.outcome = {freshness.up_to_date ? Kind::up_to_date : Kind::to_do,
                     std::move(freshness.reason), std::move(freshness.report)};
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
  if (!is_clean || outcome.kind == Kind::out_of_resources) outcome.kind = Kind::to_do;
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
  // A new change time may only mean new permissions. The checksum may be of other content than was
  // processed, so it is dropped, and the next run redoes the result.
  for (std::size_t i = 0; i < after.reads.size(); ++i) {
    if (!after.reads[i].is_same_file(provenance.reads[i])) provenance.reads[i].checksum.clear();
  }
  return report;
}

Outcome Results::make(const FoundInput& input, const std::string& gpu_name, const Runner& run,
                      std::atomic<bool>& is_reading) const {
  return attempt(input, [&] {
    const fs::path folder = folder_of(input);
    ResultDraft draft(folder);
    InputCheck checked = check_input(input, [&](const Provenance* stored) {
      is_reading = true;
      Provenance provenance = provenance_reader_.to_record(input, stored);
      is_reading = false;
      return provenance;
    });
    if (checked.outcome.kind == Kind::up_to_date) draft.remove_failure_note();
    if (checked.outcome.kind != Kind::to_do) return checked.outcome;
    Outcome outcome{Kind::made};
    try {
      is_reading = true;
      outcome.report = run_and_checksum(input, checked.provenance,
                                        [&] { return run(input.file, draft.folder()); });
      is_reading = false;
      write_record(draft.folder(), plan, checked.provenance, outcome.report, gpu_name);
    } catch (const Error& error) {
      throw_if_out_of_resources(error, draft.folder());
      throw;
    }
    if (checked.is_only_incomplete) {
      if (const auto edits = proven_edits(folder, *checked.record, draft.folder());
          !edits.empty()) {
        record_edits(folder, *checked.record, edits);
        draft.remove_failure_note();
        return Outcome{Kind::up_to_date, "", checked.record->report};
      }
    }
    draft.publish();
    for (const fs::path& file : draft.renamed_files()) {
      outcome.report.warnings.push_back(
          {"kept_file",
           "a file that may be your edit was written again; the earlier one is now " +
               file.string(),
           1});
    }
    return outcome;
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
    ResultDraft(folder).publish_failure(
        text_of(FailureNote{folder.filename(), absolute(fs::path(input.file.c_str())), reason}));
    return Outcome();
  });
  return noted.kind == Kind::machine_fault ? std::optional(noted.reason) : std::nullopt;
}

}  // namespace headrace
