// What the nodes of one input's graph share.
#pragma once

#include <oneapi/tbb/enumerable_thread_specific.h>
#include <oneapi/tbb/flow_graph.h>

#include <atomic>
#include <exception>
#include <fstream>
#include <map>
#include <mutex>

#include "runtime/machine.hpp"

namespace headrace {

class Session {
 public:
  /// Construct it inside the machine's arena, which the graph then runs in.
  Session(Machine& its_machine, const Catalog& its_catalog, const Job& its_job);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { --machine.inputs; }

  /// Count each message from being sent until it has been handled, and each source while it runs.
  void add_work() { ++work_; }
  void end_work() {
    if (--work_ == 0) work_.notify_all();
  }
  /// Within oneTBB's own wait this thread would take up other inputs' work, and their waits too.
  void wait_until_quiet();

  void note_movement() const {
    if (job.progress != nullptr && !job.progress->has_moved.load(std::memory_order_relaxed)) {
      job.progress->has_moved = true;
    }
  }

  /// On one of the engine's threads, for a message that `add_work` has counted.
  template <class Work>
  void handle(const PlannedStage& stage, Work&& work) {
    if (job.progress != nullptr) ++job.progress->calls;
    guard(stage, work);
    if (job.progress != nullptr) --job.progress->calls;
    end_work();
  }

  /// One that tells the trace, if there is one.
  std::unique_ptr<Stopwatch> make_stopwatch(const std::string& name) const;
  /// Queues a copy to `where`, and counts its bytes.
  void cross(Device where, std::size_t bytes, Stream& stream, const std::function<void()>& copy);
  /// While tracing, each thread has a stream to itself, so no call's time holds another's work.
  std::shared_ptr<Stream> stream_for_call(std::shared_ptr<Stream> usual);

  /// Runs a piece of a stage's work, unless the input has been given up. What it throws fails the
  /// input. Nothing reaches oneTBB, whose own cancellation would cut nested loops short unseen.
  template <class Work>
  void guard(const PlannedStage& stage, Work&& work) {
    if (stopped()) return;
    try {
      work();
    } catch (...) {
      fail(stage, std::current_exception());
    }
  }

  void fail(const PlannedStage& stage, const std::exception_ptr& error);
  bool stopped() const { return failed_ || (job.interrupt != nullptr && *job.interrupt); }
  void throw_if_stopped() const;

  void warn(const Warning& warning, bool is_damage);
  void name_decoder(std::string_view name);
  /// Throws an `Error` if another `stage` has opened the same file.
  std::ostream& result_file(const std::string& name, const std::string& stage);
  void close_result_file(const std::string& name);
  std::unique_ptr<std::iostream> spool();
  /// Closes the result files, and reports all but the times.
  RunReport conclude();

  Machine& machine;
  const Catalog& catalog;
  const Job& job;
  tbb::task_group_context isolation{tbb::task_group_context::isolated};
  tbb::flow::graph graph{isolation};
  Budget::Share host_share{machine.host_budget};
  Budget::Share gpu_share{machine.gpu_budget};

 private:
  struct Crossing {
    const char* name;
    std::atomic<std::uint64_t> bytes = 0;
    std::unique_ptr<Stopwatch> stopwatch = nullptr;  ///< Only while tracing.
  };

  std::filesystem::path path_of(const std::string& name) const;

  Crossing to_host_{"copy to host"};
  Crossing to_gpu_{"copy to GPU"};
  tbb::enumerable_thread_specific<std::shared_ptr<Stream>> own_streams_;
  std::atomic<std::uint32_t> work_ = 0;
  std::atomic<bool> failed_ = false;
  std::mutex mutex_;
  std::exception_ptr failure_;
  std::map<std::string, Warning> warnings_;
  bool damaged_ = false;
  std::string decoder_;
  std::map<std::string, std::ofstream> files_;
  std::map<std::string, std::string> writers_;  ///< The stage that opened each file.
};

}  // namespace headrace
