#include "runtime/nodes/margin_buffer.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/items.hpp"

namespace headrace {
namespace {

/// Advances until the entries that it has passed hold `rows` rows, and subtracts their rows from
/// `rows`.
template <class Iterator>
Iterator skip_rows(Iterator at, Iterator end, std::size_t& rows) {
  for (; at != end && rows > 0; ++at) rows -= std::min(rows, at->item.batch->count);
  return at;
}

template <class Iterator>
bool has_rows(Iterator from, Iterator end, std::size_t rows) {
  skip_rows(from, end, rows);
  return rows == 0;
}

/// Collects up to `rows` rows, from the entry next to a batch outwards. It stops where the shape
/// changes.
template <class Iterator>
Item margin_from(Iterator nearest, Iterator end, std::size_t rows, bool backwards,
                 const std::shared_ptr<Stream>& stream, Session& session) {
  std::vector<Item> parts;
  for (auto at = nearest; at != end && rows > 0 && nearest->item.batch->same_shape(*at->item.batch);
       ++at) {
    const std::size_t taken = std::min(rows, at->item.batch->count);
    parts.push_back(at->item.slice(backwards ? at->item.batch->count - taken : 0, taken));
    rows -= taken;
  }
  if (backwards) std::ranges::reverse(parts);
  return concatenate(parts, stream, session);
}

/// Returns what its neighbours need of a batch. If that is only its last few rows, they are copied,
/// since a slice would keep the whole batch in memory after its credit has been returned. On the
/// GPU, the copy would cost a launch for each batch.
Item needed_part(const Item& item, Margin margin, const std::shared_ptr<Stream>& stream,
                 Session& session) {
  const auto is_on_host = [](const Buffer& buffer) { return buffer.device() == Device::cpu; };
  const std::size_t count = item.batch->count;
  if (margin.after > 0 || margin.before == 0 || margin.before > count / 4 ||
      !std::ranges::all_of(item.batch->buffers, is_on_host)) {
    return item;
  }
  std::vector<std::uint32_t> rows(margin.before);
  std::iota(rows.begin(), rows.end(), static_cast<std::uint32_t>(count - margin.before));
  return select(item, rows, stream, session);
}

}  // namespace

std::vector<Message> MarginBuffer::add(const Message& message) {
  std::vector<Message> ready;
  Segment own{{},
              message.header.next(),
              message.header.position == Position(),
              message.header.ends_stream()};
  if (message.item && message.item.batch->count > 0) {
    if (!std::exchange(knows_margin_, true)) margin_ = stage_.margin(*message.item.batch);
    Message pending = message;
    pending.credit = nullptr;
    own.entries.push_back({message.item, std::move(pending),
                           WaitingBytes(session_.resources.waiting_bytes, message.item)});
  } else {
    ready.push_back(message);
  }
  Segment& segment = merge(message.header.position, std::move(own));
  release(segment, ready);
  drop_middle(segment);
  for (Message& released : ready) released.credit = message.credit;
  return ready;
}

MarginBuffer::Segment& MarginBuffer::merge(Position position, Segment segment) {
  const auto absorb_next = [&](auto left) {
    const auto right = std::next(left);
    if (right == segments_.end() || right->first != left->second.next) return false;
    std::ranges::move(right->second.entries, std::back_inserter(left->second.entries));
    left->second.next = right->second.next;
    left->second.ends_stream = right->second.ends_stream;
    segments_.erase(right);
    return true;
  };
  const auto own = segments_.emplace(position, std::move(segment)).first;
  absorb_next(own);
  if (own == segments_.begin()) return own->second;
  const auto left = std::prev(own);
  return absorb_next(left) ? left->second : own->second;
}

void MarginBuffer::release(Segment& segment, std::vector<Message>& ready) const {
  auto& entries = segment.entries;
  for (auto at = entries.begin(); at != entries.end(); ++at) {
    const auto earlier = std::make_reverse_iterator(at);
    const auto later = std::next(at);
    std::optional<Message>& pending = at->pending;
    if (!pending || !(segment.starts_stream || has_rows(earlier, entries.rend(), margin_.before)) ||
        !(segment.ends_stream || has_rows(later, entries.end(), margin_.after))) {
      continue;
    }
    Message& message = ready.emplace_back(std::move(*pending));
    message.before =
        margin_from(earlier, entries.rend(), margin_.before, true, message.stream, session_);
    message.after =
        margin_from(later, entries.end(), margin_.after, false, message.stream, session_);
    at->item = needed_part(at->item, margin_, message.stream, session_);
    pending.reset();
    at->waiting = {};
  }
}

void MarginBuffer::drop_middle(Segment& segment) const {
  // At each end where messages are still missing, keep the batches that still wait, and the rows
  // that they or the missing batches need as margins. No margin reaches across the gap that this
  // leaves.
  const auto keep = [](auto from, auto end, std::size_t outward, std::size_t inward) {
    return skip_rows(skip_rows(from, end, outward), end, inward);
  };
  auto& entries = segment.entries;
  const auto first = segment.starts_stream
                         ? entries.begin()
                         : keep(entries.begin(), entries.end(), margin_.before, margin_.after);
  const auto end =
      segment.ends_stream
          ? entries.end()
          : keep(entries.rbegin(), entries.rend(), margin_.after, margin_.before).base();
  if (first < end) entries.erase(first, end);
}

}  // namespace headrace
