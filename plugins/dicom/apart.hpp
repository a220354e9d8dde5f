#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace headrace::dicom {

/// Works through files in a child process, since GDCM aborts or runs wild on some damaged ones.
/// The child also keeps a file ahead of whoever takes the results.
class Apart {
 public:
  using Work = std::function<std::string(const std::filesystem::path&)>;

  Apart(std::vector<std::filesystem::path> files, Work work)
      : files_(std::move(files)), work_(std::move(work)) {}
  Apart(const Apart&) = delete;
  Apart& operator=(const Apart&) = delete;
  ~Apart() { stop(); }

  /// What the work gives for the next file. If it throws or dies this throws, and can then go on.
  std::string next();

 private:
  void start();
  [[noreturn]] void serve() const;
  void stop();

  std::vector<std::filesystem::path> files_;
  Work work_;
  std::size_t next_ = 0;
  pid_t child_ = 0;
  std::FILE* results_ = nullptr;
};

}  // namespace headrace::dicom
