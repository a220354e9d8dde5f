#include "device/host_pool.hpp"

#include <sys/mman.h>

#include <new>

namespace headrace {
namespace {

constexpr std::size_t large_size = 128U << 10U;
constexpr std::align_val_t alignment{64};
/// A block may be reused for a request this many times smaller. A run's short last batch then takes
/// a full-sized block, and adds no new size to the pool.
constexpr std::size_t most_slack = 16;
/// The pool may exceed its peak use by this many bytes, to keep blocks of each size that recurs.
constexpr std::size_t most_surplus = 2U << 20U;

}  // namespace

HostPool::~HostPool() {
  for (const auto block : spare_) munmap(block.data(), block.size());
}

std::span<std::byte> HostPool::take_spare(std::size_t size) {
  const std::lock_guard lock(mutex_);
  auto best = spare_.end();
  std::size_t spare_bytes = 0;
  for (auto block = spare_.begin(); block != spare_.end(); ++block) {
    const bool fits = block->size() >= size && block->size() / most_slack <= size;
    if (fits && (best == spare_.end() || block->size() < best->size())) best = block;
    spare_bytes += block->size();
  }
  // A stream asks for the same few sizes again and again. If the small ones took the blocks of the
  // large ones, the peak would hold much unused room, and how much would depend on timing.
  const bool recurs = sizes_.contains(size);
  if (best != spare_.end() && (best->size() == size || !recurs)) {
    const auto block = *best;
    spare_.erase(best);
    return block;
  }
  if (recurs && spare_bytes <= most_surplus) return {};
  // Free the least recently used blocks, so that the pool does not grow while it has spare memory.
  for (std::size_t freed = 0; freed < size && !spare_.empty(); spare_.pop_back()) {
    munmap(spare_.back().data(), spare_.back().size());
    sizes_.erase(sizes_.find(spare_.back().size()));
    freed += spare_.back().size();
  }
  return {};
}

std::span<std::byte> HostPool::acquire(std::size_t size) {
  if (size < large_size) return {static_cast<std::byte*>(::operator new(size, alignment)), size};
  if (const auto block = take_spare(size); !block.empty()) return block;
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  const std::lock_guard lock(mutex_);
  sizes_.insert(size);
  return {static_cast<std::byte*>(memory), size};
}

void HostPool::release(std::span<std::byte> block) {
  if (block.size() < large_size) {
    ::operator delete(block.data(), alignment);
    return;
  }
  const std::lock_guard lock(mutex_);
  spare_.push_front(block);
}

}  // namespace headrace
