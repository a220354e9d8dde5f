// What ran when, in the JSON trace format that Perfetto reads.
#pragma once

#include <chrono>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "device/gpu.hpp"

namespace headrace {

/// The events of one input. All processes of a machine share the clock, so traces can be joined.
class Trace {
 public:
  explicit Trace(std::string_view input);

  /// On the calling thread's track.
  void add_on_host(std::string_view name, Lap lap);
  void add_on_gpu(std::string_view name, Lap lap, std::uint64_t stream);

  /// JSON objects, each with a comma before it.
  const std::string& events() const { return events_; }

 private:
  void add(std::string_view name, Lap lap, Device device, std::uint64_t track);

  std::string input_;
  std::mutex mutex_;
  std::set<std::pair<Device, std::uint64_t>> tracks_;
  std::string events_;
};

/// Marks what a thread does while it lives: as an NVTX range, and in the trace if there is one.
class Span {
 public:
  Span(Trace* trace, const char* name) : trace_(trace), outer_(std::exchange(innermost_, name)) {
    open_range(name);
    if (trace_ != nullptr) begun_ = std::chrono::steady_clock::now();
  }
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;
  // The JSON library is told to replace the text that it would throw on.
  // NOLINTNEXTLINE(bugprone-exception-escape)
  ~Span() {
    if (trace_ != nullptr) {
      trace_->add_on_host(innermost_, {begun_, std::chrono::steady_clock::now()});
    }
    close_range();
    innermost_ = outer_;
  }

  /// What this thread is at, or null.
  static const char* innermost() { return innermost_; }

 private:
  static inline thread_local const char* innermost_ = nullptr;
  Trace* trace_;
  const char* outer_;
  std::chrono::steady_clock::time_point begun_;
};

}  // namespace headrace
