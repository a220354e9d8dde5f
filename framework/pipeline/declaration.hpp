// A pipeline file as it was written: well formed, but with no name looked up yet.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/problems.hpp"

namespace headrace {

/// `name: text`.
struct Entry {
  /// The name, if the text is `$name`.
  std::optional<std::string> param() const {
    if (!text || !text->starts_with('$') || text->starts_with("$$")) return std::nullopt;
    return text->substr(1);
  }

  std::string name;
  Location name_where;
  std::optional<std::string> text;  ///< Missing if it was malformed, which has been reported.
  Location where;
};

struct DeclaredParam {
  std::string name;
  std::string help;
  std::optional<Entry> fallback;
  std::optional<Entry> argument;  ///< What an outer pipeline gives it.
};

struct DeclaredStage {
  std::string name;
  Location where;
  Entry use;
  std::vector<Entry> from;  ///< One entry with no name, if no port was named.
  std::vector<Entry> with;
  Entry device;
  std::vector<Entry> when;  ///< Its own, and those of the stages that it is inside.
};

struct Declaration {
  std::string description;
  std::vector<DeclaredParam> params;
  std::vector<DeclaredStage> stages;
  /// What `from` means by the name of an inner pipeline; under "", by this one's.
  std::map<std::string, std::string> givers;
  /// The texts of the inner pipelines that are the user's own files, and not installed ones.
  std::string user_texts;
};

std::string read_pipeline_file(const std::filesystem::path& file);
Declaration parse_declaration(const std::string& text, const std::string& source,
                              Problems& problems);

}  // namespace headrace
