// This file expands `$input` and placeholders such as {stem} in file options for a given input.
#include <headrace/random_file.hpp>
#include <map>

#include "io/file_names.hpp"
#include "pipeline/plan.hpp"
#include "pipeline/value_json.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;

/// Replaces the placeholders in one pass, so that braces in the input's own name stay as they are.
std::string expanded(std::string_view pattern,
                     const std::map<std::string_view, std::string>& placeholders) {
  std::string text;
  while (!pattern.empty()) {
    const auto found = placeholders.find(pattern.substr(0, pattern.find('}') + 1));
    text += found != placeholders.end() ? std::string_view(found->second) : pattern.substr(0, 1);
    pattern.remove_prefix(found != placeholders.end() ? found->first.size() : 1);
  }
  return text;
}

/// The stem is shortened where a part of the path would be too long with it.
std::string result_name(const fs::path& pattern, const std::string& stem) {
  fs::path name;
  for (const std::string part : pattern) {
    const std::size_t fixed = expanded(part, {{"{stem}", ""}}).size();
    const std::size_t stems = max<std::size_t>(expanded(part, {{"{stem}", "s"}}).size() - fixed, 1);
    const std::size_t room = (most_name_bytes - min(fixed, most_name_bytes)) / stems;
    name /= expanded(part, {{"{stem}", shortened(stem, room)}});
  }
  return name;
}

fs::path first_file_of(const WorkItem& input) {
  return input.files.empty() ? fs::path() : input.files.front();
}

/// An input that is not named after its one file, such as a series or a merged cloud, gives its
/// whole name.
std::string stem_of_whole(const WorkItem& input) {
  const fs::path name = fs::path(input.name).filename();
  const fs::path first = first_file_of(input).filename();
  return name.empty() || (input.files.size() == 1 && name == first) ? stem_of(first)
                                                                    : name.string();
}

fs::path path_with_stem(std::string_view pattern, const WorkItem& input, const std::string& stem) {
  const fs::path first = first_file_of(input);
  const fs::path folder = first.empty() ? fs::current_path() : fs::absolute(first).parent_path();
  return expanded(pattern, {{"{dir}", folder},
                            {"{folder}", (folder / "").lexically_normal().parent_path().filename()},
                            {"{name}", first.filename()},
                            {"{stem}", stem}});
}

}  // namespace

fs::path path_for(std::string_view pattern, const WorkItem& input) {
  return path_with_stem(pattern, input, stem_of(first_file_of(input)));
}

bool reads_only_other_files(const Plan& plan) {
  bool reads = false;
  for (const PlannedStage& stage : plan.stages) {
    for (std::size_t option = 0; option < stage.options.size(); ++option) {
      if (stage.info->options[option].kind != OptionKind::input_file) continue;
      if (stage.options[option].value == Value("")) continue;
      if (value_for(stage, option, "/a/a") != value_for(stage, option, "/b/b")) return false;
      reads = true;
    }
  }
  return reads;
}

Value value_for(const PlannedStage& stage, std::size_t option, const WorkItem& input) {
  const PlannedOption& planned = stage.options[option];
  const OptionKind kind = stage.info->options[option].kind;
  const bool is_file = kind == OptionKind::input_file || kind == OptionKind::result_file;
  if (!is_file || planned.value == Value("")) return planned.value;
  if (planned.is_input) return join_paths(input.files).string();
  const auto& pattern = std::get<std::string>(planned.value);
  if (kind == OptionKind::result_file) {
    const std::string stem = stem_of_whole(input);
    // The name goes into run.json, which holds only UTF-8.
    return result_name(pattern, stem.empty() ? "result" : as_utf8(stem));
  }
  // The first slices of different series, and the first frames of reels, often have the same name.
  if (const auto& reads = stage.info->options[option].reads;
      reads == "volume" || reads == "shot list") {
    return (planned.base / path_with_stem(pattern, input, stem_of_whole(input))).string();
  }
  return (planned.base / path_for(pattern, input)).string();
}

}  // namespace headrace
