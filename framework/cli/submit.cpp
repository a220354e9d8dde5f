// headrace submit
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "cli/request.hpp"
#include "collection/files.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t usual_tasks = 16;

std::string for_shell(std::string_view word) {
  std::string quoted = "'";
  for (const char letter : word) {
    // sbatch refuses a script that holds a carriage return before a line feed.
    quoted += letter == '\'' ? R"('\'')" : (letter == '\r' ? "\r''" : std::string(1, letter));
  }
  return quoted + "'";
}

std::string for_shell(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) line.append(" ").append(for_shell(word));
  return line;
}

/// The tasks start later, when a list may have changed and standard input is gone.
std::string keep_list(const std::vector<std::string>& paths, const fs::path& folder, bool dry_run) {
  std::string text;
  for (const std::string& path : paths) text += path + '\0';
  const std::string checksum = checksum_of_text(text);
  fs::path file = folder / ("inputs-" + checksum.substr(checksum.size() - 16));
  if (!dry_run) replace_file(file, text);
  return file;
}

/// Absolute, since Slurm would also expand a % in the working folder's name. It drops backslashes.
std::string log_pattern(const fs::path& folder) {
  std::string pattern;
  for (const char letter : absolute(folder).string()) pattern.append(letter == '%' ? 2 : 1, letter);
  return pattern.find('\\') == std::string::npos ? pattern + "/%A_%a.log" : "/dev/null";
}

std::vector<std::string> sbatch_command(const Arguments& arguments, const Request& request,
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

/// Becomes sbatch, so that its output, status and signals are the user's.
[[noreturn]] void hand_over(std::vector<std::string> command, const std::string& script) {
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
  const Request request(arguments);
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
    run.insert(run.end(), {"--files-from", keep_list(request.listed, folder, dry_run)});
  }
  const std::string script =
      fmt::format("#!/bin/sh\ncd {} || exit\nexec{} --shard \"$SLURM_ARRAY_TASK_ID/{}\" -- {}{}\n",
                  for_shell(fs::current_path().native()), for_shell(run), tasks,
                  for_shell(arguments.pipeline), for_shell(arguments.inputs));
  if (dry_run) {
    fmt::print(stderr, "Would give this script to{}\n", printable(for_shell(command)));
    fmt::print("{}", script);
    return 0;
  }
  if (!arguments.quiet) {
    fmt::print(stderr, "{} inputs in {} tasks, whose logs go to {}\n", request.found.inputs.size(),
               tasks, printable(folder.string()));
  }
  hand_over(command, script);
}

}  // namespace headrace
