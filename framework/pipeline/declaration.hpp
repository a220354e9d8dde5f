// A pipeline file as it was written: well formed, but with no name looked up yet.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/problems.hpp"

namespace headrace {

/// `name: text`.
struct Entry {
  std::string name;
  Location name_where;
  std::optional<std::string> text;  ///< Missing if it was malformed, which has been reported.
  Location where;
};

struct DeclaredParam {
  std::string name;
  std::string help;
  std::optional<Entry> fallback;
};

struct DeclaredStage {
  std::string name;
  Location where;
  Entry use;
  std::vector<Entry> from;  ///< One entry with no name, if no port was named.
  std::vector<Entry> with;
  Entry device;
};

struct Declaration {
  std::string description;
  std::vector<DeclaredParam> params;
  std::vector<DeclaredStage> stages;
};

std::string read_pipeline_file(const std::filesystem::path& file);
Declaration parse_declaration(const std::string& text, const std::string& source,
                              Problems& problems);

}  // namespace headrace
