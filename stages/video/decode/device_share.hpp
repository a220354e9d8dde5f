// Limits the device memory that one film's decoding jobs hold.
#pragma once

#include <chrono>
#include <condition_variable>
#include <headrace/context.hpp>
#include <mutex>

namespace headrace::video {

/// Keeps the memory of one film's jobs within `room` bytes, and within what other inputs leave.
/// Jobs take their shares in order, so the oldest one never waits for a later one.
class DeviceShare {
 public:
  DeviceShare(Feed& feed, std::size_t room) : feed_(feed), room_(room) {}

  /// Waits until there is room. The bytes are held until the last copy of the result is gone.
  std::shared_ptr<void> take(std::size_t bytes) {
    using namespace std::chrono_literals;
    // Two inputs could be waiting for each other, and an input that gives up is run again alone.
    const auto give_up = std::chrono::steady_clock::now() + 10s;
    std::unique_lock lock(mutex_);
    while ((held_ > 0 && held_ + bytes > room_) ||
           !feed_.claim_memory(held_ + bytes, feed_.device())) {
      feed_.check_cancelled();
      if (held_ == 0 && std::chrono::steady_clock::now() > give_up) {
        throw OutOfMemory("other inputs have the memory that its decoder needs");
      }
      returned_.wait_for(lock, 5ms);
    }
    held_ += bytes;
    return {this, [bytes](DeviceShare* share) {
              const std::lock_guard relock(share->mutex_);
              share->held_ -= bytes;
              share->returned_.notify_one();
            }};
  }

 private:
  Feed& feed_;
  const std::size_t room_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::size_t held_ = 0;
};

}  // namespace headrace::video
