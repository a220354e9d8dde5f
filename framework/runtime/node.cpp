#include "runtime/node.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/items.hpp"
#include "runtime/stage_context.hpp"

namespace headrace {

Node::Node(Session& its_session, const PlannedStage& its_plan, Device its_device,
           std::unique_ptr<Stage> its_stage)
    : session(its_session),
      planned(its_plan),
      device(its_device),
      stage(std::move(its_stage)),
      home(lease_stream()),
      outlets_(stage->outputs().size()) {}

void Node::connect(std::size_t output, Device where, Receiver receiver) {
  outlets_[output].receivers[static_cast<std::size_t>(where)].push_back(std::move(receiver));
}

void Node::start() {
  const Span span(session.job.trace, planned.name.c_str());
  StageContext<Context> context(*this, home);
  stage->start(context);
}

double Node::seconds() const {
  return stopwatch ? stopwatch->seconds() : static_cast<double>(nanoseconds) / 1e9;
}

void Node::keep(std::size_t output, Item item) {
  const std::lock_guard lock(mutex_);
  if (outlets_[output].kept) throw Error("an output that gives once was put twice");
  outlets_[output].kept = std::move(item);
}

std::shared_ptr<Stream> Node::lease_stream() const {
  return session.machine.gpu ? session.machine.gpu->lease_stream() : nullptr;
}

void Node::enlist(const std::shared_ptr<Stream>& stream) {
  if (device != Device::cuda || stream == home) return;
  const std::lock_guard lock(mutex_);
  if (std::ranges::find(enlisted_, stream) != enlisted_.end()) return;
  stream->wait_for(*home);
  enlisted_.push_back(stream);
}

void Node::require_memory(std::uint64_t bytes) {
  const auto shortfall = [&](const char* has, std::uint64_t room) {
    return fmt::format("it needs {:.1f} GiB of memory, and {} {:.1f} GiB",
                       static_cast<double>(bytes) / (1U << 30U), has,
                       static_cast<double>(room) / (1U << 30U));
  };
  const Machine& machine = session.machine;
  if (device == Device::cuda) {
    const std::uint64_t room = machine.gpu->free_bytes();
    if (bytes > room) throw TooLargeForGpu(shortfall("the GPU has room for", room));
  } else if (bytes > machine.allowance.bytes) {
    throw Error(shortfall("this machine allows", machine.allowance.bytes));
  }
  if (!claim_memory(bytes, device)) throw OutOfMemory("other inputs have the memory that it needs");
}

bool Node::claim_memory(std::uint64_t bytes, Device where) {
  return (where == Device::cuda ? session.gpu_share : session.host_share)
      .raise(claimed_.at(static_cast<std::size_t>(where)), bytes);
}

void Node::send(const Message& envelope, std::span<Item> items) {
  session.note_movement();
  for (const OutputPort* port : stage->outputs()) {
    if (port->gives == Gives::once) continue;
    Item item = items.empty() ? Item() : std::move(items[port->index]);
    if (item && item.batch->count == 0 && !item.batch->matters_when_empty() &&
        !planned.single_outputs[port->index]) {
      item = {};
    }
    deliver(outlets_[port->index], envelope, item);
  }
}

void Node::finish() {
  for (const auto& stream : enlisted_) home->wait_for(*stream);
  StageContext<Context> context(*this, home);
  {
    const Span span(session.job.trace, planned.name.c_str());
    stage->finish(context);
  }
  if (!context.take_outputs().empty()) throw Error("finish may put only outputs that give once");
  for (const OutputPort* port : stage->outputs()) {
    if (port->gives != Gives::once) continue;
    Outlet& outlet = outlets_[port->index];
    deliver(outlet, {only_place, {}, {}, {}, home, {}}, std::exchange(outlet.kept, {}));
  }
  finished_ = true;
}

void Node::deliver(const Outlet& outlet, Message message, const Item& item) {
  for (const Device where : {Device::cuda, Device::cpu}) {
    const auto& receivers = outlet.receivers[static_cast<std::size_t>(where)];
    if (receivers.empty()) continue;
    message.item = move_to(where, item, message.stream, session);
    for (const Receiver& receiver : receivers) receiver(message);
  }
}

}  // namespace headrace
