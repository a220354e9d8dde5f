// Hands the batches of a pipeline's outputs to the Python program that runs it.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <headrace/embedding.hpp>
#include <mutex>
#include <optional>

#include "stages/shared_rows.hpp"

namespace headrace::python {

/// Queues the batches of all of a run's outlets.
class HEADRACE_API OutletQueue {
 public:
  struct Entry {
    std::size_t outlet = 0;
    SharedRows rows;
  };

  /// With `gathers`, each outlet gives its whole stream as one batch, and never waits for the
  /// reader.
  explicit OutletQueue(bool gathers) : gathers_(gathers) {}

  /// Adds a stage to the pipeline that takes the output `from`. The queue must outlive the run.
  void add_outlet(Pipeline& pipeline, Device device, const std::string& from);

  /// Waits at most this long for a batch, and returns at once if all streams have ended.
  std::optional<Entry> pop(std::chrono::milliseconds time);
  bool has_ended();

 private:
  struct Outlet;

  /// An outlet that starts over leaves out the rows that it has already given.
  void push(Feed& feed, std::size_t outlet, Item item, std::uint64_t rows_before);
  void end(std::size_t outlet);

  struct Progress {
    std::uint64_t rows = 0;
    bool has_ended = false;
  };

  bool all_ended() const { return std::ranges::all_of(outlets_, &Progress::has_ended); }

  const bool gathers_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Entry> entries_;
  std::vector<Progress> outlets_;
};

}  // namespace headrace::python
