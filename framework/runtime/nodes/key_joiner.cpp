#include "runtime/nodes/key_joiner.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace headrace {
namespace {

std::size_t rows_of(const Message& message) { return message.item ? message.item.batch->count : 0; }

std::int64_t last_number(const Message& message) {
  return message.item.batch->row_keys[rows_of(message) - 1].number;
}

}  // namespace

KeyJoiner::KeyJoiner(Session& session, const PlannedStage& stage)
    : session_(session),
      stage_(stage),
      lead_(std::ranges::find(stage.inputs, false, &Link::single) - stage.inputs.begin()) {
  for (const Link& link : stage.inputs) {
    queues_.emplace_back(session.resources.waiting_bytes, !link.single);
  }
}

void KeyJoiner::add(std::size_t port, Message message, const Take& take) {
  const Credit credit = message.credit;
  queues_[port].add(std::move(message));
  while (make_call(credit, take)) {
  }
  if (lead_has_ended_) discard_unmatched();
  // A stream that has run dry may need more from a source that it shares with another.
  for (std::size_t other = 0; other < queues_.size(); ++other) {
    if (!stage_.inputs[other].holds_source) queues_[other].release_credits();
  }
}

bool KeyJoiner::has_reached(std::size_t port, std::int64_t number) {
  OrderedQueue& queue = queues_[port];
  if (queue.has_ended()) return true;
  for (std::size_t index = queue.size(); index > 0; --index) {
    if (rows_of(queue[index - 1]) == 0) continue;
    if (last_number(queue[index - 1]) >= number) return true;
    break;
  }
  queue.release_credits();
  return false;
}

Item KeyJoiner::take_until(std::size_t port, std::int64_t number,
                           const std::shared_ptr<Stream>& stream) {
  OrderedQueue& queue = queues_[port];
  std::vector<Item> parts;
  while (!queue.empty() && (rows_of(queue[0]) == 0 || last_number(queue[0]) <= number)) {
    parts.push_back(queue.take().item);
  }
  std::size_t rows = 0;
  while (!queue.empty() && queue[0].item.batch->row_keys[rows].number <= number) ++rows;
  if (rows > 0) {
    Item& front = queue[0].item;
    parts.push_back(front.slice(0, rows));
    front = front.slice(rows, front.batch->count - rows);
  }
  return concatenate(parts, stream, session_);
}

bool KeyJoiner::make_call(const Credit& arrived, const Take& take) {
  OrderedQueue& lead = queues_[lead_];
  if (lead.empty()) return false;
  const bool has_rows = rows_of(lead[0]) > 0;
  const std::int64_t number = has_rows ? last_number(lead[0]) : 0;
  bool is_ready = true;
  for (std::size_t port = 0; port < queues_.size(); ++port) {
    if (stage_.inputs[port].single) {
      is_ready = is_ready && queues_[port].has_ended();
    } else if (port != lead_ && has_rows) {
      is_ready = has_reached(port, number) && is_ready;
    }
  }
  if (!is_ready) return false;

  // The lead may have given up its credit. The source that was waited for is then held back
  // instead.
  const Credit both = std::make_shared<std::pair<Credit, Credit>>(lead[0].credit, arrived);
  Call call{lead[0].header, both, std::vector<Message>(queues_.size()), lead[0].stream};
  call.inputs[lead_] = lead.take();
  for (std::size_t port = 0; port < queues_.size(); ++port) {
    if (stage_.inputs[port].single) call.inputs[port] = queues_[port][0];
    if (stage_.inputs[port].single || port == lead_ || !has_rows) continue;
    call.inputs[port].item = take_until(port, number, call.stream);
    const std::size_t own = rows_of(call.inputs[port]);
    const std::size_t wanted = rows_of(call.inputs[lead_]);
    if (own != wanted) {
      warn_of_unmatched(own > wanted ? port : lead_, max(own, wanted) - min(own, wanted));
    }
  }
  lead_has_ended_ = call.header.ends_stream();
  take(call);
  return true;
}

void KeyJoiner::discard_unmatched() {
  for (std::size_t port = 0; port < queues_.size(); ++port) {
    while (!stage_.inputs[port].single && !queues_[port].empty()) {
      warn_of_unmatched(port, rows_of(queues_[port].take()));
    }
  }
}

/// Streams from one source differ only where the pipeline has dropped rows, which needs no warning.
void KeyJoiner::warn_of_unmatched(std::size_t port, std::size_t rows) {
  if (rows == 0 || !stage_.inputs[port].holds_source) return;
  session_.warn({"unmatched_rows",
                 fmt::format(R"("{}" left out rows of "{}" that its other inputs do not have)",
                             stage_.name, stage_.inputs[port].text),
                 rows},
                false);
}

}  // namespace headrace
