#include "stages/deferred_release.hpp"

#include <list>
#include <mutex>

namespace headrace::python {
namespace {

struct Deferred {
  struct Entry {
    std::shared_ptr<const void> owner;
    std::shared_ptr<const GpuEvent> event;
  };

  std::mutex mutex;
  std::list<Entry> entries;
};

/// The list is never destroyed, since Python has gone by the time that static objects are.
Deferred& deferred() {
  static auto* const all = new Deferred;
  return *all;
}

}  // namespace

void defer_release(std::shared_ptr<const void> owner, std::shared_ptr<const GpuEvent> event) {
  const std::lock_guard lock(deferred().mutex);
  deferred().entries.push_back({std::move(owner), std::move(event)});
}

void release_deferred() {
  // Releasing an owner can defer another, so the lock is not held meanwhile.
  for (std::list<Deferred::Entry> done;; done.clear()) {
    const std::lock_guard lock(deferred().mutex);
    auto& entries = deferred().entries;
    for (auto entry = entries.begin(); entry != entries.end();) {
      const auto own = entry++;
      if (!own->event || own->event->is_done()) done.splice(done.end(), entries, own);
    }
    if (done.empty()) return;
  }
}

}  // namespace headrace::python
