// Isolates GDCM in child processes, since some damaged files make it abort or exhaust memory.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace headrace::dicom {

/// Runs numbered tasks in child processes, which take them in turn. The children work on the next
/// tasks while the caller uses a result.
class Subprocesses {
 public:
  using Work = std::function<std::string(std::size_t task)>;

  /// There will be no more children than the caller's oneTBB arena has threads. None starts before
  /// the first call of `next`.
  Subprocesses(std::size_t tasks, Work work);
  Subprocesses(const Subprocesses&) = delete;
  Subprocesses& operator=(const Subprocesses&) = delete;
  ~Subprocesses();

  /// Sets `result` to that of the next task. Throws an `Error` if the function threw or the child
  /// died on that task. The next call then continues with the following task.
  void next(std::string& result);

 private:
  struct Child {
    void stop();

    pid_t id = 0;
    int pipe = -1;
  };

  void start(std::size_t first_task);
  [[noreturn]] void run_child(std::size_t first_task) const;

  std::size_t tasks_;
  Work work_;
  std::size_t next_ = 0;
  std::vector<Child> children_;
};

/// Limits the memory of a child that is about to read the file, since a damaged length field can
/// ask for any amount. No valid file decompresses to more than the limit allows.
void limit_memory(const std::filesystem::path& file);

}  // namespace headrace::dicom
