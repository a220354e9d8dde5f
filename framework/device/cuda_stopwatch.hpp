#pragma once

#include <deque>
#include <mutex>

#include "device/cuda_handles.hpp"
#include "device/gpu.hpp"

namespace headrace {

/// Brackets work with events, and reads each pair once the device has passed it.
class CudaStopwatch final : public Stopwatch {
 public:
  void time(Stream& stream, const std::function<void()>& queue_work) override {
    Lap lap = spare_lap();
    check(cudaEventRecord(lap.start.get(), stream.handle()));
    queue_work();
    check(cudaEventRecord(lap.stop.get(), stream.handle()));
    const std::lock_guard lock(mutex_);
    pending_.push_back(std::move(lap));
  }

  double seconds() override {
    const std::lock_guard lock(mutex_);
    while (!pending_.empty()) {
      check(cudaEventSynchronize(pending_.front().stop.get()));
      read_oldest();
    }
    return milliseconds_ / 1000;
  }

 private:
  struct Lap {
    EventHandle start;
    EventHandle stop;
  };

  Lap spare_lap() {
    const std::lock_guard lock(mutex_);
    if (!pending_.empty() && cudaEventQuery(pending_.front().stop.get()) == cudaSuccess) {
      return read_oldest();
    }
    return {make_event(cudaEventDefault), make_event(cudaEventDefault)};
  }

  Lap read_oldest() {
    Lap lap = std::move(pending_.front());
    pending_.pop_front();
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, lap.start.get(), lap.stop.get()));
    milliseconds_ += milliseconds;
    return lap;
  }

  std::mutex mutex_;
  std::deque<Lap> pending_;
  double milliseconds_ = 0;
};

}  // namespace headrace
