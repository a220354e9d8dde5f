// This file implements `--files-from` and `--shard`, which adjust a run's list of inputs.
#pragma once

#include <string>
#include <vector>

#include "collection/inputs.hpp"

namespace headrace {

/// Returns the paths in a list file, or on standard input if `file` is "-". The paths are separated
/// by line ends or by zero bytes.
std::vector<std::string> read_input_list(const std::string& file);

/// A shard is one of several parts of a collection. An input's name alone decides its shard.
struct Shard {
  /// Parses "I/N", or throws a `UsageError`.
  static Shard parse(const std::string& text);
  bool has(const FoundInput& input) const;

  std::uint64_t index = 0;
  std::uint64_t count = 1;
};

}  // namespace headrace
