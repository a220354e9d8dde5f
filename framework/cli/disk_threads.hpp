// This file runs work that mostly waits for a disk on many threads.
#pragma once

#include <atomic>
#include <future>
#include <span>
#include <vector>

namespace headrace {

/// Returns `work(item)` for each item, in order. It uses more threads than there are cores, since a
/// network's disks are slow to answer. The threads have all ended when it returns, so a fork is
/// safe.
template <class Item, class Work>
auto map_on_disk_threads(std::span<const Item> items, Work work) {
  std::vector<decltype(work(items[0]))> results(items.size());
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> threads(std::min<std::size_t>(items.size(), 16));
  for (std::future<void>& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      for (std::size_t i = 0; (i = next++) < items.size();) results[i] = work(items[i]);
    });
  }
  for (std::future<void>& thread : threads) thread.get();
  return results;
}

}  // namespace headrace
