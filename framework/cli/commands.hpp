// The program's commands. Each returns the exit status.
#pragma once

#include <string>
#include <vector>

#include "batch/process_input.hpp"

namespace headrace {

inline constexpr int exit_failed_input = 1;
inline constexpr int exit_wrong_command = 2;

/// Everything that the command line can say; each command reads its own part.
struct Arguments {
  std::string pipeline;
  std::vector<std::string> settings;
  std::vector<std::string> plugin_paths;
  std::string device = "auto";

  std::vector<std::string> inputs;
  InputSearch search;
  ResultSettings results;
  int threads = 0;
  int window = 0;
  bool quiet = false;

  std::string trace;

  std::string subject;  ///< The stage, pipeline or file that is asked about.
  std::string format = "text";
  bool json = false;
  bool markdown = false;
};

int run_command(const Arguments& arguments);
int check_command(const Arguments& arguments);
int conform_command(const Arguments& arguments);
int explain_command(const Arguments& arguments);
int stages_command(const Arguments& arguments);
int pipelines_command(const Arguments& arguments);
int info_command(const Arguments& arguments);
int schema_command(const Arguments& arguments);
int doctor_command(const Arguments& arguments);
int new_plugin_command(const Arguments& arguments);

}  // namespace headrace
