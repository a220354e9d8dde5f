// Isolates GDCM in a child process, since some damaged files make it abort or exhaust memory.
#pragma once

#include <sys/types.h>

#include <cstdio>
#include <filesystem>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace headrace::dicom {

/// Calls a function on each of a list of files in a child process. The child works on the next file
/// while the caller uses the previous result.
class Subprocess {
 public:
  using Work = std::function<std::string(const std::filesystem::path&)>;

  Subprocess(std::vector<std::filesystem::path> files, Work work)
      : files_(std::move(files)), work_(std::move(work)) {}
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  ~Subprocess() { stop(); }

  /// Returns the function's result for the next file. Throws an `Error` if the function threw or
  /// the child died on that file. The next call then continues with the following file.
  std::string next();

 private:
  void start();
  [[noreturn]] void run_child() const;
  void stop();

  std::vector<std::filesystem::path> files_;
  Work work_;
  std::size_t next_ = 0;
  pid_t child_ = 0;
  std::FILE* results_ = nullptr;
};

}  // namespace headrace::dicom
