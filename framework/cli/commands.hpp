// This file declares the program's commands. Each returns the exit status.
#pragma once

#include <functional>
#include <headrace/embedding.hpp>
#include <optional>
#include <string>
#include <vector>

#include "workers/worker.hpp"

namespace headrace {

inline constexpr int exit_failed_input = 1;
inline constexpr int exit_wrong_command = 2;

struct TileSettings {
  std::optional<double> margin;
  double size = 0;  ///< Every file is cut into tiles with this side, unless it is 0.
};

/// A program that has the commands linked in, as the Python package has, describes itself here.
struct Caller {
  /// These words start the program again. If there are none, its executable does.
  std::vector<std::string> command;
  /// `run` takes this in place of the pipeline that its arguments name.
  std::optional<Pipeline> pipeline;
  /// `run` tells this how each input ended, and gives its result's folder. The collection is an
  /// input with no files.
  std::function<void(const FoundInput&, const Outcome&, const std::filesystem::path&)> on_outcome;
  /// `run` tells this of each folder that gave no input.
  std::function<void(const std::string&)> on_search_failure;
  /// `run` tells this why it stopped early, unless a signal stopped it.
  std::function<void(const std::string&)> on_fault;
};

/// Holds all the parsed arguments. Each command reads its own part.
struct Arguments {
  Caller caller;
  std::string pipeline;
  std::vector<std::string> settings;
  std::vector<std::string> plugin_paths;
  WorkerSettings workers;

  std::vector<std::string> inputs;
  std::string list;
  std::string shard = "0/1";
  InputSearch search;
  TileSettings tiles;
  ResultSettings results;
  bool no_collect = false;
  bool collect_only = false;
  bool quiet = false;
  std::string trace;

  int tasks = 0;
  int at_once = 0;
  std::vector<std::string> run_options;  ///< The options that `submit` passes on to its tasks.
  std::vector<std::string> sbatch_options;

  std::string subject;  ///< The stage, pipeline or file that is asked about.
  std::string format = "text";
  bool json = false;
  bool markdown = false;
  bool index = false;
};

int run_command(const Arguments& arguments);
int submit_command(const Arguments& arguments);
int status_command(const Arguments& arguments);
int verify_command(const Arguments& arguments);
int check_command(const Arguments& arguments);
int conform_command(const Arguments& arguments);
int explain_command(const Arguments& arguments);
int stages_command(const Arguments& arguments);
int pipelines_command(const Arguments& arguments);
int info_command(const Arguments& arguments);
int schema_command(const Arguments& arguments);
int doctor_command(const Arguments& arguments);
int new_plugin_command(const Arguments& arguments);

/// Prints the pipeline's params, which `--help` adds when a pipeline is named.
void print_params(const Arguments& arguments);

}  // namespace headrace
