// `headrace submit` runs a pipeline as a Slurm job array.
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "cli/run_request.hpp"
#include "collection/checksum.hpp"
#include "collection/files.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t usual_tasks = 16;

std::string shell_quoted(std::string_view word) {
  std::string quoted = "'";
  for (const char letter : word) {
    // sbatch refuses a script that holds a carriage return before a line feed.
    quoted += letter == '\'' ? R"('\'')" : (letter == '\r' ? "\r''" : std::string(1, letter));
  }
  return quoted + "'";
}

std::string shell_quoted(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) line.append(" ").append(shell_quoted(word));
  return line;
}

/// Saves a copy of the list, and returns its path. The tasks start later, when the original may
/// have changed and standard input is gone.
std::string save_input_list(const std::vector<std::string>& paths, const fs::path& folder,
                            bool dry_run) {
  std::string text;
  for (const std::string& path : paths) text += path + '\0';
  const std::string checksum = checksum_of_text(text);
  fs::path file = folder / ("inputs-" + checksum.substr(checksum.size() - 16));
  if (!dry_run) replace_file(file, text);
  return file;
}

/// Returns the value of sbatch's `--output`. The path is absolute, since Slurm would also expand a
/// % in the working folder's name. Slurm drops backslashes, so a path with one gets no logs.
std::string log_pattern(const fs::path& folder) {
  std::string pattern;
  for (const char letter : absolute(folder).string()) pattern.append(letter == '%' ? 2 : 1, letter);
  return pattern.find('\\') == std::string::npos ? pattern + "/%A_%a.log" : "/dev/null";
}

std::vector<std::string> sbatch_command(const Arguments& arguments, const RunRequest& request,
                                        const fs::path& folder, std::size_t tasks) {
  std::vector<std::string> words = {
      "sbatch", "--job-name=headrace-" + request.settings.label,
      fmt::format("--array=0-{}{}", tasks - 1,
                  arguments.at_once > 0 ? fmt::format("%{}", arguments.at_once) : "")};
  words.push_back("--output=" + log_pattern(folder));
  for (const std::string& word : arguments.sbatch_options) {
    if (word.starts_with("-a") || word.starts_with("--ar")) {
      throw UsageError("another --array would leave inputs out; use --tasks and --at-once");
    }
    words.push_back(word);
  }
  return words;
}

/// Replaces this process by sbatch, so that the user deals directly with its output, status and
/// signals.
[[noreturn]] void exec_with_script(std::vector<std::string> command, const std::string& script) {
  const int file = memfd_create("script", 0);
  if (file >= 0 && pwrite(file, script.data(), script.size(), 0) == std::ssize(script) &&
      dup2(file, STDIN_FILENO) >= 0) {
    std::vector<char*> words(command.size() + 1);
    std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
    execvp(words.front(), words.data());
  }
  throw UsageError(
      fmt::format("cannot run Slurm's sbatch: {}", std::generic_category().message(errno)));
}

}  // namespace

int submit_command(const Arguments& arguments) {
  const RunRequest request(arguments);
  if (request.found.inputs.empty()) return exit_failed_input;
  const bool dry_run = request.settings.dry_run;
  const std::size_t tasks =
      arguments.tasks > 0 ? arguments.tasks : min(request.found.inputs.size(), usual_tasks);
  const fs::path folder = request.settings.output / ".slurm";
  const std::vector<std::string> command = sbatch_command(arguments, request, folder, tasks);
  if (!dry_run) create_directories(folder);

  std::vector<std::string> run = {fs::read_symlink("/proc/self/exe"), "run"};
  run.insert(run.end(), arguments.run_options.begin(), arguments.run_options.end());
  if (!request.listed.empty()) {
    run.insert(run.end(), {"--files-from", save_input_list(request.listed, folder, dry_run)});
  }
  const std::string script =
      fmt::format("#!/bin/sh\ncd {} || exit\nexec{} --shard \"$SLURM_ARRAY_TASK_ID/{}\" -- {}{}\n",
                  shell_quoted(fs::current_path().native()), shell_quoted(run), tasks,
                  shell_quoted(arguments.pipeline), shell_quoted(arguments.inputs));
  if (dry_run) {
    fmt::print(stderr, "Would give this script to{}\n", printable(shell_quoted(command)));
    fmt::print("{}", script);
    return 0;
  }
  if (!arguments.quiet) {
    fmt::print(stderr, "{} inputs in {} tasks, whose logs go to {}\n", request.found.inputs.size(),
               tasks, printable(folder.string()));
  }
  exec_with_script(command, script);
}

}  // namespace headrace
