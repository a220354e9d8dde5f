// This file parses YAML into a tree of text values, each of which knows where it was written.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "pipeline/problems.hpp"

namespace headrace {

struct YamlNode {
  enum class Kind : std::uint8_t { nothing, text, list, map };

  Kind kind = Kind::nothing;
  Location where;
  std::string text;
  std::vector<YamlNode> children;
  /// A map's child carries its key.
  std::string name;
  Location name_where;
};

inline constexpr std::size_t most_yaml_bytes = 1U << 20U;
inline constexpr std::size_t most_yaml_nodes = 20'000;
inline constexpr std::size_t most_yaml_depth = 32;

/// Adds repeated keys to `problems`, and stops on what cannot be parsed. Aliases are expanded.
YamlNode parse_yaml(std::string text, const std::string& source, Problems& problems);

}  // namespace headrace
