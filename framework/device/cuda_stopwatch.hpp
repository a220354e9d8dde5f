// Measures the time that work takes on the GPU, with CUDA events.
#pragma once

#include <deque>
#include <mutex>

#include "device/cuda_handles.hpp"
#include "device/gpu.hpp"

namespace headrace {

/// An anchor is an event on an idle stream whose host time is known. It ties the device's clock to
/// the host's.
struct ClockAnchor {
  explicit ClockAnchor(const Stream& idle) : event(make_event(cudaEventDefault)) {
    check(cudaEventRecord(event.get(), idle.handle()));
    check(cudaEventSynchronize(event.get()));
    time = std::chrono::steady_clock::now();
  }

  EventHandle event;
  std::chrono::steady_clock::time_point time;
};

/// Records an event before and after each piece of work, and reads the pair once both have
/// happened.
class CudaStopwatch final : public Stopwatch {
 public:
  CudaStopwatch() = default;

  CudaStopwatch(Listener listener, std::shared_ptr<const ClockAnchor> anchor)
      : listener_(std::move(listener)), anchor_(std::move(anchor)), latest_time_(anchor_->time) {}

  void time(Stream& stream, const std::function<void()>& queue_work) override {
    EventPair events = spare_events();
    if (listener_) check(cudaStreamGetId(stream.handle(), &events.stream));
    check(cudaEventRecord(events.start.get(), stream.handle()));
    queue_work();
    check(cudaEventRecord(events.stop.get(), stream.handle()));
    const std::lock_guard lock(mutex_);
    pending_.push_back(std::move(events));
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
  struct EventPair {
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

  EventPair spare_events() {
    const std::lock_guard lock(mutex_);
    if (!pending_.empty() && cudaEventQuery(pending_.front().stop.get()) == cudaSuccess) {
      return read_oldest();
    }
    return {make_event(cudaEventDefault), make_event(cudaEventDefault)};
  }

  EventPair read_oldest() {
    EventPair events = std::move(pending_.front());
    pending_.pop_front();
    const std::chrono::nanoseconds length = between(events.start, events.stop);
    total_ += length;
    if (listener_) {
      // Add up the intervals from event to event, because one long float interval is imprecise.
      latest_time_ += between(latest_ ? latest_ : anchor_->event, events.start);
      if (!latest_) latest_ = make_event(cudaEventDefault);
      std::swap(latest_, events.start);
      listener_({latest_time_, latest_time_ + length}, events.stream);
    }
    return events;
  }

  Listener listener_;
  std::shared_ptr<const ClockAnchor> anchor_;
  EventHandle latest_;
  std::chrono::steady_clock::time_point latest_time_;
  std::mutex mutex_;
  std::deque<EventPair> pending_;
  std::chrono::nanoseconds total_{};
};

}  // namespace headrace
