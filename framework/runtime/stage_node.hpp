#pragma once

#include <memory>

#include "runtime/junction.hpp"
#include "runtime/node.hpp"

namespace headrace {

/// A stage with inputs, and the flow-graph nodes that meet its needs.
class StageNode final : public Node {
 public:
  StageNode(Session& its_session, const PlannedStage& its_plan, Device its_device,
            std::unique_ptr<Stage> its_stage);

  /// Where to send an input's messages. Ask once for each.
  Receiver input(std::size_t port);

 private:
  struct Arrival {
    std::size_t port = 0;
    Message message;
  };

  /// A node that calls `body` for each message. Its queue is bounded by the source's credit.
  template <class T, class Body>
  std::function<void(const T&)> add_node(std::size_t concurrency, Body body);
  Receiver direct_input(std::size_t port);

  void call(const Place& place, std::span<const Message> inputs, std::shared_ptr<Stream> stream,
            const Ticket& ticket);
  std::vector<Item> process(std::span<const Message> inputs, const std::shared_ptr<Stream>& stream);

  bool in_order_;
  Junction junction_;
  std::function<void(const Arrival&)> join_;
  std::vector<std::unique_ptr<tbb::flow::graph_node>> nodes_;
  std::uint64_t rows_so_far_ = 0;
  std::atomic<std::uint64_t> calls_ = 0;
  std::atomic<std::uint64_t> total_ = 0;
};

}  // namespace headrace
