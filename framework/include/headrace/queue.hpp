// This header declares a blocking queue for threads that may wait, such as those of a source.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <headrace/context.hpp>
#include <mutex>
#include <optional>
#include <utility>

namespace headrace {

/// Each value has a weight, such as its size in bytes. The queue is full once the weights add up to
/// its capacity or more, so a value of any weight can enter a queue that is not yet full. A call
/// that is given a context throws `Cancelled` if that context's input is cancelled.
template <class T>
class BoundedQueue {
 public:
  explicit BoundedQueue(std::size_t capacity) : capacity_(capacity) {}

  /// Appends a value. It waits while the queue is full, unless the weight is 0. Returns false, and
  /// drops the value, if the queue is closed.
  bool push(T value, std::size_t weight, const Context* context = nullptr) {
    std::unique_lock lock(mutex_);
    wait(context, lock, emptied_, [&] { return closed_ || weight == 0 || weight_ < capacity_; });
    if (closed_) return false;
    values_.emplace_back(std::move(value), weight);
    weight_ += weight;
    filled_.notify_one();
    return true;
  }

  /// Removes and returns the oldest value, and waits if there is none yet. Returns nothing once the
  /// queue is closed and empty.
  std::optional<T> pop(const Context& context) {
    std::unique_lock lock(mutex_);
    wait(&context, lock, filled_, [&] { return closed_ || !values_.empty(); });
    if (values_.empty()) return std::nullopt;
    auto [value, weight] = std::move(values_.front());
    values_.pop_front();
    weight_ -= weight;
    emptied_.notify_one();
    return std::optional<T>(std::move(value));
  }

  /// Refuses further values, and wakes all waiting threads. Queued values can still be popped.
  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    filled_.notify_all();
    emptied_.notify_all();
  }

 private:
  template <class Condition>
  static void wait(const Context* context, std::unique_lock<std::mutex>& lock,
                   std::condition_variable& signal, Condition condition) {
    do {
      if (context != nullptr) context->check_cancelled();
    } while (!signal.wait_for(lock, std::chrono::milliseconds(20), condition));
  }

  std::size_t capacity_;
  std::mutex mutex_;
  std::condition_variable filled_;
  std::condition_variable emptied_;
  std::deque<std::pair<T, std::size_t>> values_;
  std::size_t weight_ = 0;
  bool closed_ = false;
};

}  // namespace headrace
