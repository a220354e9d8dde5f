#include "subprocess.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <oneapi/tbb/task_arena.h>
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

std::size_t children_for(std::size_t tasks) {
  constexpr std::size_t max_children = 8;
  constexpr std::size_t tasks_worth_a_fork = 16;
  const int cores = tbb::this_task_arena::max_concurrency();
  return clamp<std::size_t>(tasks / tasks_worth_a_fork, 1, min<std::size_t>(cores, max_children));
}

void send_to_parent(const void* bytes, std::size_t size) {
  for (const auto* at = static_cast<const char*>(bytes); size > 0;) {
    const ssize_t sent = TEMP_FAILURE_RETRY(write(STDIN_FILENO, at, size));
    if (sent < 0) _exit(1);
    at += sent;
    size -= sent;
  }
}

/// Returns false if the pipe ends too soon.
bool receive(int pipe, void* bytes, std::size_t size) {
  for (auto* at = static_cast<char*>(bytes); size > 0;) {
    const ssize_t received = TEMP_FAILURE_RETRY(read(pipe, at, size));
    if (received <= 0) return false;
    at += received;
    size -= received;
  }
  return true;
}

}  // namespace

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

Subprocesses::Subprocesses(std::size_t tasks, Work work)
    : tasks_(tasks), work_(std::move(work)), children_(children_for(tasks)) {}

Subprocesses::~Subprocesses() {
  for (Child& child : children_) child.stop();
}

void Subprocesses::next(std::string& result) {
  for (std::size_t task = next_; task < min(tasks_, next_ + children_.size()); ++task) {
    if (children_[task % children_.size()].id == 0) start(task);
  }
  Child& child = children_[next_++ % children_.size()];
  if (MessageHeader header; receive(child.pipe, &header, sizeof(header))) {
    result.resize(header.size);
    if (receive(child.pipe, result.data(), result.size())) {
      if (header.is_error != 0) throw Error(result);
      return;
    }
  }
  child.stop();
  throw Error("the file is damaged");
}

void Subprocesses::start(std::size_t first_task) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
  // With room for a few slices, a child need not wait for its turn. A refusal only costs time.
  if (children_.size() > 1) fcntl(ends[1], F_SETPIPE_SZ, 1U << 20U);
  const pid_t id = fork();
  if (id == 0) {
    // Only the pipe stays open, so the child holds no file lock and prints nothing.
    dup2(ends[1], STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    run_child(first_task);
  }
  const int error = errno;
  close(ends[1]);
  if (id < 0) {
    close(ends[0]);
    throw std::system_error(error, std::generic_category());
  }
  children_[first_task % children_.size()] = {id, ends[0]};
}

void Subprocesses::run_child(std::size_t first_task) const {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  // GDCM copies each frame several times. Keeping the freed memory saves a page fault for each
  // page.
  constexpr int kept_bytes = 16 << 20;
  mallopt(M_MMAP_THRESHOLD, kept_bytes);
  mallopt(M_TRIM_THRESHOLD, kept_bytes);
  for (std::size_t task = first_task; task < tasks_; task += children_.size()) {
    std::string bytes;
    bool is_error = true;
    try {
      bytes = work_(task);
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

void Subprocesses::Child::stop() {
  if (id == 0) return;
  close(pipe);
  kill(id, SIGKILL);
  waitpid(std::exchange(id, 0), nullptr, 0);
}

}  // namespace headrace::dicom
