#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <headrace/context.hpp>
#include <mutex>
#include <optional>

namespace headrace::video {

/// A queue between a source's threads, bounded by weight. Waits end if the input is given up.
template <class T>
class Channel {
 public:
  explicit Channel(std::size_t capacity) : capacity_(capacity) {}

  /// A value that weighs nothing never waits.
  void push(const Context& context, T value, std::size_t weight) {
    std::unique_lock lock(mutex_);
    wait(context, lock, emptied_, [&] { return weight == 0 || weight_ < capacity_; });
    values_.emplace_back(std::move(value), weight);
    weight_ += weight;
    filled_.notify_one();
  }

  /// Nothing, once the channel is closed and empty.
  std::optional<T> pop(const Context& context) {
    std::unique_lock lock(mutex_);
    wait(context, lock, filled_, [&] { return closed_ || !values_.empty(); });
    if (values_.empty()) return std::nullopt;
    auto [value, weight] = std::move(values_.front());
    values_.pop_front();
    weight_ -= weight;
    emptied_.notify_one();
    return std::optional<T>(std::move(value));
  }

  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    filled_.notify_all();
  }

 private:
  template <class Condition>
  static void wait(const Context& context, std::unique_lock<std::mutex>& lock,
                   std::condition_variable& signal, Condition condition) {
    do {
      context.check_cancelled();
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

}  // namespace headrace::video
