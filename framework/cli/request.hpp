#pragma once

#include "cli/commands.hpp"

namespace headrace {

/// What `run` and `submit` are asked to do, checked as far as it can be without reading an input.
struct Request {
  explicit Request(const Arguments& arguments);

  Catalog catalog;
  Plan plan;
  ResultSettings settings;
  std::vector<std::string> listed;  ///< By --files-from.
  FoundInputs found;
};

}  // namespace headrace
