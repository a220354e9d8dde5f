#pragma once

#include <deque>
#include <mutex>

#include "device/cuda_handles.hpp"
#include "device/gpu.hpp"

namespace headrace {

/// An event on an idle stream, which ties the device's clock to the host's.
struct Anchor {
  explicit Anchor(const Stream& idle) : event(make_event(cudaEventDefault)) {
    check(cudaEventRecord(event.get(), idle.handle()));
    check(cudaEventSynchronize(event.get()));
    time = std::chrono::steady_clock::now();
  }

  EventHandle event;
  std::chrono::steady_clock::time_point time;
};

/// Brackets work with events, and reads each pair once the device has passed it.
class CudaStopwatch final : public Stopwatch {
 public:
  CudaStopwatch() = default;

  CudaStopwatch(Listener listener, std::shared_ptr<const Anchor> anchor)
      : listener_(std::move(listener)), anchor_(std::move(anchor)), latest_time_(anchor_->time) {}

  void time(Stream& stream, const std::function<void()>& queue_work) override {
    Bracket bracket = spare_bracket();
    if (listener_) check(cudaStreamGetId(stream.handle(), &bracket.stream));
    check(cudaEventRecord(bracket.start.get(), stream.handle()));
    queue_work();
    check(cudaEventRecord(bracket.stop.get(), stream.handle()));
    const std::lock_guard lock(mutex_);
    pending_.push_back(std::move(bracket));
  }

  double seconds() override {
    const std::lock_guard lock(mutex_);
    while (!pending_.empty()) {
      check(cudaEventSynchronize(pending_.front().stop.get()));
      read_oldest();
    }
    return std::chrono::duration<double>(total_).count();
  }

 private:
  struct Bracket {
    EventHandle start;
    EventHandle stop;
    unsigned long long stream = 0;
  };

  static std::chrono::nanoseconds between(const EventHandle& start, const EventHandle& stop) {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()));
    return std::chrono::round<std::chrono::nanoseconds>(
        std::chrono::duration<double, std::milli>(milliseconds));
  }

  Bracket spare_bracket() {
    const std::lock_guard lock(mutex_);
    if (!pending_.empty() && cudaEventQuery(pending_.front().stop.get()) == cudaSuccess) {
      return read_oldest();
    }
    return {make_event(cudaEventDefault), make_event(cudaEventDefault)};
  }

  Bracket read_oldest() {
    Bracket bracket = std::move(pending_.front());
    pending_.pop_front();
    const std::chrono::nanoseconds length = between(bracket.start, bracket.stop);
    total_ += length;
    if (listener_) {
      // In short steps, since CUDA gives distances as floats.
      latest_time_ += between(latest_ ? latest_ : anchor_->event, bracket.start);
      if (!latest_) latest_ = make_event(cudaEventDefault);
      std::swap(latest_, bracket.start);
      listener_({latest_time_, latest_time_ + length}, bracket.stream);
    }
    return bracket;
  }

  Listener listener_;
  std::shared_ptr<const Anchor> anchor_;
  EventHandle latest_;
  std::chrono::steady_clock::time_point latest_time_;
  std::mutex mutex_;
  std::deque<Bracket> pending_;
  std::chrono::nanoseconds total_{};
};

}  // namespace headrace
