#include "device/memory.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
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
  explicit HostAllocation(std::size_t size) : block(host_pool().take(size)) {}
  HostAllocation(const HostAllocation&) = delete;
  HostAllocation& operator=(const HostAllocation&) = delete;
  ~HostAllocation() { host_pool().give_back(block); }

  std::span<std::byte> block;
};

struct DeviceAllocation : Allocation {
  DeviceAllocation(std::size_t size, std::shared_ptr<Stream> stream)
      : writer(std::move(stream)), memory(writer->allocate(size)) {}
  DeviceAllocation(const DeviceAllocation&) = delete;
  DeviceAllocation& operator=(const DeviceAllocation&) = delete;

  ~DeviceAllocation() {
    try {
      for (const auto& reader : readers) writer->wait_for(*reader);
      writer->release(memory);
    } catch (const Error&) {
      // Only a ruined context fails here, and the next call that can throw reports that.
    }
  }

  std::shared_ptr<Stream> writer;
  std::byte* memory;
  std::mutex mutex;
  std::vector<std::shared_ptr<Stream>> readers;
};

}  // namespace

std::uint64_t host_room() {
  rlimit address_space{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &address_space);
  const auto room =
      min<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), address_space.rlim_cur);
  std::uint64_t group = 0;
  return std::ifstream("/sys/fs/cgroup/memory.max") >> group ? min(room, group) : room;
}

void require_room(std::uint64_t bytes, const Gpu* gpu) {
  const auto shortfall = [&](const char* has, std::uint64_t room) {
    return fmt::format("it needs {:.1f} GiB of memory, and {} {:.1f} GiB",
                       static_cast<double>(bytes) / (1U << 30U), has,
                       static_cast<double>(room) / (1U << 30U));
  };
  if (gpu != nullptr) {
    const std::uint64_t room = gpu->free_bytes();
    if (bytes > room) throw TooLargeForGpu(shortfall("the GPU has room for", room));
    return;
  }
  const std::uint64_t room = host_room();
  if (bytes > room) throw Error(shortfall("this machine allows", room));
}

Buffer host_buffer(std::size_t size) {
  if (size == 0) return {};
  auto allocation = std::make_shared<HostAllocation>(size);
  const auto bytes = allocation->block.first(size);
  return {std::move(allocation), bytes, Device::cpu};
}

Buffer device_buffer(std::size_t size, const std::shared_ptr<Stream>& stream) {
  if (size == 0) return {nullptr, {}, Device::cuda};
  auto allocation = std::make_shared<DeviceAllocation>(size, stream);
  const std::span bytes(allocation->memory, size);
  return {std::move(allocation), bytes, Device::cuda};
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
