#include "runtime/nodes/node.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <set>

#include "runtime/items.hpp"
#include "runtime/nodes/port_option.hpp"
#include "runtime/nodes/stage_context.hpp"

namespace headrace {

Node::Node(Session& its_session, const PlannedStage& its_plan, Device its_device,
           std::unique_ptr<Stage> its_stage)
    : session(its_session),
      planned(its_plan),
      device(its_device),
      stage(std::move(its_stage)),
      main_stream(lease_stream()),
      outputs_(stage->outputs().size()),
      awaits_options_(std::ranges::any_of(
          planned.inputs, [](const Link& link) { return link.option.has_value(); })) {}

void Node::connect(std::size_t output, std::optional<Device> where, Receiver receiver,
                   const Node* consumer) {
  outputs_[output].receivers[where].push_back(std::move(receiver));
  outputs_[output].consumers.push_back(consumer);
}

bool Node::is_used(std::size_t output) const {
  return std::ranges::any_of(outputs_[output].consumers,
                             [](const Node* consumer) { return consumer != nullptr; });
}

std::optional<std::vector<std::string>> Node::attributes_wanted(std::size_t output,
                                                                const DataType& type) const {
  std::vector<std::string> names;
  std::set<const Node*> seen;
  std::vector<const Node*> pending = outputs_[output].consumers;
  while (!pending.empty()) {
    const Node* node = pending.back();
    pending.pop_back();
    if (!seen.insert(node).second) continue;
    const auto own = node != nullptr ? node->stage->attributes_read() : std::nullopt;
    if (!own) return std::nullopt;
    names.insert(names.end(), own->begin(), own->end());
    for (std::size_t port = 0; port < node->outputs_.size(); ++port) {
      if (std::ranges::count(node->planned.outputs[port]->types, type.name, &TypeId::name) == 0) {
        continue;
      }
      const auto& next = node->outputs_[port].consumers;
      pending.insert(pending.end(), next.begin(), next.end());
    }
  }
  return names;
}

bool Node::is_needed_later(const RowKey& previous, const RowKey& row, const RowKind& kind) const {
  const auto needs = [&](const Node* node) {
    if (node == nullptr || node->planned.inputs.size() > 1) return true;
    const RowUse use = node->stage->use_of(previous, row, kind);
    return use == RowUse::passed_on ? node->is_needed_later(previous, row, kind)
                                    : use == RowUse::needed;
  };
  return std::ranges::any_of(outputs_, [&](const OutputState& output) {
    return std::ranges::any_of(output.consumers, needs);
  });
}

std::optional<std::size_t> Node::link_of(std::size_t port, std::size_t stream) const {
  for (std::size_t index = 0; index < planned.inputs.size(); ++index) {
    const Link& link = planned.inputs[index];
    if (!link.option && link.input == port && stream-- == 0) return index;
  }
  return std::nullopt;
}

void Node::start() {
  if (!awaits_options_) call_start();
}

void Node::start_with_options(std::span<const Message> inputs) {
  if (!awaits_options_) return;
  const std::lock_guard lock(start_mutex_);
  if (!awaits_options_) return;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const Link& link = planned.inputs[index];
    if (!link.option) continue;
    Setting& setting = *stage->settings()[*link.option];
    setting.as_written = setting.value = option_from(setting.spec, link, inputs[index].item);
  }
  call_start();
  awaits_options_ = false;
}

void Node::call_start() {
  const TraceSpan span(session.job.trace, planned.name.c_str());
  StageContext<Context> context(*this, main_stream);
  stage->start(context);
}

double Node::seconds() const {
  return stopwatch ? stopwatch->seconds() : static_cast<double>(nanoseconds) / 1e9;
}

void Node::hold_output(std::size_t output, Item item) {
  const std::lock_guard lock(mutex_);
  if (outputs_[output].held) throw Error("an output that gives once was put twice");
  outputs_[output].held = std::move(item);
}

std::shared_ptr<Stream> Node::lease_stream() const {
  return session.resources.gpu ? session.resources.gpu->lease_stream() : nullptr;
}

void Node::attach_stream(const std::shared_ptr<Stream>& stream) {
  if (device != Device::cuda || stream == main_stream) return;
  const std::lock_guard lock(mutex_);
  if (std::ranges::find(attached_streams_, stream) != attached_streams_.end()) return;
  stream->wait_for(*main_stream);
  attached_streams_.push_back(stream);
}

void Node::require_memory(std::uint64_t bytes) {
  const auto shortfall = [&](const char* has, std::uint64_t room) {
    return fmt::format("it needs {:.1f} GiB of memory, and {} {:.1f} GiB",
                       static_cast<double>(bytes) / (1U << 30U), has,
                       static_cast<double>(room) / (1U << 30U));
  };
  const EngineResources& resources = session.resources;
  if (device == Device::cuda) {
    const std::uint64_t room = resources.gpu->free_bytes();
    if (bytes > room) throw TooLargeForGpu(shortfall("the GPU has room for", room));
  } else if (bytes > resources.host_limits.bytes) {
    throw Error(shortfall("this machine allows", resources.host_limits.bytes));
  }
  if (!claim_memory(bytes, device)) throw OutOfMemory("other inputs have the memory that it needs");
}

bool Node::claim_memory(std::uint64_t bytes, Device where) {
  return (where == Device::cuda ? session.gpu_reservation : session.host_reservation)
      .raise(claimed_.at(static_cast<std::size_t>(where)), bytes);
}

void Node::send(const Message& envelope, std::span<Item> items) {
  session.note_progress();
  for (const OutputPort* port : stage->outputs()) {
    if (port->gives == Gives::once) continue;
    Item item = items.empty() ? Item() : std::move(items[port->index]);
    if (item && item.batch->count == 0 && !item.batch->matters_when_empty() &&
        !planned.single_outputs[port->index]) {
      item = {};
    }
    deliver(outputs_[port->index], envelope, item);
  }
}

void Node::timed(const std::shared_ptr<Stream>& stream, const std::function<void()>& work) {
  if (stopwatch) return stopwatch->time(*stream, work);
  const auto begun = std::chrono::steady_clock::now();
  work();
  nanoseconds += std::chrono::nanoseconds(std::chrono::steady_clock::now() - begun).count();
}

void Node::finish() {
  for (const auto& stream : attached_streams_) main_stream->wait_for(*stream);
  StageContext<Context> context(*this, main_stream);
  {
    const TraceSpan span(session.job.trace, planned.name.c_str());
    timed(main_stream, [&] { stage->finish(context); });
  }
  if (!context.take_outputs().empty()) throw Error("finish may put only outputs that give once");
  for (const OutputPort* port : stage->outputs()) {
    if (port->gives != Gives::once) continue;
    OutputState& output_state = outputs_[port->index];
    deliver(output_state, {single_value_header, {}, {}, {}, {}, main_stream},
            std::exchange(output_state.held, {}));
  }
  finished_ = true;
}

void Node::deliver(const OutputState& output_state, Message message, const Item& item) {
  for (const auto& [where, receivers] : output_state.receivers) {
    message.item = where ? move_to(*where, item, message.stream, session) : item;
    for (const Receiver& receiver : receivers) receiver(message);
  }
}

}  // namespace headrace
