#include "apart.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <headrace/error.hpp>
#include <utility>

namespace headrace::dicom {
namespace {

struct Envelope {
  std::uint64_t size = 0;
  std::uint64_t is_error = 0;
};

/// A broken length could claim any amount. No sound file unpacks to more than this allows.
void limit_memory(const std::filesystem::path& file) {
  std::ifstream status("/proc/self/statm");
  std::uint64_t data_pages = 0;
  for (int field = 0; field < 6; ++field) status >> data_pages;
  rlimit limit{};
  getrlimit(RLIMIT_DATA, &limit);
  const std::uint64_t room = (256U << 20U) + 1000 * file_size(file);
  limit.rlim_cur = min<rlim_t>(limit.rlim_max, data_pages * sysconf(_SC_PAGESIZE) + room);
  if (status) setrlimit(RLIMIT_DATA, &limit);
}

void send(const void* bytes, std::size_t size) {
  for (const auto* at = static_cast<const char*>(bytes); size > 0;) {
    const ssize_t sent = write(STDIN_FILENO, at, size);
    if (sent < 0) _exit(1);
    at += sent;
    size -= sent;
  }
}

}  // namespace

std::string Apart::next() {
  if (child_ == 0) start();
  ++next_;
  Envelope envelope;
  if (std::fread(&envelope, sizeof(envelope), 1, results_) == 1) {
    std::string bytes(envelope.size, '\0');
    if (std::fread(bytes.data(), 1, bytes.size(), results_) == bytes.size()) {
      if (envelope.is_error != 0) throw Error(bytes);
      return bytes;
    }
  }
  stop();
  throw Error("the file is damaged");
}

void Apart::start() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
  const pid_t child = fork();
  if (child == 0) {
    // The pipe is all that stays open, so the child holds no lock and prints nothing.
    dup2(ends[1], STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    serve();
  }
  const int error = errno;
  close(ends[1]);
  results_ = fdopen(ends[0], "r");
  if (child < 0) throw std::system_error(error, std::generic_category());
  child_ = child;
}

void Apart::serve() const {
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
    const Envelope envelope{bytes.size(), is_error ? 1U : 0U};
    send(&envelope, sizeof(envelope));
    send(bytes.data(), bytes.size());
  }
  _exit(0);
}

void Apart::stop() {
  if (results_ != nullptr) static_cast<void>(std::fclose(std::exchange(results_, nullptr)));
  if (child_ == 0) return;
  kill(child_, SIGKILL);
  waitpid(std::exchange(child_, 0), nullptr, 0);
}

}  // namespace headrace::dicom
