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

/// A `Call` holds the arguments of one call of a stage: a message for each input port.
struct Call {
  MessageHeader header;
  std::vector<Message> inputs;
  std::shared_ptr<Stream> stream;
  Credit credit;
};

/// Joins a stage's streams by position, adds its single values, and restores order if asked.
class InputJoiner {
 public:
  using Take = std::function<void(const Call&)>;

  InputJoiner(std::span<const Link> ports, bool in_order, std::atomic<std::size_t>& waiting_bytes);

  /// Calls `take` for each call that this message has made ready.
  void add(std::size_t port, Message message, const Take& take);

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
