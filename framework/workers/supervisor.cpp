#include "workers/supervisor.hpp"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <list>

#include "workers/post.hpp"

namespace headrace {
namespace {

using Kind = Outcome::Kind;

constexpr int tick_milliseconds = 100;
constexpr double seconds_between_tries = 0.25;
/// For stages to give up once the halt is called. Slurm and Kubernetes kill after 30.
constexpr double seconds_of_grace = 5;
/// The driver may have to compile for a new GPU.
constexpr double least_seconds_to_start = 600;
constexpr double most_seconds_to_estimate = 10;

class Supervisor {
 public:
  Supervisor(const Assignment& assignment, Onlooker& onlooker)
      : assignment_(assignment),
        settings_(assignment.settings),
        onlooker_(onlooker),
        waiting_(assignment.tasks.begin(), assignment.tasks.end()) {}

  std::optional<std::string> run() {
    start(posts_.emplace_back(Post{settings_.device}));
    for (auto before = std::chrono::steady_clock::now(); !is_over();) {
      hand_out();
      listen();
      // Time in which the whole run was suspended is not held against any input.
      const auto now = std::chrono::steady_clock::now();
      pass_time(min(std::chrono::duration<double>(now - std::exchange(before, now)).count(), 1.0));
    }
    dismiss_all();
    return fault_;
  }

 private:
  bool is_halted() const { return assignment_.halt.is_called; }
  const FoundInput& input_of(const Task& task) const { return assignment_.inputs[task.input]; }

  bool is_over() const {
    const auto is_idle = [&](const Post& post) {
      return post.seated.empty() && (is_halted() || (post.suspects.empty() && !post.accused));
    };
    return std::ranges::all_of(posts_, is_idle) &&
           (is_halted() ||
            (posts_.front().has_worked && waiting_.empty() && crowded_.empty() && locked_.empty()));
  }

  void halt_for(const std::string& fault) {
    if (!fault_) fault_ = fault;
    assignment_.halt.is_called = true;
  }

  void start(Post& post) {
    post.jobs = 0;
    post.starting_seconds = 0;
    post.process = std::make_unique<WorkerProcess>(assignment_, post.device, may_estimate_);
  }

  /// One task to each post in turn, so that few inputs spread over many GPUs.
  void hand_out() {
    for (bool has_given = !is_halted(); std::exchange(has_given, false);) {
      for (Post& post : posts_) {
        if (!post.has_room(settings_.jobs > 0)) continue;
        std::deque<Task>& queue =
            !post.suspects.empty() ? post.suspects : (waiting_.empty() ? crowded_ : waiting_);
        const bool must_be_alone = &queue != &waiting_;
        if (queue.empty()) continue;
        if (!post.seated.empty() && (must_be_alone || queue.size() <= starting_posts())) continue;
        post.seat(queue.front(), must_be_alone || post.jobs == 1 || assignment_.tasks.size() == 1);
        queue.pop_front();
        has_given = true;
      }
    }
  }

  std::size_t starting_posts() const {
    return std::ranges::count_if(posts_,
                                 [](const Post& post) { return post.process && post.jobs == 0; });
  }

  void listen() {
    std::vector<pollfd> lines;
    lines.reserve(posts_.size());
    for (const Post& post : posts_) {
      lines.push_back({post.process ? post.process->line->descriptor() : -1, POLLIN, 0});
    }
    if (poll(lines.data(), lines.size(), tick_milliseconds) <= 0) return;
    auto post = posts_.begin();
    for (const pollfd& line : lines) {
      if (line.revents != 0) hear(*post);
      ++post;
    }
  }

  void hear(Post& post) {
    if (!post.process->line->listen()) return replace(post);
    while (const auto letter = post.process->line->next()) {
      if (const auto* farewell = std::get_if<Farewell>(&*letter)) {
        return replace(post, farewell->reason);
      }
      if (const auto* reply = std::get_if<Reply>(&*letter)) {
        take(post, *reply);
      } else if (const auto& greeting = std::get<Greeting>(*letter); greeting.failure.empty()) {
        welcome(post, greeting);
      } else {
        return give_up(post, greeting.failure, greeting.is_usage);
      }
    }
  }

  void welcome(Post& post, const Greeting& greeting) {
    post.jobs = greeting.jobs;
    post.most_jobs = greeting.most_jobs;
    if (const auto accused = std::exchange(post.accused, std::nullopt)) {
      conclude(accused->first, {Kind::failed, accused->second});
    }
    if (std::exchange(post.has_worked, true)) return;
    onlooker_.started(greeting.device);
    if (&post != &posts_.front()) return;
    // From here on a worker that finds no GPU has lost it, and does not take the CPU instead.
    const auto device_of = [&](int worker) -> std::string {
      if (greeting.gpus == 0) return "cpu";
      return settings_.device.starts_with("cuda:") ? settings_.device
                                                   : fmt::format("cuda:{}", worker % greeting.gpus);
    };
    post.device = device_of(0);
    for (int worker = 1; worker < greeting.workers; ++worker) {
      start(posts_.emplace_back(Post{device_of(worker)}));
    }
  }

  /// For a worker that cannot start.
  void give_up(Post& post, const std::string& reason, bool is_usage) {
    post.process.reset();
    if (post.has_worked) return halt_for(fmt::format("{} was lost: {}", post.device, reason));
    if (&post != &posts_.front()) return onlooker_.remark("Going on without a worker: " + reason);
    if (is_usage) throw UsageError(reason);
    throw Error(reason);
  }

  void take(Post& post, const Reply& reply) {
    const Post::Seated seated = post.seated.extract(reply.seat).mapped();
    onlooker_.traced(reply.trace);
    switch (reply.outcome.kind) {
      case Kind::interrupted: return;
      case Kind::machine_fault: return halt_for(reply.outcome.reason);
      case Kind::locked: return locked_.push_back(seated.task);
      case Kind::out_of_resources:
        if (!seated.is_alone) return crowded_.push_back(seated.task);
        return conclude(seated.task, {Kind::failed, reply.outcome.reason});
      default: return conclude(seated.task, reply.outcome);
    }
  }

  void conclude(const Task& task, const Outcome& outcome) {
    onlooker_.ended(input_of(task), outcome);
    if (outcome.kind != Kind::failed) return;
    if (const auto fault = assignment_.results.note_failure(input_of(task), outcome.reason)) {
      halt_for(*fault);
    }
  }

  /// Ends a worker that is dead, ruined or hung. An input is blamed only if it ran alone. If some
  /// have `stalled`, the others are not even suspected.
  void replace(Post& post, std::string reason = "", const std::vector<int>& stalled = {}) {
    const std::string death = post.process->end();
    if (reason.empty()) reason = death;
    // An input has crashed or hung the estimate. It will do so again when it runs, and fail alone.
    if (post.process->board->is_estimating && std::exchange(may_estimate_, false)) {
      return start(post);
    }
    if (std::exchange(post.jobs, 0) == 0) return give_up(post, "while starting, " + reason, false);
    for (const auto& [seat, each] : std::exchange(post.seated, {})) {
      assignment_.results.clear_up(input_of(each.task));
      if (!stalled.empty() && std::ranges::count(stalled, seat) == 0) {
        waiting_.push_front(each.task);
      } else if (each.had_company) {
        post.suspects.push_back(each.task);
      } else {
        post.accused = {each.task, reason};
      }
    }
    post.process.reset();
    if (is_halted()) return;
    if (!post.accused) {
      onlooker_.remark(fmt::format("Replacing a worker, and trying its inputs again: {}", reason));
    }
    start(post);
  }

  void pass_time(double seconds) {
    if (is_halted()) halted_seconds_ += seconds;
    std::vector<std::pair<const FoundInput*, const Progress*>> running;
    for (Post& post : posts_) {
      if (post.process) watch(post, seconds);
      for (const auto& [seat, each] : post.seated) {
        running.emplace_back(&input_of(each.task), &post.process->board->seats.at(seat).progress);
      }
    }
    onlooker_.tick(running);
    if (locked_.empty() || !waiting_.empty()) return;
    locked_seconds_ += seconds;
    if (locked_seconds_ < seconds_between_tries) return;
    if (!std::exchange(has_said_locked_, true)) {
      onlooker_.remark(fmt::format("Waiting for another run, which is at work on {}",
                                   input_of(locked_.front()).title()));
    }
    locked_seconds_ = 0;
    waiting_.swap(locked_);
  }

  void watch(Post& post, double seconds) {
    if (halted_seconds_ > seconds_of_grace && !post.seated.empty()) return replace(post);
    post.starting_seconds += seconds;
    if (post.process->board->is_estimating && post.starting_seconds > most_seconds_to_estimate) {
      return replace(post);
    }
    if (post.jobs == 0 && post.starting_seconds > max(least_seconds_to_start, settings_.timeout)) {
      return replace(post, "the worker hung");
    }
    const std::vector<int> stalled = post.watch(seconds, settings_.timeout);
    if (stalled.empty()) return;
    replace(
        post,
        fmt::format("hung, with no progress for {} s; --timeout allows more", settings_.timeout),
        stalled);
  }

  /// All at once, since each takes a while to give its GPU back.
  void dismiss_all() {
    for (const Post& post : posts_) {
      if (post.jobs > 0) post.process->dismiss();
    }
    for (const Post& post : posts_) {
      pollfd line{post.jobs > 0 ? post.process->line->descriptor() : -1, POLLIN, 0};
      if (post.jobs > 0) poll(&line, 1, static_cast<int>(1000 * seconds_of_grace));
    }
  }

  const Assignment& assignment_;
  const WorkerSettings& settings_;
  Onlooker& onlooker_;
  std::list<Post> posts_;
  std::deque<Task> waiting_;
  /// They run alone at the end, when no worker need be emptied for them.
  std::deque<Task> crowded_;
  std::deque<Task> locked_;  ///< By other runs. They are tried again when nothing else is left.
  double locked_seconds_ = 0;
  bool has_said_locked_ = false;
  bool may_estimate_ = true;
  double halted_seconds_ = 0;
  std::optional<std::string> fault_;
};

}  // namespace

std::optional<std::string> supervise(const Assignment& assignment, Onlooker& onlooker) {
  return Supervisor(assignment, onlooker).run();
}

}  // namespace headrace
