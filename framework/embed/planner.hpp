// Makes the plan of a pipeline that a program has described.
#pragma once

#include <headrace/embedding.hpp>
#include <map>

#include "embed/inlet.hpp"
#include "pipeline/plan.hpp"

namespace headrace {

using Inlets = std::map<std::string, std::unique_ptr<Inlet>>;

class PipelinePlanner {
 public:
  /// The pipeline's own stages are added to the catalog, and its inlets to `inlets`.
  PipelinePlanner(Catalog& catalog, Inlets& inlets) : catalog_(catalog), inlets_(inlets) {}

  /// Throws a `PipelineError` that lists all that is wrong.
  Plan plan(const Pipeline& pipeline);

 private:
  /// Registers a stage that the program defines, and has the part's step use it.
  void offer(Pipeline::Part& part);

  Catalog& catalog_;
  Inlets& inlets_;
  std::map<Device, Registry> own_stages_;
};

}  // namespace headrace
