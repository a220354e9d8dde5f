// A stage and its ports.
#pragma once

#include <cstdint>
#include <headrace/batch.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace headrace {

class Context;
class Environment;
class Feed;
class InputPort;
class OutputPort;
class Setting;

/// Rows of the stream that a stage wants to see on either side of each batch.
struct Margin {
  std::size_t before = 0;
  std::size_t after = 0;
};

/// The rough size of what a source will read. Every stage downstream is shown the same figures.
struct Workload {
  double rows = 0;      ///< Frames or points.
  double elements = 0;  ///< Pixels, points or voxels.
};
/// One workload for each of a stage's inputs.
using Workloads = std::span<const Workload>;

/// What a source expects of its input, for `--device auto`.
struct Estimate {
  Workload workload;
  /// The seconds by which the source itself is quicker on a GPU. This is negative where it only has
  /// more to copy there.
  double seconds_saved = 0;
  /// The seconds that a GPU costs once, however many such inputs there are, beyond starting CUDA.
  double start_seconds = 0;
  /// Whether the source keeps many CUDA streams busy with chains of kernels. For a large input CUDA
  /// is then started with all its hardware queues, which takes half a second longer.
  bool wants_many_queues = false;
};

/// One step of a pipeline. Declare ports and options as members, and override `process`.
/// Each input file gets its own instance.
class HEADRACE_API Stage {
 public:
  Stage() = default;
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  virtual ~Stage() = default;

  /// Runs before any data flows.
  virtual void start(Context& /*context*/) const {}
  /// Runs for each batch, on several threads at once unless an input asks for `Need::in_order`.
  virtual void process(Context& /*context*/) const {}
  /// Runs after the last batch, and may put the outputs that are `Gives::once`.
  virtual void finish(Context& /*context*/) const {}
  /// How far the inputs with `Need::neighbours` look, judged from any one batch of the stream.
  virtual Margin margin(const Batch& /*sample*/) const { return {.before = 1}; }
  /// About how long one CPU core would take over this stage, given its options. `--device auto`
  /// starts a GPU only if that saves time. The default suits a stage that does a lot of arithmetic.
  virtual double cpu_seconds(Workloads in) const { return 50e-9 * in[0].elements; }

  const std::vector<const InputPort*>& inputs() const { return inputs_; }
  const std::vector<const OutputPort*>& outputs() const { return outputs_; }
  const std::vector<Setting*>& settings() const { return settings_; }

 private:
  friend InputPort;
  friend OutputPort;
  friend Setting;
  std::vector<const InputPort*> inputs_;
  std::vector<const OutputPort*> outputs_;
  std::vector<Setting*> settings_;
};

/// A stage with no inputs. `produce` has a thread of its own, so it may block.
class HEADRACE_API Source : public Stage {
 public:
  virtual void produce(Feed& feed) const = 0;
  /// Sizes the input up from its header, before any device is started. If a source gives no
  /// estimate, `--device auto` takes the GPU.
  virtual std::optional<Estimate> estimate(const Environment& /*environment*/) const {
    return std::nullopt;
  }
};

enum class Need : std::uint8_t {
  any_order,     ///< Batches as they come, several at once.
  neighbours,    ///< The same, with `Context::before` and `Context::after`.
  in_order,      ///< One batch at a time, in the stream's order.
  whole_stream,  ///< All rows as one batch. Only for light types.
  optional,  ///< As `any_order`, but it reads as empty if nothing feeds it. Only the last input.
};

enum class Gives : std::uint8_t {
  each_batch,  ///< At most one batch for each that comes in.
  once,        ///< One value, which every batch of a later stage sees.
};

/// Where an output's buffers lie.
enum class Placement : std::uint8_t { with_stage, on_host };

class InputPort {
 public:
  InputPort(const InputPort&) = delete;
  InputPort& operator=(const InputPort&) = delete;

  const std::string name;
  const DataType& type;
  const Need need;
  const std::size_t index;

 protected:
  InputPort(Stage* stage, std::string its_name, const DataType& its_type, Need its_need)
      : name(std::move(its_name)), type(its_type), need(its_need), index(stage->inputs_.size()) {
    stage->inputs_.push_back(this);
  }
  ~InputPort() = default;
};

class OutputPort {
 public:
  OutputPort(const OutputPort&) = delete;
  OutputPort& operator=(const OutputPort&) = delete;

  const std::string name;
  const DataType& type;
  const Gives gives;
  const Placement placement;
  const std::size_t index;

 protected:
  OutputPort(Stage* stage, std::string its_name, const DataType& its_type, Gives what,
             Placement where)
      : name(std::move(its_name)),
        type(its_type),
        gives(what),
        placement(where),
        index(stage->outputs_.size()) {
    stage->outputs_.push_back(this);
  }
  ~OutputPort() = default;
};

template <class T>
class Input : public InputPort {
 public:
  Input(Stage* stage, std::string its_name, Need its_need = Need::any_order)
      : InputPort(stage, std::move(its_name), T::type, its_need) {}

  /// What the port reads as when its whole stream had no rows.
  const T empty = T();
};

/// A stage's first output is the one that `from: stage` means.
template <class T>
class Output : public OutputPort {
 public:
  Output(Stage* stage, std::string its_name, Gives what = Gives::each_batch,
         Placement where = Placement::with_stage)
      : OutputPort(stage, std::move(its_name), T::type, what, where) {}
};

}  // namespace headrace
