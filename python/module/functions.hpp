// Runs Python code for the stages. Their threads call these functions without Python's lock.
#pragma once

#include "module/module.hpp"
#include "stages/call.hpp"
#include "stages/inlet.hpp"

namespace headrace::python {

/// Implements `Interpreter::lend_function`.
void lend_function_of_file(const FunctionRequest& request, const FunctionUser& use);

/// This stage calls a function that the program itself has given.
struct CallGiven : Call {
  /// For each input, `make` returns the function, which takes the `Rows` of a batch.
  explicit CallGiven(std::shared_ptr<const nb::object> its_make) : make(std::move(its_make)) {}

  void produce(Feed& feed) const override;

  std::shared_ptr<const nb::object> make;
};

/// Returns a supply of the batches in a list, which it imports at once, or of an iterator's. The
/// caller of this one holds Python's lock.
Supply supply_of(nb::object batches);

}  // namespace headrace::python
