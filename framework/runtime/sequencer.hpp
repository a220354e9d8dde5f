#pragma once

#include <map>
#include <utility>

#include "runtime/message.hpp"

namespace headrace {

/// Hands on values in the order of their places.
template <class T>
class Sequencer {
 public:
  template <class Take>
  void add(const Place& place, T value, Take take) {
    early_.emplace(place.position, std::pair(place.next(), std::move(value)));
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
