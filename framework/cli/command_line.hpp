// This file declares the commands and their options, with their help texts.
#pragma once

#include <CLI/CLI.hpp>
#include <map>

#include "cli/commands.hpp"

namespace headrace {

using Command = int (*)(const Arguments&);

/// Declares all commands and options to `app`, which parses into `arguments`. Returns the commands
/// by name.
std::map<std::string, Command> declare_commands(CLI::App& app, Arguments& arguments);

}  // namespace headrace
