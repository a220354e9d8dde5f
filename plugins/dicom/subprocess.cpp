#include "subprocess.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <headrace/error.hpp>
#include <system_error>
#include <utility>

namespace headrace::dicom {
namespace {

/// Precedes each result or error message on the pipe.
struct MessageHeader {
  std::uint64_t size = 0;
  std::uint64_t is_error = 0;
};

/// Limits the child's memory, since a damaged length field can ask for any amount. No valid file
/// decompresses to more than the limit allows.
void limit_memory(const std::filesystem::path& file) {
  std::ifstream status("/proc/self/statm");
  std::uint64_t data_pages = 0;
  for (int field = 0; field < 6; ++field) status >> data_pages;
  rlimit limit{};
  getrlimit(RLIMIT_DATA, &limit);
  const std::uint64_t allowance = (256U << 20U) + 1000 * file_size(file);
  limit.rlim_cur = min<rlim_t>(limit.rlim_max, data_pages * sysconf(_SC_PAGESIZE) + allowance);
  if (status) setrlimit(RLIMIT_DATA, &limit);
}

void send_to_parent(const void* bytes, std::size_t size) {
  for (const auto* at = static_cast<const char*>(bytes); size > 0;) {
    const ssize_t sent = write(STDIN_FILENO, at, size);
    if (sent < 0) _exit(1);
    at += sent;
    size -= sent;
  }
}

}  // namespace

std::string Subprocess::next() {
  if (child_ == 0) start();
  ++next_;
  MessageHeader header;
  if (std::fread(&header, sizeof(header), 1, results_) == 1) {
    std::string bytes(header.size, '\0');
    if (std::fread(bytes.data(), 1, bytes.size(), results_) == bytes.size()) {
      if (header.is_error != 0) throw Error(bytes);
      return bytes;
    }
  }
  stop();
  throw Error("the file is damaged");
}

void Subprocess::start() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
  const pid_t child = fork();
  if (child == 0) {
    // Only the pipe stays open, so the child holds no file lock and prints nothing.
    dup2(ends[1], STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    run_child();
  }
  const int error = errno;
  close(ends[1]);
  results_ = fdopen(ends[0], "r");
  if (child < 0) throw std::system_error(error, std::generic_category());
  child_ = child;
}

void Subprocess::run_child() const {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  for (std::size_t i = next_; i < files_.size(); ++i) {
    std::string bytes;
    bool is_error = true;
    try {
      limit_memory(files_[i]);
      bytes = work_(files_[i]);
      is_error = false;
    } catch (const Error& error) {
      bytes = error.what();
    } catch (const std::filesystem::filesystem_error& error) {
      bytes = error.code().message();
    } catch (...) {
      _exit(1);
    }
    const MessageHeader header{bytes.size(), is_error ? 1U : 0U};
    send_to_parent(&header, sizeof(header));
    send_to_parent(bytes.data(), bytes.size());
  }
  _exit(0);
}

void Subprocess::stop() {
  if (results_ != nullptr) static_cast<void>(std::fclose(std::exchange(results_, nullptr)));
  if (child_ == 0) return;
  kill(child_, SIGKILL);
  waitpid(std::exchange(child_, 0), nullptr, 0);
}

}  // namespace headrace::dicom
