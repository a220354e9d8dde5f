#include "runtime/neighbours.hpp"

#include <algorithm>

#include "runtime/items.hpp"

namespace headrace {
namespace {

/// Steps past entries until they have held `rows` rows, and takes those off `rows`.
template <class Iterator>
Iterator pass(Iterator at, Iterator end, std::size_t& rows) {
  for (; at != end && rows > 0; ++at) rows -= std::min(rows, at->item.batch->count);
  return at;
}

template <class Iterator>
bool holds(Iterator from, Iterator end, std::size_t rows) {
  pass(from, end, rows);
  return rows == 0;
}

/// Up to `rows` rows from the entries that lead away from a batch, until their shape changes.
template <class Iterator>
Item margin_from(Iterator nearest, Iterator end, std::size_t rows, bool backwards,
                 const std::shared_ptr<Stream>& stream) {
  std::vector<Item> parts;
  for (auto at = nearest; at != end && rows > 0 && nearest->item.batch->same_shape(*at->item.batch);
       ++at) {
    const std::size_t taken = std::min(rows, at->item.batch->count);
    parts.push_back(slice(at->item, backwards ? at->item.batch->count - taken : 0, taken));
    rows -= taken;
  }
  if (backwards) std::ranges::reverse(parts);
  return parts.empty() ? Item() : concatenate(parts, stream);
}

}  // namespace

std::vector<Message> Neighbours::add(const Message& message) {
  std::vector<Message> ready;
  Stretch own{
      {}, message.place.next(), message.place.position == Position(), message.place.ends_stream()};
  if (message.item && message.item.batch->count > 0) {
    if (!std::exchange(knows_margin_, true)) margin_ = stage_.margin(*message.item.batch);
    Message pending = message;
    pending.ticket = nullptr;
    own.entries.push_back(
        {message.item, std::move(pending), Waiting(waiting_bytes_, message.item)});
  } else {
    ready.push_back(message);
  }
  Stretch& stretch = merge(message.place.position, std::move(own));
  release(stretch, ready);
  drop_middle(stretch);
  for (Message& released : ready) released.ticket = message.ticket;
  return ready;
}

Neighbours::Stretch& Neighbours::merge(Position position, Stretch stretch) {
  const auto absorb_next = [&](auto left) {
    const auto right = std::next(left);
    if (right == stretches_.end() || right->first != left->second.next) return false;
    std::ranges::move(right->second.entries, std::back_inserter(left->second.entries));
    left->second.next = right->second.next;
    left->second.ends_stream = right->second.ends_stream;
    stretches_.erase(right);
    return true;
  };
  const auto own = stretches_.emplace(position, std::move(stretch)).first;
  absorb_next(own);
  if (own == stretches_.begin()) return own->second;
  const auto left = std::prev(own);
  return absorb_next(left) ? left->second : own->second;
}

void Neighbours::release(Stretch& stretch, std::vector<Message>& ready) const {
  auto& entries = stretch.entries;
  for (auto at = entries.begin(); at != entries.end(); ++at) {
    const auto earlier = std::make_reverse_iterator(at);
    const auto later = std::next(at);
    std::optional<Message>& pending = at->pending;
    if (!pending || !(stretch.starts_stream || holds(earlier, entries.rend(), margin_.before)) ||
        !(stretch.ends_stream || holds(later, entries.end(), margin_.after))) {
      continue;
    }
    Message& message = ready.emplace_back(std::move(*pending));
    message.before = margin_from(earlier, entries.rend(), margin_.before, true, message.stream);
    message.after = margin_from(later, entries.end(), margin_.after, false, message.stream);
    pending.reset();
    at->waiting = {};
  }
}

void Neighbours::drop_middle(Stretch& stretch) const {
  // At an open end stay the batches that still wait, and the rows that they or the missing ones
  // will want from this side. Nothing ever looks across the hole that this leaves.
  const auto keep = [](auto from, auto end, std::size_t outward, std::size_t inward) {
    return pass(pass(from, end, outward), end, inward);
  };
  auto& entries = stretch.entries;
  const auto first = stretch.starts_stream
                         ? entries.begin()
                         : keep(entries.begin(), entries.end(), margin_.before, margin_.after);
  const auto end =
      stretch.ends_stream
          ? entries.end()
          : keep(entries.rbegin(), entries.rend(), margin_.after, margin_.before).base();
  if (first < end) entries.erase(first, end);
}

}  // namespace headrace
