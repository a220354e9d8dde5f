// Runs the command that a command line names.
#pragma once

#include "cli/commands.hpp"

namespace headrace {

/// Returns the command's exit status, and lets its exceptions through. `run` forks its workers, so
/// the process must have one thread and must not have started CUDA.
int run_command_line(int count, char** words, const Caller& caller);

/// Does the same, but prints an error and turns it into an exit status.
int run_program(int count, char** words, const Caller& caller);

}  // namespace headrace
