#include "cli/program.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <iostream>
#include <set>

#include "cli/command_line.hpp"
#include "cli/man_page.hpp"

namespace headrace {
namespace {

/// CLI11 takes an input such as "[2019] site [final]" for a list, and drops its outer brackets. A
/// zero byte, which no argument can hold, hides the last bracket until the word has its option.
void parse_words(CLI::App& app, int count, char** words) {
  for (CLI::App* command : app.get_subcommands(nullptr)) {
    for (CLI::Option* option : command->get_options()) {
      option->transform([](const std::string& word) { return word.substr(0, word.find('\0')); });
    }
  }
  std::vector<std::string> last_first;
  for (int index = count - 1; index > 0; --index) {
    std::string& word = last_first.emplace_back(words[index]);
    if (word.starts_with('[') && word.ends_with(']')) word += '\0';
  }
  app.parse(last_first);
}

/// Returns the options of `submit` that are passed on to its tasks unchanged.
std::vector<std::string> options_for_tasks(const CLI::App& submit) {
  const std::set<std::string> own = {"--at-once", "--dry-run", "--files-from", "--tasks"};
  std::vector<std::string> words;
  for (const CLI::Option* option : submit.get_options()) {
    const std::string name = option->get_name();
    if (!option->nonpositional() || own.contains(name)) continue;
    if (option->get_expected_min() > 0) {
      for (const std::string& value : option->results()) words.insert(words.end(), {name, value});
    } else if (option->count() > 0 && option->as<bool>()) {
      words.push_back(name);
    }
  }
  return words;
}

std::string explain_extras(const CLI::App& app, const CLI::ExtrasError& error) {
  const CLI::App& command = app.get_subcommands().empty() ? app : *app.get_subcommands().front();
  for (const std::string& word : app.remaining(true)) {
    if (!word.starts_with("--")) continue;
    std::vector<std::string> names;
    for (const CLI::Option* option : command.get_options()) {
      if (option->nonpositional()) names.push_back(option->get_name());
    }
    return unknown_name("option", word.substr(0, word.find('=')), names) +
           (std::ranges::count(names, "--set") > 0 ? " (A param takes --set NAME=VALUE)" : "");
  }
  return std::string(error.what()) + "; see --help";
}

}  // namespace

int run_command_line(int count, char** words, const Caller& caller) {
  CLI::App app;
  Arguments arguments;
  arguments.caller = caller;
  const std::map<std::string, Command> commands = declare_commands(app, arguments);
  if (count == 2 && words[1] == std::string_view("--man-page")) {
    write_man_page(std::cout, app);
    return 0;
  }
  if (count > 1 && words[1] == std::string_view("help")) {
    std::cout << (count > 2 && commands.contains(words[2])
                      ? app.get_subcommand(words[2])->help("headrace")
                      : app.help());
    return 0;
  }
  if (count > 1 && words[1][0] != '-' && !commands.contains(words[1])) {
    std::vector<std::string> names;
    names.reserve(commands.size());
    for (const auto& [name, command] : commands) names.push_back(name);
    throw UsageError(unknown_name("command", words[1], names));
  }
  const bool submits = count > 1 && words[1] == std::string_view("submit");
  if (char** dashes = std::find(words, words + count, std::string_view("--"));
      submits && dashes != words + count) {
    arguments.sbatch_options.assign(dashes + 1, words + count);
    count = static_cast<int>(dashes - words);
  }
  try {
    parse_words(app, count, words);
  } catch (const CLI::Success& request) {
    const int status = app.exit(request);
    if (!arguments.pipeline.empty()) print_params(arguments);
    return status;
  } catch (const CLI::ExtrasError& error) {
    throw UsageError(explain_extras(app, error));
  } catch (const CLI::ParseError& error) {
    throw UsageError(std::string(error.what()) + "; see --help");
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return exit_wrong_command;
  }
  const CLI::App& chosen = *app.get_subcommands().front();
  if (submits) arguments.run_options = options_for_tasks(chosen);
  return commands.at(chosen.get_name())(arguments);
}

int run_program(int count, char** words, const Caller& caller) {
  // If a standard stream is closed, the first file opened would get its descriptor and text.
  for (int stream = 0; stream <= STDERR_FILENO; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
  try {
    const int status = run_command_line(count, words, caller);
    if (std::fflush(stdout) != 0) {
      throw std::system_error(errno, std::generic_category(), "standard output");
    }
    return status;
  } catch (const PipelineError& error) {
    std::cerr << error.what() << '\n';
    return exit_wrong_command;
  } catch (const UsageError& error) {
    std::cerr << "headrace: " << printable(error.what()) << '\n';
    return exit_wrong_command;
  } catch (const std::exception& error) {
    std::cerr << "headrace: " << printable(error.what()) << '\n';
    return exit_failed_input;
  }
}

}  // namespace headrace
