// A node runs one stage on one input.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "runtime/message.hpp"
#include "runtime/session.hpp"

namespace headrace {

using Receiver = std::function<void(const Message&)>;

/// This base of `SourceNode` and `StageNode` holds the stage's instance, outputs, state and time.
class Node {
 public:
  Node(Session& its_session, const PlannedStage& its_plan, Device its_device,
       std::unique_ptr<Stage> its_stage);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  virtual ~Node() = default;

  /// `receiver` gets the output's messages. Their buffers are on `where`, or stay where they are if
  /// that is not given. `consumer` is the receiver's node, or null for an observer.
  void connect(std::size_t output, std::optional<Device> where, Receiver receiver,
               const Node* consumer);
  /// Implements `Feed::attributes_wanted`. It follows the stream through all outputs of `type`.
  std::optional<std::vector<std::string>> attributes_wanted(std::size_t output,
                                                            const DataType& type) const;
  /// Implements `Feed::is_needed`.
  bool is_needed_later(const RowKey& previous, const RowKey& row, const RowKind& kind) const;
  /// Returns the receiver of a link's messages. Call it once for each link.
  virtual Receiver input(std::size_t link) = 0;
  /// Starts the stage, unless it must wait for an option's value.
  void start();
  /// Returns the link that feeds a port, or the given one of a list port's links.
  std::optional<std::size_t> link_of(std::size_t port, std::size_t stream) const;
  /// See `Context::is_used`.
  bool is_used(std::size_t output) const;
  bool finished() const { return finished_; }
  double seconds() const;

  /// Holds a `Gives::once` output until the stage has finished.
  void hold_output(std::size_t output, Item item);
  /// Returns a CUDA stream, or null in a run without a GPU.
  std::shared_ptr<Stream> lease_stream() const;
  /// Orders `stream` after `start` and before `finish`, which may share device state with it.
  void attach_stream(const std::shared_ptr<Stream>& stream);

  /// These implement `Context::require_memory` and `Context::claim_memory`.
  void require_memory(std::uint64_t bytes);
  bool claim_memory(std::uint64_t bytes, Device where);

  Session& session;
  const PlannedStage& planned;
  const Device device;
  const std::unique_ptr<Stage> stage;
  ServiceRegistry state;

 protected:
  /// Sends a copy of `envelope` on each streaming output, with that output's item if there is one.
  void send(const Message& envelope, std::span<Item> items);
  /// Does `work`, and adds its time to the stage's. On a GPU, `stream` is the one that it uses.
  void timed(const std::shared_ptr<Stream>& stream, const std::function<void()>& work);
  void finish();
  /// Sets the options that come from ports, if there are any, and then starts the stage. Only the
  /// first call does anything. `inputs` has a message for each link.
  void start_with_options(std::span<const Message> inputs);

  /// `start`, `finish` and in-order calls use this CUDA stream.
  const std::shared_ptr<Stream> main_stream;
  std::unique_ptr<Stopwatch> stopwatch;  ///< This is null unless the GPU measures the time.
  std::atomic<std::int64_t> nanoseconds = 0;

 private:
  struct OutputState {
    std::map<std::optional<Device>, std::vector<Receiver>, std::greater<>> receivers;
    std::vector<const Node*> consumers;
    Item held;
  };

  void call_start();
  void deliver(const OutputState& output_state, Message message, const Item& item);

  std::vector<OutputState> outputs_;
  /// The stage has claimed these bytes of the session's reservations, indexed by device.
  std::array<std::uint64_t, 2> claimed_{};
  std::mutex mutex_;
  std::vector<std::shared_ptr<Stream>> attached_streams_;
  std::mutex start_mutex_;
  std::atomic<bool> awaits_options_;
  std::atomic<bool> finished_ = false;
};

}  // namespace headrace
