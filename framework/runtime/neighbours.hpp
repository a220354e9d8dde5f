#pragma once

#include <headrace/stage.hpp>
#include <map>
#include <optional>
#include <vector>

#include "runtime/message.hpp"

namespace headrace {

/// Gives each message the rows on either side of it as soon as they exist, in whatever order
/// messages come. Of each unbroken stretch of the stream it keeps only the two ends.
class Neighbours {
 public:
  Neighbours(const Stage& stage, std::atomic<std::size_t>& waiting_bytes)
      : stage_(stage), waiting_bytes_(waiting_bytes) {}

  /// Returns the messages that this one has made ready. They take its ticket.
  std::vector<Message> add(const Message& message);

 private:
  struct Entry {
    Item item;
    std::optional<Message> pending;
    Waiting waiting;
  };
  struct Stretch {
    std::vector<Entry> entries;
    Position next;
    bool starts_stream = false;
    bool ends_stream = false;
  };

  Stretch& merge(Position position, Stretch stretch);
  void release(Stretch& stretch, std::vector<Message>& ready) const;
  void drop_middle(Stretch& stretch) const;

  const Stage& stage_;
  bool knows_margin_ = false;
  Margin margin_;
  std::atomic<std::size_t>& waiting_bytes_;
  std::map<Position, Stretch> stretches_;  ///< By first position.
};

}  // namespace headrace
