// Plans a stage once, so that a program can call it many times without a graph.
#pragma once

#include "embed/host.hpp"
#include "embed/planner.hpp"

namespace headrace {

class StageCall {
 public:
  /// The pipeline consists of the stage, and an inlet for each of its links.
  StageCall(const Host& host, const Pipeline& pipeline)
      : host_(host.parts_),
        catalog_(host_->catalog),
        plan_(PipelinePlanner(catalog_, inlets_).plan(pipeline)) {}
  StageCall(const StageCall&) = delete;
  StageCall& operator=(const StageCall&) = delete;

  /// See `Engine::call`. Any number of threads may call this at once.
  void operator()(const DirectCall& call) const {
    host_->engine.call(plan_, plan_.stages.size() - 1, call);
  }

 private:
  std::shared_ptr<Host::Parts> host_;
  Catalog catalog_;
  Inlets inlets_;
  Plan plan_;
};

}  // namespace headrace
