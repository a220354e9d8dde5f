// Declares the messages that travel along the graph's edges.
#pragma once

#include <atomic>
#include <compare>
#include <cstdint>
#include <headrace/batch.hpp>
#include <memory>
#include <utility>

#include "device/gpu.hpp"

namespace headrace {

struct Position {
  std::uint64_t run = 0;
  std::uint64_t batch = 0;

  auto operator<=>(const Position&) const = default;
};

/// The header says where a message belongs in its stream. Every port carries exactly one message
/// for each position, with or without an item, so joins always complete and a gap always means "not
/// yet".
struct MessageHeader {
  Position position;
  bool ends_run = false;
  /// The stream's last message holds the number of its messages here, and all others hold 0.
  std::uint64_t total = 0;

  Position next() const {
    return ends_run ? Position{position.run + 1, 0} : Position{position.run, position.batch + 1};
  }
  bool ends_stream() const { return total != 0; }
  bool matches(const MessageHeader& other) const {
    return ends_run == other.ends_run && ends_stream() == other.ends_stream();
  }
};

/// A single value is a stream of one message.
inline constexpr MessageHeader single_value_header{{0, 0}, true, 1};

/// The source may send another batch when the last copy of a credit is gone. See `FlowControl`.
using Credit = std::shared_ptr<void>;

struct Message {
  MessageHeader header;
  /// It stands before the items, so that they are freed before the source may make more.
  Credit credit;
  Item item;
  Item before;
  Item after;
  /// All device work on one position goes to one CUDA stream, which orders it without events.
  std::shared_ptr<Stream> stream;
};

/// Adds the size of a waiting item to a total, for as long as this object lives.
class WaitingBytes {
 public:
  WaitingBytes() = default;
  WaitingBytes(std::atomic<std::size_t>& total, const Item& item)
      : total_(&total, Subtract{size_of(item)}) {
    total += total_.get_deleter().bytes;
  }

 private:
  struct Subtract {
    std::size_t bytes;
    void operator()(std::atomic<std::size_t>* total) const { *total -= bytes; }
  };

  static std::size_t size_of(const Item& item) {
    std::size_t bytes = 0;
    if (item) {
      for (const Buffer& buffer : item.batch->buffers) bytes += buffer.size();
    }
    return bytes;
  }

  std::unique_ptr<std::atomic<std::size_t>, Subtract> total_{nullptr, Subtract{0}};
};

}  // namespace headrace
