#include "device/memory.hpp"

#include <algorithm>
#include <headrace/error.hpp>
#include <mutex>
#include <vector>

#include "device/host_pool.hpp"

namespace headrace {

class Allocation {};

namespace {

HostPool& host_pool() {
  static HostPool pool;
  return pool;
}

struct HostAllocation : Allocation {
  explicit HostAllocation(std::size_t size) : block(host_pool().acquire(size)) {}
  HostAllocation(const HostAllocation&) = delete;
  HostAllocation& operator=(const HostAllocation&) = delete;
  ~HostAllocation() { host_pool().release(block); }

  std::span<std::byte> block;
};

struct BorrowedAllocation : Allocation {
  explicit BorrowedAllocation(std::shared_ptr<const void> its_owner)
      : owner(std::move(its_owner)) {}

  std::shared_ptr<const void> owner;
};

/// Holds device memory, which is either from the pool or borrowed from an `owner`.
struct DeviceAllocation : Allocation {
  explicit DeviceAllocation(std::shared_ptr<Stream> stream) : writer(std::move(stream)) {}
  DeviceAllocation(const DeviceAllocation&) = delete;
  DeviceAllocation& operator=(const DeviceAllocation&) = delete;

  ~DeviceAllocation() {
    try {
      for (const auto& reader : readers) writer->wait_for(*reader);
      if (pooled != nullptr) {
        writer->release(pooled);
      } else if (owner_release == OwnerRelease::after_reads) {
        writer->drain();  // The owner may overwrite the memory at once.
      }
    } catch (const Error&) {
      // Only a sticky CUDA error fails here, and the next call that can throw reports it.
    }
  }

  std::shared_ptr<Stream> writer;
  std::byte* pooled = nullptr;
  std::shared_ptr<const void> owner;
  OwnerRelease owner_release = OwnerRelease::after_reads;
  std::mutex mutex;
  std::vector<std::shared_ptr<Stream>> readers;
};

}  // namespace

Buffer host_buffer(std::size_t size) {
  if (size == 0) return {};
  auto allocation = std::make_shared<HostAllocation>(size);
  const auto bytes = allocation->block.first(size);
  return {std::move(allocation), bytes, Device::cpu};
}

Buffer device_buffer(std::size_t size, const std::shared_ptr<Stream>& stream) {
  if (size == 0) return {nullptr, {}, Device::cuda};
  auto allocation = std::make_shared<DeviceAllocation>(stream);
  allocation->pooled = stream->allocate(size);
  const std::span bytes(allocation->pooled, size);
  return {std::move(allocation), bytes, Device::cuda};
}

Buffer borrowed_buffer(std::span<const std::byte> bytes, std::shared_ptr<const void> owner,
                       const std::shared_ptr<Stream>& stream, OwnerRelease release) {
  // Stages only read their inputs.
  const std::span writable(const_cast<std::byte*>(bytes.data()), bytes.size());
  if (!stream) {
    return {std::make_shared<BorrowedAllocation>(std::move(owner)), writable, Device::cpu};
  }
  auto allocation = std::make_shared<DeviceAllocation>(stream);
  allocation->owner = std::move(owner);
  allocation->owner_release = release;
  return {std::move(allocation), writable, Device::cuda};
}

void share_with(const Buffer& buffer, const std::shared_ptr<Stream>& reader) {
  if (buffer.device() != Device::cuda || buffer.owner() == nullptr) return;
  auto& allocation = static_cast<DeviceAllocation&>(*buffer.owner());
  if (allocation.writer == reader) return;
  const std::lock_guard lock(allocation.mutex);
  if (std::ranges::find(allocation.readers, reader) != allocation.readers.end()) return;
  reader->wait_for(*allocation.writer);
  allocation.readers.push_back(reader);
}

}  // namespace headrace
