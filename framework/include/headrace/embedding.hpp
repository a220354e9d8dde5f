// Running pipelines inside another program. Whatever goes wrong throws an `Error`.
#pragma once

#include <functional>
#include <headrace/context.hpp>
#include <headrace/report.hpp>
#include <map>

namespace headrace {

/// One entry under `stages:`.
struct Step {
  std::string use{};
  std::string from{};
  std::map<std::string, std::string> ports{};  ///< In place of `from`, for several inputs.
  std::map<std::string, std::string> with{};
  std::string device{};
};

/// A description, which can be copied and run any number of times. It is checked when it starts.
class HEADRACE_API Pipeline {
 public:
  /// A YAML file, or the name of an installed pipeline.
  static Pipeline load(std::string file_or_name);
  static Pipeline parse(std::string yaml);

  /// As `--set` does.
  Pipeline& set(const std::string& name, const std::string& value);

  /// Adds a stage, or replaces the one of that name.
  Pipeline& add(std::string name, Step step);

  /// The same for a stage of this program, `S(arguments...)`. It runs on the GPU if nvcc compiles
  /// it or the step says so.
  template <class S, class... Arguments>
  Pipeline& add(std::string name, Step step, Arguments... arguments) {
    if (HEADRACE_ON_CUDA != 0) step.device = name_of(Device::cuda);
    parts_.push_back(
        {std::move(name), std::move(step), [=] { return std::make_unique<S>(arguments...); }});
    return *this;
  }

  /// Takes a stage out, such as a writer whose files are not wanted.
  Pipeline& remove(std::string name);

  /// Adds a source that `Running::push` feeds. It also feeds the links `from: $name`.
  template <class T>
  Pipeline& inlet(std::string name) {
    parts_.push_back({std::move(name), {}, nullptr, &T::type});
    return *this;
  }

  /// Shows each batch of an output to `look`, in order, on one of the host's threads. Its buffers
  /// are on `where` and complete. A copy of the batch shares them, and keeps them alive.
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

 private:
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
};

struct HostSettings {
  std::string device = "auto";  ///< Or cpu, cuda or cuda:N.
  int threads = 0;              ///< 0 for all cores.
  std::vector<std::string> plugin_paths{};
};

/// The threads, the GPU and the decoders that a program's runs share. Safe on any thread.
class HEADRACE_API Host {
 public:
  explicit Host(const HostSettings& settings = {});

  /// Where stages run if they can.
  Device device() const;

  /// The program's own memory, aligned to 16 bytes, as a batch's buffer. Nothing is copied, so it
  /// must stay as it is until Headrace lets go of `owner`, or without one until the run has
  /// finished. Device memory is read after the work that `written_on` has queued so far.
  Buffer borrow(std::span<const std::byte> bytes, Device where,
                std::shared_ptr<const void> owner = nullptr,
                CUstream_st* written_on = nullptr) const;

  /// From start to finish, for a pipeline with no inlets.
  RunReport run(const Pipeline& pipeline, const std::filesystem::path& input = {},
                const std::filesystem::path& folder = {}) const;

 private:
  friend class Running;

  struct Parts;
  std::shared_ptr<Parts> parts_;
};

/// One run, which goes on in the background. Destroying it before `finish` gives it up.
class HEADRACE_API Running {
 public:
  /// `input` is what `$input` stands for. Result files appear together in `folder`, which must be
  /// new or empty.
  Running(const Host& host, const Pipeline& pipeline, const std::filesystem::path& input = {},
          const std::filesystem::path& folder = {});
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running();

  /// Blocks while the stages are behind. Inlets that meet in one stage must be pushed in turn.
  template <class T>
  void push(const std::string& inlet, T batch) {
    push(inlet, T::type, Item::of(std::move(batch)));
  }

  /// Ends the inlets' streams, and waits for all stages.
  RunReport finish();

 private:
  void push(const std::string& inlet, const DataType& type, Item item);

  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace headrace
