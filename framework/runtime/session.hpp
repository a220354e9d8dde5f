// What the nodes of one input's graph share.
#pragma once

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
  Session(Machine& its_machine, const Job& its_job) : machine(its_machine), job(its_job) {}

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
  std::ostream& result_file(const std::string& name);
  void close_result_file(const std::string& name);
  std::unique_ptr<std::iostream> spool();
  /// Closes the result files, and reports all but the times.
  RunReport conclude();

  Machine& machine;
  const Job& job;
  tbb::task_group_context isolation{tbb::task_group_context::isolated};
  tbb::flow::graph graph{isolation};
  std::atomic<std::uint64_t> bytes_to_device = 0;
  std::atomic<std::uint64_t> bytes_to_host = 0;
  /// Bulky batches that wait for earlier ones.
  std::atomic<std::size_t> waiting_bytes = 0;

 private:
  std::atomic<bool> failed_ = false;
  std::mutex mutex_;
  std::string failure_;
  bool too_large_ = false;
  std::map<std::string, Warning> warnings_;
  bool damaged_ = false;
  std::map<std::string, std::ofstream> files_;
};

}  // namespace headrace
