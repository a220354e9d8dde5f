// Restores the order of a stream.
#pragma once

#include <map>
#include <utility>

#include "runtime/message.hpp"

namespace headrace {

/// Calls `take` with the values in the order of their positions, and holds those that arrive early.
template <class T>
class Sequencer {
 public:
  template <class Take>
  void add(const MessageHeader& header, T value, Take take) {
    early_.emplace(header.position, std::pair(header.next(), std::move(value)));
    while (!early_.empty() && early_.begin()->first == next_) {
      auto due = early_.extract(early_.begin());
      next_ = due.mapped().first;
      take(due.mapped().second);
    }
  }

 private:
  Position next_;
  std::map<Position, std::pair<Position, T>> early_;
};

}  // namespace headrace
