#include "workers/worker_process.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <thread>

namespace headrace {
namespace {

constexpr std::array crash_signals = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};

void set_handler(std::initializer_list<int> signals, void (*handler)(int)) {
  for (const int signal : signals) static_cast<void>(std::signal(signal, handler));
}

void record_crashed_stage_in(WorkerStatus& status) {
  static WorkerStatus* own = &status;
  static std::array<struct sigaction, NSIG> earlier;
  struct sigaction action {};
  action.sa_handler = [](int signal) {
    if (const char* name = TraceSpan::innermost()) {
      std::strncpy(own->crashed_in.data(), name, own->crashed_in.size() - 1);
    }
    sigaction(signal, &earlier[signal], nullptr);
    static_cast<void>(raise(signal));
  };
  for (const int signal : crash_signals) sigaction(signal, &action, &earlier[signal]);
}

/// An exception must end the worker, and not unwind into its copy of the supervisor.
// NOLINTNEXTLINE(bugprone-exception-escape)
[[noreturn]] void run_worker(const WorkerSetup& setup, const std::string& device, bool may_estimate,
                             int descriptor, WorkerStatus& status, pid_t supervisor) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  if (getppid() != supervisor) _exit(1);
  // A terminal sends SIGINT and SIGHUP to the supervisor too, which stops the run. A SIGTERM to
  // this worker alone ends it, and the supervisor replaces it.
  set_handler({SIGINT, SIGHUP}, SIG_IGN);
  set_handler({SIGTERM}, SIG_DFL);
  record_crashed_stage_in(status);
  WorkerSocket socket(descriptor);
  serve(setup, device, may_estimate, socket, status);
  _exit(0);
}

}  // namespace

WorkerProcess::WorkerProcess(const WorkerSetup& setup, const std::string& device,
                             bool may_estimate) {
  const auto start_error = [] {
    return std::system_error(errno, std::generic_category(), "cannot start a worker");
  };
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throw start_error();
  socket.emplace(ends[0]);
  const WorkerSocket theirs(ends[1]);
  const pid_t supervisor = getpid();
  static_cast<void>(std::fflush(nullptr));
  const pid_t id = fork();
  if (id < 0) throw start_error();
  if (id == 0) run_worker(setup, device, may_estimate, ends[1], *status, supervisor);
  id_ = id;
}

void WorkerProcess::request_exit() const { shutdown(socket->descriptor(), SHUT_WR); }

std::string WorkerProcess::end() {
  if (id_ == 0) return "";
  const pid_t id = std::exchange(id_, 0);
  kill(id, SIGKILL);
  // A process that is stuck in a driver or on a lost disk may never end, so the wait is limited.
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  int wait_status = 0;
  while (waitpid(id, &wait_status, WNOHANG) == 0) {
    if (std::chrono::steady_clock::now() > deadline) return "the worker got stuck";
    std::this_thread::sleep_for(1ms);
  }
  if (WIFEXITED(wait_status)) {
    return fmt::format("the worker exited with status {}", WEXITSTATUS(wait_status));
  }
  if (WTERMSIG(wait_status) == SIGKILL) {
    return "the worker was killed, as happens when memory runs out";
  }
  const std::string stage = status->crashed_in.data();
  return fmt::format("crashed with signal {}, {}{}", WTERMSIG(wait_status),
                     strsignal(WTERMSIG(wait_status)),
                     stage.empty() ? "" : " (stage \"" + stage + "\")");
}

StopRequest& stop_on_signals() {
  static const std::shared_ptr<StopRequest> stop = make_in_shared_memory<StopRequest>();
  struct sigaction action {};
  action.sa_handler = [](int signal) {
    stop->signal = signal;
    stop->is_set = true;
  };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  struct sigaction hang_up {};
  sigaction(SIGHUP, nullptr, &hang_up);
  if (hang_up.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);  // nohup ignores it.
  set_handler({SIGPIPE, SIGXFSZ}, SIG_IGN);  // A failed write to the log must not end the run.
  set_handler({SIGCHLD}, SIG_DFL);           // If SIGCHLD is ignored, workers leave no exit status.
  return *stop;
}

}  // namespace headrace
