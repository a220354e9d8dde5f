#include "device/pinned_ring.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

namespace headrace {

/// A lease gives one thread the use of a slot. It takes the slot that has been idle longest, or a
/// new one if that slot's last copy has not ended yet.
class PinnedRing::Lease {
 public:
  explicit Lease(PinnedRing& ring) : ring_(ring) {
    std::unique_lock lock(ring.mutex_);
    ring.returned_.wait(lock, [&] { return !ring.idle_.empty() || ring.slots_ < most_slots; });
    const auto is_free = [](const Slot& slot) {
      return !slot.memory || cudaEventQuery(slot.last_copy.get()) == cudaSuccess;
    };
    if (ring.slots_ < most_slots && (ring.idle_.empty() || !is_free(ring.idle_.front()))) {
      ring.idle_.emplace_front();
      ++ring.slots_;
    }
    own_.splice(own_.end(), ring.idle_, ring.idle_.begin());
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  ~Lease() {
    const std::lock_guard lock(ring_.mutex_);
    ring_.idle_.splice(ring_.idle_.end(), own_);
    ring_.returned_.notify_one();
  }

  /// Returns the slot's memory once its last copy has ended.
  std::byte* memory() {
    Slot& slot = own_.front();
    if (!slot.memory) {
      slot.last_copy = make_event(cudaEventDisableTiming);
      void* pinned = nullptr;
      check(cudaMallocHost(&pinned, slot_size));
      slot.memory.reset(pinned);
    }
    check(cudaEventSynchronize(slot.last_copy.get()));
    return static_cast<std::byte*>(slot.memory.get());
  }

  void copy(std::byte* to, std::span<const std::byte> from, cudaMemcpyKind kind,
            cudaStream_t stream) {
    check(cudaMemcpyAsync(to, from.data(), from.size(), kind, stream));
    check(cudaEventRecord(own_.front().last_copy.get(), stream));
  }

 private:
  PinnedRing& ring_;
  std::list<Slot> own_;
};

void PinnedRing::upload(std::span<const std::byte> from, std::byte* to, cudaStream_t stream) {
  if (from.size() < small_size) {
    check(cudaMemcpyAsync(to, from.data(), from.size(), cudaMemcpyHostToDevice, stream));
    return;
  }
  const auto fill = [&](std::size_t offset, std::span<std::byte> piece) {
    std::memcpy(piece.data(), from.data() + offset, piece.size());
  };
  upload({to, from.size()}, fill, stream);
}

void PinnedRing::upload(std::span<std::byte> to, const Stream::Fill& fill, cudaStream_t stream) {
  if (to.size() < small_size) {
    std::vector<std::byte> bytes(to.size());
    fill(0, bytes);
    return upload(bytes, to.data(), stream);
  }
  for (std::size_t offset = 0; offset < to.size(); offset += slot_size) {
    Lease slot(*this);
    const std::span piece(slot.memory(), std::min(slot_size, to.size() - offset));
    fill(offset, piece);
    slot.copy(to.data() + offset, piece, cudaMemcpyHostToDevice, stream);
  }
}

void PinnedRing::download(std::span<const std::byte> from, std::byte* to, cudaStream_t stream) {
  if (from.size() < small_size) {
    check(cudaMemcpyAsync(to, from.data(), from.size(), cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    return;
  }
  for (std::size_t offset = 0; offset < from.size(); offset += slot_size) {
    Lease slot(*this);
    const auto piece = from.subspan(offset, std::min(slot_size, from.size() - offset));
    slot.copy(slot.memory(), piece, cudaMemcpyDeviceToHost, stream);
    std::memcpy(to + offset, slot.memory(), piece.size());
  }
}

}  // namespace headrace
