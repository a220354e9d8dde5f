#include "runtime/nodes/stage_node.hpp"

#include <algorithm>

#include "runtime/nodes/call_keys.hpp"
#include "runtime/nodes/gather.hpp"
#include "runtime/nodes/key_gate.hpp"
#include "runtime/nodes/key_joiner.hpp"
#include "runtime/nodes/margin_buffer.hpp"
#include "runtime/nodes/stage_context.hpp"

namespace headrace {

template <class T, class Body>
std::function<void(const T&)> StageNode::add_node(std::size_t concurrency, Body body) {
  auto node = std::make_unique<tbb::flow::function_node<T>>(
      session.graph, concurrency,
      [this, body](const T& message) { session.handle(planned, [&] { body(message); }); });
  const auto receive = [this, node = node.get()](const T& message) {
    session.add_work();
    node->try_put(message);
  };
  nodes_.push_back(std::move(node));
  return receive;
}

StageNode::StageNode(Session& its_session, const PlannedStage& its_plan, Device its_device,
                     std::unique_ptr<Stage> its_stage, bool joins_by_key)
    : Node(its_session, its_plan, its_device, std::move(its_stage)),
      in_order_(std::ranges::count(planned.info->inputs, Need::in_order, &PortInfo::need) > 0) {
  if (device == Device::cuda) stopwatch = session.make_stopwatch(planned.name);
  if (!in_order_ && planned.inputs.size() == 1) return;

  if (joins_by_key) {
    joiner_ = std::make_unique<KeyJoiner>(session, planned);
  } else {
    joiner_ =
        std::make_unique<InputJoiner>(planned.inputs, in_order_, session.resources.waiting_bytes);
  }
  Joiner::Take take = [this](const Call& due) {
    call(due.header, due.inputs, due.stream, due.credit);
  };
  // An in-order stage runs inside the joiner's serial node, so no call can overtake another.
  if (!in_order_) take = add_node<Call>(tbb::flow::unlimited, take);
  join_ = add_node<Arrival>(tbb::flow::serial, [this, take](const Arrival& arrival) {
    joiner_->add(arrival.port, arrival.message, take);
  });
}

Receiver StageNode::direct_input(std::size_t port) {
  if (join_) return [this, port](const Message& message) { join_({port, message}); };
  return add_node<Message>(tbb::flow::unlimited, [this](const Message& message) {
    call(message.header, {message}, message.stream, message.credit);
  });
}

Receiver StageNode::input(std::size_t port) {
  Receiver next = direct_input(port);
  const Link& link = planned.inputs[port];
  if (planned.port_of(link).need == Need::neighbours && !link.single) {
    auto margins = std::make_shared<MarginBuffer>(*stage, session);
    next = add_node<Message>(tbb::flow::serial, [margins, next](const Message& message) {
      for (const Message& ready : margins->add(message)) next(ready);
    });
  }
  if (stage->reads_keys() && !link.option) {
    session.awaits_keys = session.awaits_keys || (!in_order_ && !link.single);
    auto gate = std::make_shared<KeyGate>(session.resources.waiting_bytes);
    next = add_node<Message>(tbb::flow::serial, [gate, next](const Message& message) {
      for (const Message& ready : gate->add(message)) next(ready);
    });
  }
  if (link.gathered) {
    auto gather = std::make_shared<Gather>(session, main_stream);
    return add_node<Message>(tbb::flow::serial, [gather, next](const Message& message) {
      if (const auto whole = gather->add(message)) next(*whole);
    });
  }
  return next;
}

void StageNode::call(const MessageHeader& header, std::vector<Message> inputs,
                     std::shared_ptr<Stream> stream, const Credit& credit) {
  if (in_order_) {
    stream = main_stream;
  } else {
    stream = session.stream_for_call(std::move(stream));
  }
  start_with_options(inputs);
  keep_common_rows(planned, inputs, stream, session);
  bool has_rows = true;
  for (std::size_t port = 0; port < inputs.size(); ++port) {
    if (planned.inputs[port].single) inputs[port].item = with_first_number(inputs[port].item);
    has_rows = has_rows && (planned.inputs[port].single || inputs[port].item);
  }
  std::vector<Item> outputs = has_rows ? process(inputs, stream) : std::vector<Item>();
  pass_keys_on(planned, inputs, outputs);
  send({header, credit, {}, {}, {}, std::move(stream)}, outputs);
  if (header.ends_stream()) total_ = header.total;
  if (++calls_ == total_) finish();
}

std::vector<Item> StageNode::process(std::span<const Message> inputs,
                                     const std::shared_ptr<Stream>& stream) {
  std::optional<std::uint64_t> first_row;
  if (in_order_) {
    const auto need = [&](const Link& link) { return planned.port_of(link).need; };
    const auto link = std::ranges::find(planned.inputs, Need::in_order, need);
    const Item& counted = inputs[link - planned.inputs.begin()].item;
    first_row = std::exchange(rows_so_far_, rows_so_far_ + (counted ? counted.batch->count : 0));
  }
  const TraceSpan span(session.job.trace, planned.name.c_str());
  StageContext<Context> context(*this, stream, inputs, first_row);
  if (device == Device::cuda) {
    attach_stream(stream);
    for (const Message& message : inputs) {
      for (const Item* item : {&message.item, &message.before, &message.after}) {
        share_with(*item, stream);
      }
    }
  }
  timed(stream, [&] { stage->process(context); });
  return context.take_outputs();
}

}  // namespace headrace
