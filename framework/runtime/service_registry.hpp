// Stores the objects behind `Context::state` and `Context::shared`.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

namespace headrace {

/// Holds one object for each key, which is a type's name, and makes it on first use.
class ServiceRegistry {
 public:
  void* find_or_make(std::string_view key, std::shared_ptr<void> (*make)()) {
    const std::lock_guard lock(mutex_);
    auto found = objects_.find(key);
    if (found == objects_.end()) found = objects_.emplace(key, make()).first;
    return found->second.get();
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<void>, std::less<>> objects_;
};

}  // namespace headrace
