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

constexpr std::array crashes = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};

void handle(std::initializer_list<int> signals, void (*handler)(int)) {
  for (const int signal : signals) static_cast<void>(std::signal(signal, handler));
}

void name_crashed_stage_on(Board& board) {
  static Board* own = &board;
  static std::array<struct sigaction, NSIG> earlier;
  struct sigaction action {};
  action.sa_handler = [](int signal) {
    if (const char* name = Span::innermost()) {
      std::strncpy(own->crashed_in.data(), name, own->crashed_in.size() - 1);
    }
    sigaction(signal, &earlier[signal], nullptr);
    static_cast<void>(raise(signal));
  };
  for (const int signal : crashes) sigaction(signal, &action, &earlier[signal]);
}

/// An exception must end the worker, and not unwind into its copy of the supervisor.
// NOLINTNEXTLINE(bugprone-exception-escape)
[[noreturn]] void become_worker(const Assignment& assignment, const std::string& device,
                                bool may_estimate, int socket, Board& board,
                                pid_t supervisor) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  if (getppid() != supervisor) _exit(1);
  // A terminal signals the supervisor too. One that is meant for this worker alone only replaces
  // it.
  handle({SIGINT, SIGHUP}, SIG_IGN);
  handle({SIGTERM}, SIG_DFL);
  name_crashed_stage_on(board);
  Line line(socket);
  serve(assignment, device, may_estimate, line, board);
  _exit(0);
}

}  // namespace

WorkerProcess::WorkerProcess(const Assignment& assignment, const std::string& device,
                             bool may_estimate) {
  const auto refuse = [] {
    return std::system_error(errno, std::generic_category(), "cannot start a worker");
  };
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throw refuse();
  line.emplace(ends[0]);
  const Line theirs(ends[1]);
  const pid_t supervisor = getpid();
  static_cast<void>(std::fflush(nullptr));
  const pid_t id = fork();
  if (id < 0) throw refuse();
  if (id == 0) become_worker(assignment, device, may_estimate, ends[1], *board, supervisor);
  id_ = id;
}

void WorkerProcess::dismiss() const { shutdown(line->descriptor(), SHUT_WR); }

std::string WorkerProcess::end() {
  if (id_ == 0) return "";
  const pid_t id = std::exchange(id_, 0);
  kill(id, SIGKILL);
  // One that is stuck in a driver or on a lost disk cannot be waited for.
  using namespace std::chrono_literals;
  const auto give_up = std::chrono::steady_clock::now() + 60s;
  int status = 0;
  while (waitpid(id, &status, WNOHANG) == 0) {
    if (std::chrono::steady_clock::now() > give_up) return "the worker got stuck";
    std::this_thread::sleep_for(1ms);
  }
  if (WIFEXITED(status)) {
    return fmt::format("the worker exited with status {}", WEXITSTATUS(status));
  }
  if (WTERMSIG(status) == SIGKILL) return "the worker was killed, as happens when memory runs out";
  const std::string stage = board->crashed_in.data();
  return fmt::format("crashed with signal {}, {}{}", WTERMSIG(status), strsignal(WTERMSIG(status)),
                     stage.empty() ? "" : " (stage \"" + stage + "\")");
}

Halt& halt_on_signals() {
  static const std::shared_ptr<Halt> halt = make_in_shared_memory<Halt>();
  struct sigaction action {};
  action.sa_handler = [](int signal) {
    halt->signal = signal;
    halt->is_called = true;
  };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  struct sigaction hang_up {};
  sigaction(SIGHUP, nullptr, &hang_up);
  if (hang_up.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);  // nohup ignores it.
  handle({SIGPIPE, SIGXFSZ}, SIG_IGN);  // A log that cannot be written is no reason to stop.
  handle({SIGCHLD}, SIG_DFL);           // If it is ignored, workers leave no status.
  return *halt;
}

}  // namespace headrace
