// Carries messages between a supervisor and a worker.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "collection/results.hpp"

namespace headrace {

/// A worker sends this as its first message.
struct StartupReport {
  std::string failure;    ///< This says why the worker cannot start, or is empty.
  std::string device;     ///< This describes the device to the user.
  int gpus = 0;           ///< The run may use this many GPUs.
  int workers = 1;        ///< The run should have this many workers.
  int jobs = 1;           ///< The worker takes this many inputs at once.
  int most_jobs = 1;      ///< A source may raise `jobs` up to this.
  bool is_usage = false;  ///< This is set if the failure is a `UsageError`.
};

struct JobRequest {
  int slot = 0;
  std::size_t input = 0;
  bool is_alone = false;  ///< No other input will run in the worker meanwhile.
};

struct JobResult {
  int slot = 0;
  Outcome outcome;
  std::string trace;
};

/// A worker sends this and exits if a sticky error has made its GPU unusable.
struct GpuFailure {
  std::string reason;
};

using WorkerMessage = std::variant<StartupReport, JobRequest, JobResult, GpuFailure>;

/// This class owns one end of a socket pair.
class WorkerSocket {
 public:
  explicit WorkerSocket(int descriptor) : descriptor_(descriptor) {}
  WorkerSocket(const WorkerSocket&) = delete;
  WorkerSocket& operator=(const WorkerSocket&) = delete;
  ~WorkerSocket();

  int descriptor() const { return descriptor_; }

  /// Sends a message, or does nothing if the other end has closed. Only one thread may send at a
  /// time.
  void send(const WorkerMessage& message) const;

  /// Blocks until bytes arrive, and buffers them. Returns false if the other end has closed.
  bool receive();
  /// Returns the next complete message in the buffer, if there is one.
  std::optional<WorkerMessage> next();

 private:
  int descriptor_;
  std::string received_;
};

}  // namespace headrace
