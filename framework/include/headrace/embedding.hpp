// This header lets another program run pipelines. Every failure throws an `Error`.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <headrace/context.hpp>
#include <headrace/report.hpp>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace headrace {

/// A step describes one stage, as an entry under `stages:` does in YAML.
struct Step {
  std::string use{};
  std::string from{};
  /// This replaces `from` if there are several inputs.
  std::map<std::string, std::string> ports{};
  std::map<std::string, std::string> with{};
  std::string device{};
  /// This replaces `from` for an input that takes a list of streams.
  std::vector<std::string> streams{};
};

/// A `Pipeline` is only a description, which can be copied and run any number of times. It is
/// checked when a run starts.
class HEADRACE_API Pipeline {
 public:
  /// Refers to a YAML file, or to an installed pipeline by its name. The file is read when a run
  /// starts.
  static Pipeline load(std::string file_or_name);
  /// Takes a pipeline's YAML as text.
  static Pipeline parse(std::string yaml);

  /// Gives a param or a `stage.option` a value, as `--set` does.
  Pipeline& set(const std::string& name, const std::string& value);

  /// Adds a stage, or replaces the one of that name.
  Pipeline& add(std::string name, Step step);

  /// Adds or replaces a stage that this program defines, and which is made as `S(arguments...)`. It
  /// runs on the GPU if nvcc compiles this call or the step says so.
  template <class S, class... Arguments>
  // NOLINTNEXTLINE(performance-unnecessary-value-param)
  Pipeline& add(std::string name, Step step, Arguments... arguments) {
    if (HEADRACE_ON_CUDA != 0) step.device = name_of(Device::cuda);
    parts_.push_back(
        {std::move(name), std::move(step), [=] { return std::make_unique<S>(arguments...); }});
    return *this;
  }

  /// Removes a stage, such as a writer whose files are not wanted.
  Pipeline& remove(std::string name);

  /// Adds a source that `Running::push` feeds. It also feeds the links `from: $name`.
  template <class T>
  Pipeline& inlet(std::string name) {
    parts_.push_back({std::move(name), {}, nullptr, &T::type});
    return *this;
  }

  /// Calls `look` with each batch of the output `from`, in order, on one of the `Host`'s threads.
  /// The batch's buffers are on `where`, and all writes to them have ended. A copy of the batch
  /// shares the buffers and keeps them alive.
  template <class T>
  Pipeline& take(const std::string& from, Device where, const std::function<void(const T&)>& look) {
    struct Take : Stage {
      explicit Take(std::function<void(const T&)> its_look) : look(std::move(its_look)) {}
      void process(Context& context) const override {
        context.wait();
        look(context.get(in));
      }
      Input<T> in{this, "batches", Need::in_order};
      std::function<void(const T&)> look;
    };
    parts_.push_back({"take " + std::to_string(parts_.size()),
                      {.from = from, .device = name_of(where)},
                      [look] { return std::make_unique<Take>(look); }});
    return *this;
  }

  /// Lets a run start over, as one on the command line may. A source can then take a quicker path
  /// that only rarely fails. The program's own stages must expect to see the first rows twice. It
  /// has no effect on a pipeline with inlets.
  Pipeline& allow_starting_over();

 private:
  friend class PipelinePlanner;
  friend class Running;

  struct Part {
    std::string name;
    Step step;
    std::function<std::unique_ptr<Stage>()> make = nullptr;
    const DataType* pushed = nullptr;
    bool is_removal = false;
  };

  std::string file_or_name_;
  std::string yaml_;
  std::vector<std::string> settings_;
  std::vector<Part> parts_;
  bool may_start_over_ = false;
};

struct HostSettings {
  std::string device = "auto";  ///< This is "auto", "cpu", "cuda" or "cuda:N".
  int threads = 0;              ///< The value 0 uses all cores.
  /// These folders are searched for further plugins.
  std::vector<std::string> plugin_paths{};
};

/// A `Host` owns the threads, the GPU and the cached services, such as decoders, that a program's
/// runs share. Any thread may use it.
class HEADRACE_API Host {
 public:
  explicit Host(const HostSettings& settings = {});

  /// Returns the device that stages run on if they support it.
  Device device() const;

  /// Hands the GPU memory that finished runs have left back to the driver, so that other libraries
  /// can have it. Up to `kept_bytes` stay, which saves the next run some time.
  void release_memory(std::size_t kept_bytes = 0) const;

  /// Wraps the program's own memory as a buffer for a batch. Nothing is copied, so the memory must
  /// not change until Headrace releases `owner` or, if there is no owner, until the run has
  /// finished. Device memory is read after the work that is queued on `written_on` so far. Throws
  /// unless the memory is aligned to 16 bytes, or if it is device memory and the host has no GPU.
  Buffer borrow(std::span<const std::byte> bytes, Device where,
                std::shared_ptr<const void> owner = nullptr,
                CUstream_st* written_on = nullptr) const;

  /// Runs a pipeline that has no inlets, and returns when it has finished. The arguments are those
  /// of `Running`.
  RunReport run(const Pipeline& pipeline, const std::filesystem::path& input = {},
                const std::filesystem::path& folder = {}) const;

 private:
  friend class Running;
  friend class StageCall;

  struct Parts;
  std::shared_ptr<Parts> parts_;
};

/// A `Running` is one run of a pipeline, which goes on in the background. Destroying it before
/// `finish` cancels the run.
class HEADRACE_API Running {
 public:
  /// Checks the pipeline and starts it. `input` is the value of `$input`. The result files appear
  /// all at once in `folder`, which must be new or empty.
  Running(const Host& host, const Pipeline& pipeline, const std::filesystem::path& input = {},
          const std::filesystem::path& folder = {});
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running();

  /// Sends a batch to an inlet, and blocks while the stages are behind. If several inlets feed one
  /// stage, push to them in turn. Throws if the batch has the wrong type or buffer sizes, or if the
  /// run has failed or finished.
  template <class T>
  void push(const std::string& inlet, T batch) {
    push(inlet, T::type, Item::of(std::move(batch)));
  }

  /// Waits at most this long, and returns whether the run has ended, if only by failing.
  bool wait_for(std::chrono::milliseconds time) const;
  /// Asks the stages to stop, and returns at once. `finish` then throws `Cancelled`.
  void cancel();

  /// Ends the inlets' streams and waits for all stages. Throws if the run has failed.
  RunReport finish();

 private:
  void push(const std::string& inlet, const DataType& type, Item item);

  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace headrace
