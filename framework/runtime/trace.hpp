// Records what ran when, in the JSON trace format that Perfetto reads.
#pragma once

#include <chrono>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "device/gpu.hpp"

namespace headrace {

/// A trace holds the events of one input. All processes of a machine share the clock, so traces can
/// be joined.
class Trace {
 public:
  explicit Trace(std::string_view input);

  /// Adds an event to the calling thread's track.
  void add_on_host(std::string_view name, TimeInterval interval);
  void add_on_gpu(std::string_view name, TimeInterval interval, std::uint64_t stream);

  /// Returns the events as JSON objects, each with a comma before it.
  const std::string& events() const { return events_; }

 private:
  void add(std::string_view name, TimeInterval interval, Device device, std::uint64_t track);

  std::string input_;
  std::mutex mutex_;
  std::set<std::pair<Device, std::uint64_t>> tracks_;
  std::string events_;
};

/// Names what a thread does during this object's life, as an NVTX range and in the trace if there
/// is one.
class TraceSpan {
 public:
  TraceSpan(Trace* trace, const char* name)
      : trace_(trace), outer_(std::exchange(innermost_, name)) {
    push_nvtx_range(name);
    if (trace_ != nullptr) begun_ = std::chrono::steady_clock::now();
  }
  TraceSpan(const TraceSpan&) = delete;
  TraceSpan& operator=(const TraceSpan&) = delete;
  // The JSON library does not throw here, since it is told to replace invalid UTF-8.
  // NOLINTNEXTLINE(bugprone-exception-escape)
  ~TraceSpan() {
    if (trace_ != nullptr) {
      trace_->add_on_host(innermost_, {begun_, std::chrono::steady_clock::now()});
    }
    pop_nvtx_range();
    innermost_ = outer_;
  }

  /// Returns the name of this thread's innermost span, or null.
  static const char* innermost() { return innermost_; }

 private:
  static inline thread_local const char* innermost_ = nullptr;
  Trace* trace_;
  const char* outer_;
  std::chrono::steady_clock::time_point begun_;
};

}  // namespace headrace
