// A stage at work on one input.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/message.hpp"
#include "runtime/session.hpp"

namespace headrace {

using Receiver = std::function<void(const Message&)>;

/// What sources and other stages have in common: the instance, its outputs, its state, its time.
class Node {
 public:
  Node(Session& its_session, const PlannedStage& its_plan, Device its_device,
       std::unique_ptr<Stage> its_stage);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  virtual ~Node() = default;

  /// `receiver` gets the output's messages, with their buffers on `where`.
  void connect(std::size_t output, Device where, Receiver receiver);
  void start();
  bool finished() const { return finished_; }
  double seconds() const;

  /// Holds a `Gives::once` output until the stage has finished.
  void keep(std::size_t output, Item item);
  /// Null in a run without a GPU.
  std::shared_ptr<Stream> lease_stream() const;
  /// Orders `stream` after `start` and before `finish`, which may share device state with it.
  void enlist(const std::shared_ptr<Stream>& stream);

  /// For `Context::require_memory` and `claim_memory`.
  void require_memory(std::uint64_t bytes);
  bool claim_memory(std::uint64_t bytes, Device where);

  Session& session;
  const PlannedStage& planned;
  const Device device;
  const std::unique_ptr<Stage> stage;
  Shelf state;

 protected:
  /// Sends each streaming output's item, or word that there is none, in copies of `envelope`.
  void send(const Message& envelope, std::span<Item> items);
  void finish();

  /// For `start`, `finish` and calls in stream order.
  const std::shared_ptr<Stream> home;
  std::unique_ptr<Stopwatch> stopwatch;  ///< Null unless the device does the timing.
  std::atomic<std::int64_t> nanoseconds = 0;

 private:
  struct Outlet {
    std::array<std::vector<Receiver>, 2> receivers;  ///< By device.
    Item kept;
  };

  void deliver(const Outlet& outlet, Message message, const Item& item);

  std::vector<Outlet> outlets_;
  std::array<std::uint64_t, 2> claimed_{};  ///< Of the session's shares of memory, by device.
  std::mutex mutex_;
  std::vector<std::shared_ptr<Stream>> enlisted_;
  std::atomic<bool> finished_ = false;
};

}  // namespace headrace
