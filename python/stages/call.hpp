// Calls a Python function on each batch, in order.
//   scores: {use: python.call, from: small, with: {file: model.py, function: score}}
#pragma once

#include <headrace/option.hpp>
#include <mutex>

#include "stages/shared_rows.hpp"
#include "stages/tables.hpp"

namespace headrace::python {

/// A function returns nothing if it gave None, and throws a `DetailedError` if it raised.
using Function = std::function<std::optional<ForeignRows>(SharedRows)>;
/// A function is valid only on one thread, and only while it is lent to such a user.
using FunctionUser = std::function<void(const Function&)>;

struct FunctionRequest {
  std::filesystem::path file;
  std::string name;
  std::filesystem::path data;
  std::vector<std::string> arguments;
};

/// The Python module provides this when it is imported.
struct Interpreter {
  std::function<void(const FunctionRequest&, const FunctionUser&)> lend_function;
  /// Whether this process runs the command line, so that no user has chosen its threads.
  bool runs_command = false;
};
HEADRACE_API Interpreter& interpreter();

/// This is a source, so that the function has a thread of its own, which may block.
struct HEADRACE_API Call : Source {
  Input<Batch> in{this, "batches", Need::in_order};
  Output<Batch> result{this, "result"};
  Output<Table> table{this, "table"};
  Output<Tensor> tensor{this, "tensor"};
  Option<int> batch{this, "batch", 0,
                    "The rows that one call gets; 0 takes the batches as they come", at_least(0)};
  Option<bool> per_row{this, "per_row", true,
                       "The function gives one row for each that it gets, and the rows keep their "
                       "numbers and times"};

 protected:
  /// Sends the whole stream through the function. If `turns` is not null, each call holds it.
  void call_for_each_batch(Feed& feed, const Function& function, std::mutex* turns = nullptr) const;
};

struct HEADRACE_API CallFromFile : Call {
  InputFile file{this, "file", python_family, "The file that has the function"};
  Option<std::string> function{
      this, "function", "process",
      "The function, or a class of which each input gets an instance to call"};
  InputFile data{
      this, "data", "data",
      "A file or folder, such as a model's weights, whose path is passed as data=", std::nullopt};
  ListOption<std::string> arguments{this, "arguments", "", "Further keyword arguments",
                                    matching("[A-Za-z_][A-Za-z0-9_]*=.*", "NAME=VALUE")};
  Option<bool> concurrent{this, "concurrent", false,
                          "Inputs that run at once may call the function at the same time"};

  void produce(Feed& feed) const override;
};

}  // namespace headrace::python
