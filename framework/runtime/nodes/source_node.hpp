// Connects a source to the flow graph.
#pragma once

#include <thread>

#include "runtime/flow_control.hpp"
#include "runtime/nodes/node.hpp"

namespace headrace {

/// Runs a source on a thread of its own, so that waiting for credit or for a disk never takes a
/// thread from the graph.
class SourceNode final : public Node {
 public:
  SourceNode(Session& its_session, const PlannedStage& its_plan, Device its_device,
             std::unique_ptr<Stage> its_stage, FlowControl& flow_control, Progress* progress);

  void launch();

 private:
  class SourceFeed;
  struct PendingEmission {
    Message envelope;
    Emission items;
  };
  using Entry = tbb::flow::async_node<tbb::flow::continue_msg, PendingEmission>;

  void produce();

  FlowControl& flow_control_;
  Progress* progress_;
  Entry entry_;
  tbb::flow::function_node<PendingEmission> dispatcher_;
  std::jthread thread_;
};

}  // namespace headrace
