#include "runtime/nodes/input_joiner.hpp"

#include <algorithm>
#include <headrace/error.hpp>

namespace headrace {

InputJoiner::InputJoiner(std::span<const Link> ports, bool in_order,
                         std::atomic<std::size_t>& waiting_bytes)
    : ports_(ports),
      in_order_(in_order),
      waiting_bytes_(waiting_bytes),
      streams_(std::ranges::count(ports_, false, &Link::single)),
      singles_missing_(ports_.size() - streams_),
      singles_(ports_.size()) {}

void InputJoiner::add(std::size_t port, Message message, const Take& take) {
  if (ports_[port].single) return add_single(port, std::move(message), take);
  const Credit credit = ports_[port].holds_source ? message.credit : std::move(message.credit);
  const auto found = partial_.try_emplace(message.header.position).first;
  Partial& partial = found->second;
  if (partial.arrived++ == 0) {
    partial.call = {message.header, nullptr, std::vector<Message>(ports_.size()), message.stream};
  } else if (!partial.call.header.matches(message.header)) {
    throw Error("its inputs differ in length, or are cut into different runs or batches");
  }
  if (ports_[port].bulky) partial.waiting.emplace_back(waiting_bytes_, message.item);
  partial.call.inputs[port] = std::move(message);
  if (partial.arrived == streams_ && singles_missing_ == 0) {
    complete(std::move(partial_.extract(found).mapped()), credit, take);
  }
}

void InputJoiner::add_single(std::size_t port, Message message, const Take& take) {
  const std::shared_ptr<Stream> stream = message.stream;
  singles_[port] = std::move(message);
  if (--singles_missing_ > 0) return;
  if (streams_ == 0) return take({single_value_header, nullptr, std::move(singles_), stream});
  for (auto at = partial_.begin(); at != partial_.end();) {
    const auto candidate = at++;
    if (candidate->second.arrived == streams_) {
      complete(std::move(partial_.extract(candidate).mapped()), nullptr, take);
    }
  }
}

void InputJoiner::complete(Partial partial, const Credit& credit, const Take& take) {
  for (std::size_t port = 0; port < ports_.size(); ++port) {
    if (ports_[port].single) partial.call.inputs[port] = singles_[port];
  }
  const auto send = [&](Partial& due) {
    due.call.credit = credit;
    take(due.call);
  };
  if (!in_order_) return send(partial);
  const MessageHeader header = partial.call.header;
  order_.add(header, std::move(partial), send);
}

}  // namespace headrace
