// Which inputs a run is given besides those on its command line, and which of them are its own.
#pragma once

#include <string>
#include <vector>

#include "collection/inputs.hpp"

namespace headrace {

/// The paths in a list file, or with "-" on standard input: one a line, or with zero bytes between.
std::vector<std::string> read_input_list(const std::string& file);

/// One of several parts of a collection. An input's name alone decides its part.
struct Shard {
  /// From I/N.
  static Shard parse(const std::string& text);
  bool has(const FoundInput& input) const;

  std::uint64_t index = 0;
  std::uint64_t count = 1;
};

}  // namespace headrace
