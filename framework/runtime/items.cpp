#include "runtime/items.hpp"

#include <algorithm>

#include "device/memory.hpp"

namespace headrace {

Item move_to(Device device, const Item& item, const std::shared_ptr<Stream>& stream,
             Session& session) {
  const auto in_place = [&](const Buffer& buffer) {
    return buffer.device() == device || buffer.size() == 0;
  };
  if (!item || std::ranges::all_of(item.batch->buffers, in_place)) return item;
  std::shared_ptr<Batch> moved = item.clone(*item.batch);
  for (Buffer& buffer : moved->buffers) {
    if (in_place(buffer)) continue;
    Buffer copy =
        device == Device::cuda ? device_buffer(buffer.size(), stream) : host_buffer(buffer.size());
    const std::span<const std::byte> from = buffer.as<std::byte>();
    std::byte* to = copy.as<std::byte>().data();
    share_with(buffer, stream);
    session.transfer(device, from.size(), *stream, [&] {
      return device == Device::cuda ? stream->upload(from, to) : stream->download(from, to);
    });
    buffer = std::move(copy);
  }
  return {std::move(moved), item.clone};
}

void share_with(const Item& item, const std::shared_ptr<Stream>& stream) {
  if (!item) return;
  for (const Buffer& buffer : item.batch->buffers) share_with(buffer, stream);
}

Item slice(const Item& item, std::size_t first, std::size_t rows) {
  std::shared_ptr<Batch> part = item.clone(*item.batch);
  part->keep(first, rows);
  return {std::move(part), item.clone};
}

Item concatenate(std::span<const Item> items, const std::shared_ptr<Stream>& stream) {
  const Item& first = items.front();
  if (items.size() == 1) return first;
  std::shared_ptr<Batch> joined = first.clone(*first.batch);
  joined->count = 0;
  for (const Item& item : items) {
    if (!joined->same_shape(*item.batch)) throw Error("the rows change shape within the stream");
    joined->count += item.batch->count;
    share_with(item, stream);
  }
  for (std::size_t index = 0; index < joined->buffers.size(); ++index) {
    Buffer& whole = joined->buffers[index];
    const std::size_t size = whole.size() / first.batch->count * joined->count;
    const bool on_gpu = whole.device() == Device::cuda && size > 0;
    whole = on_gpu ? device_buffer(size, stream) : host_buffer(size);
    std::byte* to = whole.as<std::byte>().data();
    for (const Item& item : items) {
      const auto part = item.batch->buffers[index].as<std::byte>();
      if (on_gpu) {
        stream->copy(part, to);
      } else {
        std::ranges::copy(part, to);
      }
      to += part.size();
    }
  }
  return {std::move(joined), first.clone};
}

}  // namespace headrace
