// Matches up the messages that arrive on a stage's input ports.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "pipeline/plan.hpp"
#include "runtime/message.hpp"
#include "runtime/nodes/sequencer.hpp"

namespace headrace {

/// A `Call` holds the arguments of one call of a stage: a message for each link.
struct Call {
  MessageHeader header;
  Credit credit;  ///< It outlives the inputs, as in `Message`.
  std::vector<Message> inputs;
  std::shared_ptr<Stream> stream;
};

/// A joiner turns the messages of a stage's links into calls.
class Joiner {
 public:
  using Take = std::function<void(const Call&)>;

  virtual ~Joiner() = default;

  /// Calls `take` for each call that this message has made ready. `port` counts the links.
  virtual void add(std::size_t port, Message message, const Take& take) = 0;
};

/// Joins a stage's streams by position, adds its single values, and restores order if asked.
class InputJoiner final : public Joiner {
 public:
  InputJoiner(std::span<const Link> ports, bool in_order, std::atomic<std::size_t>& waiting_bytes);

  void add(std::size_t port, Message message, const Take& take) override;

 private:
  struct Partial {
    Call call;
    std::size_t arrived = 0;
    std::vector<WaitingBytes> waiting;
  };

  void add_single(std::size_t port, Message message, const Take& take);
  void complete(Partial partial, const Credit& credit, const Take& take);

  std::span<const Link> ports_;
  bool in_order_;
  std::atomic<std::size_t>& waiting_bytes_;
  std::size_t streams_;
  std::size_t singles_missing_;
  std::vector<Message> singles_;
  std::map<Position, Partial> partial_;
  Sequencer<Partial> order_;
};

}  // namespace headrace
