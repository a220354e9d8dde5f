// A declaration is a parsed pipeline file. It is well formed, but no name has been looked up yet.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/problems.hpp"

namespace headrace {

/// An entry is one `name: text` pair of the file.
struct Entry {
  /// Returns the param's name if the text is `$name`.
  std::optional<std::string> param() const {
    if (!text || !text->starts_with('$') || text->starts_with("$$")) return std::nullopt;
    return text->substr(1);
  }

  std::string name;
  Location name_where;
  std::optional<std::string> text;  ///< It is missing if the value was reported as malformed.
  Location where;
};

struct DeclaredParam {
  std::string name;
  std::string help;
  std::optional<Entry> fallback;
  std::optional<Entry> argument;  ///< The value that an outer pipeline passes in.
};

struct DeclaredStage {
  std::string name;
  Location where;
  Entry use;
  std::vector<Entry> from;  ///< If no port was named, this is one entry without a name.
  std::vector<Entry> with;
  Entry device;
  std::vector<Entry> when;  ///< The stage's own condition, and those of its parent stages.
};

struct Declaration {
  std::string description;
  std::vector<DeclaredParam> params;
  std::vector<DeclaredStage> stages;
  /// Maps the name of each inner pipeline to its output stage, which `from: NAME` stands for. The
  /// key "" gives this pipeline's own output stage.
  std::map<std::string, std::string> output_stages;
  /// The texts of the inner pipelines that are the user's own files, and not installed ones.
  std::string user_texts;
};

std::string read_pipeline_file(const std::filesystem::path& file);
Declaration parse_declaration(const std::string& text, const std::string& source,
                              Problems& problems);

}  // namespace headrace
