#include "device/pinned_ring.hpp"

#include <algorithm>
#include <cstring>

namespace headrace {

template <class Copy>
void PinnedRing::by_slots(std::size_t size, Copy copy) {
  for (std::size_t offset = 0; offset < size; offset += slot_size) {
    Slot& slot = slots_[next_++ % slots_.size()];
    const std::lock_guard lock(slot.mutex);
    if (!slot.memory) {
      slot.last_copy = make_event(cudaEventDisableTiming);
      void* memory = nullptr;
      check(cudaMallocHost(&memory, slot_size));
      slot.memory.reset(memory);
    }
    check(cudaEventSynchronize(slot.last_copy.get()));
    copy(slot, offset, std::min(slot_size, size - offset));
  }
}

void PinnedRing::upload(std::span<const std::byte> from, std::byte* to, cudaStream_t stream) {
  if (from.size() < small_size) {
    check(cudaMemcpyAsync(to, from.data(), from.size(), cudaMemcpyHostToDevice, stream));
    return;
  }
  by_slots(from.size(), [&](Slot& slot, std::size_t offset, std::size_t size) {
    std::memcpy(slot.memory.get(), from.data() + offset, size);
    check(cudaMemcpyAsync(to + offset, slot.memory.get(), size, cudaMemcpyHostToDevice, stream));
    check(cudaEventRecord(slot.last_copy.get(), stream));
  });
}

void PinnedRing::download(std::span<const std::byte> from, std::byte* to, cudaStream_t stream) {
  if (from.size() < small_size) {
    check(cudaMemcpyAsync(to, from.data(), from.size(), cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    return;
  }
  by_slots(from.size(), [&](Slot& slot, std::size_t offset, std::size_t size) {
    check(cudaMemcpyAsync(slot.memory.get(), from.data() + offset, size, cudaMemcpyDeviceToHost,
                          stream));
    check(cudaEventRecord(slot.last_copy.get(), stream));
    check(cudaEventSynchronize(slot.last_copy.get()));
    std::memcpy(to + offset, slot.memory.get(), size);
  });
}

}  // namespace headrace
