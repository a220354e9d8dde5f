// The messages between a supervisor and a worker, and the socket that carries them.
#pragma once

#include <optional>
#include <variant>

#include "collection/results.hpp"

namespace headrace {

/// A worker's first message.
struct Greeting {
  std::string failure;    ///< Why it cannot work; else empty.
  std::string device;     ///< For people.
  int gpus = 0;           ///< That the run may use.
  int workers = 1;        ///< That the run should have.
  int jobs = 1;           ///< Inputs that it can take at once.
  int most_jobs = 1;      ///< The same, if a source asks for more.
  bool is_usage = false;  ///< Whether the failure is the command's.
};

struct Order {
  int seat = 0;
  std::size_t input = 0;
  bool is_alone = false;  ///< Nothing will run beside it.
};

struct Reply {
  int seat = 0;
  Outcome outcome;
  std::string trace;
};

/// A worker's last message, if its GPU's context is ruined.
struct Farewell {
  std::string reason;
};

using Letter = std::variant<Greeting, Order, Reply, Farewell>;

/// One end of a socket.
class Line {
 public:
  explicit Line(int descriptor) : descriptor_(descriptor) {}
  Line(const Line&) = delete;
  Line& operator=(const Line&) = delete;
  ~Line();

  int descriptor() const { return descriptor_; }

  /// Does nothing if the other end has gone. One thread at a time.
  void send(const Letter& letter) const;

  /// Takes in what has come, waiting until something has. False if the other end has gone.
  bool listen();
  /// The next message that has come whole.
  std::optional<Letter> next();

 private:
  int descriptor_;
  std::string received_;
};

}  // namespace headrace
