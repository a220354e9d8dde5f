// `headrace submit` runs a pipeline as a Slurm job array.
#include <fmt/format.h>

#include <algorithm>

#include "cli/run_request.hpp"
#include "cli/sbatch.hpp"
#include "collection/checksum.hpp"
#include "collection/files.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t usual_tasks = 16;

/// Saves a copy of the list, and returns its path. The tasks start later, when the original may
/// have changed and standard input is gone.
std::string save_input_list(const std::vector<std::string>& paths, const fs::path& folder,
                            bool dry_run) {
  std::string text;
  for (const std::string& path : paths) text += path + '\0';
  const std::string checksum = checksum_of_text(text);
  fs::path file = folder / ("inputs-" + checksum.substr(checksum.size() - 16));
  if (dry_run) return file;
  create_directories(folder);
  replace_file(file, text);
  return file;
}

/// Returns sbatch's `--output`. The path is absolute, since Slurm would also expand a % in the
/// working folder's name. Slurm drops backslashes, so a path with one gets no logs.
std::string log_option(const fs::path& folder, const std::string& name) {
  std::string pattern;
  for (const char letter : absolute(folder).string()) pattern.append(letter == '%' ? 2 : 1, letter);
  return "--output=" +
         (pattern.find('\\') == std::string::npos ? pattern + "/" + name : "/dev/null");
}

/// Returns a script that does `headrace run` with the options of `submit`. `more` is shell code
/// that gives further options.
std::string script_for(const Arguments& arguments, const std::string& more,
                       const std::vector<std::string>& inputs) {
  std::vector<std::string> program = arguments.caller.command;
  if (program.empty()) program = {fs::read_symlink("/proc/self/exe")};
  return fmt::format("#!/bin/sh\ncd {} || exit\nexec{} 'run'{}{} -- {}{}\n",
                     shell_quoted(fs::current_path().native()), shell_quoted(program),
                     shell_quoted(arguments.run_options), more, shell_quoted(arguments.pipeline),
                     shell_quoted(inputs));
}

SlurmJob array_job(const Arguments& arguments, const RunRequest& request, const fs::path& folder,
                   std::size_t tasks) {
  SlurmJob job{{"sbatch", "--job-name=headrace-" + request.settings.label,
                fmt::format("--array=0-{}{}", tasks - 1,
                            arguments.at_once > 0 ? fmt::format("%{}", arguments.at_once) : ""),
                log_option(folder, "%A_%a.log")}};
  for (const std::string& word : arguments.sbatch_options) {
    if (word.starts_with("-a") || word.starts_with("--ar")) {
      throw UsageError("another --array would leave inputs out; use --tasks and --at-once");
    }
    // The collection's job needs the array's number, which a quiet sbatch does not print.
    if (!request.collects || (word != "-Q" && word != "--quiet")) job.command.push_back(word);
  }
  std::string more = request.collects ? " --no-collect" : "";
  if (!request.listed.empty()) {
    const std::string list = save_input_list(request.listed, folder, request.settings.dry_run);
    more += " --files-from " + shell_quoted(list);
  }
  more += fmt::format(" --shard \"$SLURM_ARRAY_TASK_ID/{}\"", tasks);
  job.script = script_for(arguments, more, arguments.inputs);
  return job;
}

/// Returns the job that makes the collection once the array has ended, however its tasks end.
SlurmJob collection_job(const Arguments& arguments, const RunRequest& request,
                        const fs::path& folder, const std::string& array) {
  SlurmJob job{{"sbatch", "--job-name=headrace-" + request.settings.label + "-collect",
                log_option(folder, "%j_collect.log")},
               script_for(arguments, " --collect-only", {})};
  std::ranges::copy(arguments.sbatch_options, std::back_inserter(job.command));
  // This replaces any dependency of the user's, for which the array waits already.
  job.command.push_back("--dependency=afterany:" + array);
  return job;
}

void describe(const SlurmJob& job) {
  fmt::print(stderr, "Would give this script to{}\n", printable(shell_quoted(job.command)));
  fmt::print("{}", job.script);
  static_cast<void>(std::fflush(stdout));
}

}  // namespace

int submit_command(const Arguments& arguments) {
  const RunRequest request(arguments);
  if (request.found.inputs.empty()) return exit_failed_input;
  const bool dry_run = request.settings.dry_run;
  const std::size_t tasks =
      arguments.tasks > 0 ? arguments.tasks : min(request.found.inputs.size(), usual_tasks);
  const fs::path folder = request.settings.output / ".slurm";
  const SlurmJob array = array_job(arguments, request, folder, tasks);
  const auto collection = [&](const std::string& number) {
    return collection_job(arguments, request, folder, number);
  };
  if (dry_run) {
    describe(array);
    if (request.collects) describe(collection("ARRAY"));
    return 0;
  }
  create_directories(folder);
  if (!arguments.quiet) {
    fmt::print(stderr, "{} inputs in {} tasks{}, whose logs go to {}\n",
               request.found.inputs.size(), tasks,
               request.collects ? " and a job that collects their results" : "",
               printable(folder.string()));
  }
  if (!request.collects) exec_sbatch(array);
  return submit_in_turn(array, collection);
}

}  // namespace headrace
