// A blocking queue between threads that may wait, such as those of a source.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <headrace/context.hpp>
#include <mutex>
#include <optional>

namespace headrace {

/// Each value has a weight, such as its size in bytes, and the queue is full once the weights add
/// up to its capacity. A call that is given a context throws `Cancelled` if that input is given up
/// while it waits.
template <class T>
class BoundedQueue {
 public:
  explicit BoundedQueue(std::size_t capacity) : capacity_(capacity) {}

  /// Waits while the queue is full, unless the value weighs nothing. Returns false, and drops the
  /// value, if the queue is closed.
  bool push(T value, std::size_t weight, const Context* context = nullptr) {
    std::unique_lock lock(mutex_);
    wait(context, lock, emptied_, [&] { return closed_ || weight == 0 || weight_ < capacity_; });
    if (closed_) return false;
    values_.emplace_back(std::move(value), weight);
    weight_ += weight;
    filled_.notify_one();
    return true;
  }

  /// Waits for the oldest value. Returns nothing once the queue is closed and empty.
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

  /// Refuses further values. Those in the queue can still be popped.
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
