#include "runtime/junction.hpp"

#include <algorithm>
#include <headrace/error.hpp>

namespace headrace {

Junction::Junction(std::span<const Link> ports, bool in_order,
                   std::atomic<std::size_t>& waiting_bytes)
    : ports_(ports),
      in_order_(in_order),
      waiting_bytes_(waiting_bytes),
      streams_(std::ranges::count(ports_, false, &Link::single)),
      singles_missing_(ports_.size() - streams_),
      singles_(ports_.size()) {}

void Junction::add(std::size_t port, Message message, const Take& take) {
  if (ports_[port].single) return add_single(port, std::move(message), take);
  const Ticket ticket = ports_[port].holds_source ? message.ticket : std::move(message.ticket);
  const auto found = partial_.try_emplace(message.place.position).first;
  Partial& partial = found->second;
  if (partial.arrived++ == 0) {
    partial.call = {message.place, std::vector<Message>(ports_.size()), message.stream, nullptr};
  } else if (!partial.call.place.matches(message.place)) {
    throw Error("its inputs differ in length, or are cut into different runs or batches");
  }
  if (ports_[port].bulky) partial.waiting.emplace_back(waiting_bytes_, message.item);
  partial.call.inputs[port] = std::move(message);
  if (partial.arrived == streams_ && singles_missing_ == 0) {
    complete(std::move(partial_.extract(found).mapped()), ticket, take);
  }
}

void Junction::add_single(std::size_t port, Message message, const Take& take) {
  const std::shared_ptr<Stream> stream = message.stream;
  singles_[port] = std::move(message);
  if (--singles_missing_ > 0) return;
  if (streams_ == 0) return take({only_place, std::move(singles_), stream, nullptr});
  for (auto at = partial_.begin(); at != partial_.end();) {
    const auto candidate = at++;
    if (candidate->second.arrived == streams_) {
      complete(std::move(partial_.extract(candidate).mapped()), nullptr, take);
    }
  }
}

void Junction::complete(Partial partial, const Ticket& ticket, const Take& take) {
  for (std::size_t port = 0; port < ports_.size(); ++port) {
    if (ports_[port].single) partial.call.inputs[port] = singles_[port];
  }
  const auto send = [&](Partial& due) {
    due.call.ticket = ticket;
    take(due.call);
  };
  if (!in_order_) return send(partial);
  const Place place = partial.call.place;
  order_.add(place, std::move(partial), send);
}

}  // namespace headrace
