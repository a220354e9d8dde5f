#include "pipeline/yaml_tree.hpp"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>
#include <utility>

namespace headrace {
namespace {

using Kind = YamlNode::Kind;

/// Builds the tree from the parser's events, since yaml-cpp's own tree hides repeated keys and has
/// no limits.
class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(std::string source, Problems& problems)
      : source_(std::move(source)), problems_(problems) {}

  Location locate(const YAML::Mark& mark) const {
    return {source_, mark.line + 1, mark.column + 1};
  }
  YamlNode take_root() { return root_ ? std::move(*root_) : make(Kind::nothing, YAML::Mark()); }
  const Location& last_text() const { return last_text_; }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Subtree null{make(Kind::nothing, mark)};
    count_against_limits(null, mark);
    add(std::move(null), anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    last_text_ = locate(mark);
    Subtree scalar{make(Kind::text, mark)};
    scalar.node.text = value;
    scalar.bytes = value.size();
    count_against_limits(scalar, mark);
    add(std::move(scalar), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      problems_.stop(locate(mark), "this alias stands inside its own anchor");
    }
    count_against_limits(found->second, mark);
    add(found->second, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Kind::list, mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Kind::map, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Subtree {
    YamlNode node;
    std::size_t nodes = 1;
    std::size_t bytes = 0;
    std::size_t depth = 1;
  };
  struct Unfinished {
    Subtree tree;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::optional<YamlNode> key;
    std::map<std::string, int> key_lines;
  };

  YamlNode make(Kind kind, const YAML::Mark& mark) const {
    YamlNode node;
    node.kind = kind;
    node.where = locate(mark);
    return node;
  }

  void count_against_limits(const Subtree& tree, const YAML::Mark& mark) {
    nodes_ += tree.nodes;
    bytes_ += tree.bytes;
    if (nodes_ > most_yaml_nodes || bytes_ > most_yaml_bytes) {
      problems_.stop(locate(mark), fmt::format("the file comes to more than {} values or 1 MiB, "
                                               "counting what aliases repeat",
                                               most_yaml_nodes));
    }
    if (open_.size() + tree.depth > most_yaml_depth) {
      problems_.stop(locate(mark), fmt::format("values nest more than {} deep", most_yaml_depth));
    }
  }

  void open(Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    Subtree tree{make(kind, mark)};
    count_against_limits(tree, mark);
    open_.push_back({std::move(tree), anchor, std::nullopt, {}});
  }

  void close() {
    Unfinished done = std::move(open_.back());
    open_.pop_back();
    add(std::move(done.tree), done.anchor);
  }

  void add(Subtree tree, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = tree;
    if (open_.empty()) return add_document(std::move(tree.node));
    Unfinished& parent = open_.back();
    parent.tree.nodes += tree.nodes;
    parent.tree.bytes += tree.bytes;
    parent.tree.depth = std::max(parent.tree.depth, tree.depth + 1);
    if (parent.tree.node.kind == Kind::list) {
      parent.tree.node.children.push_back(std::move(tree.node));
    } else if (!parent.key) {
      parent.key = std::move(tree.node);
    } else {
      add_entry(parent, *std::exchange(parent.key, std::nullopt), std::move(tree.node));
    }
  }

  void add_document(YamlNode document) {
    if (document.kind == Kind::nothing) return;
    if (root_) {
      problems_.stop(document.where, "a second YAML document starts here; a file holds one");
    }
    root_ = std::move(document);
  }

  void add_entry(Unfinished& map, const YamlNode& key, YamlNode value) {
    if (key.kind != Kind::text) {
      return problems_.add(key.where, "a key must be a name; quote it if it is \"null\"");
    }
    const auto [earlier, is_new] = map.key_lines.emplace(key.text, key.where.line);
    if (!is_new) {
      return problems_.add(key.where,
                           fmt::format("\"{}\" is repeated; it is first given on line {}", key.text,
                                       earlier->second));
    }
    value.name = key.text;
    value.name_where = key.where;
    // The parser gives an empty value the position of the next token.
    if (value.kind == Kind::nothing) value.where = key.where;
    map.tree.node.children.push_back(std::move(value));
  }

  std::string source_;
  Problems& problems_;
  std::vector<Unfinished> open_;
  std::map<YAML::anchor_t, Subtree> anchors_;
  std::optional<YamlNode> root_;
  Location last_text_;
  std::size_t nodes_ = 0;
  std::size_t bytes_ = 0;
};

/// yaml-cpp 0.7 lets a quote swallow the rest of a file, unless the file ends in mid-line.
bool ends_inside_quote(const std::string& text) {
  try {
    YAML::Load(text.substr(0, text.find_last_not_of(" \t\r\n") + 1));
  } catch (const YAML::Exception& error) {
    return error.msg == YAML::ErrorMsg::EOF_IN_SCALAR;
  }
  return false;
}

/// Reports tabs, no-break spaces and Markdown fences, which come with pasted YAML. yaml-cpp's own
/// messages for them are misleading.
void refuse_paste_artefacts(const std::string& text, const std::string& source,
                            Problems& problems) {
  const std::string_view no_break = "\xc2\xa0";
  std::istringstream lines(text);
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    const std::size_t start = line.find_first_not_of(" \t\r");
    if (start == std::string::npos || line[start] == '#') continue;
    if (line.starts_with('\t')) {
      problems.stop({source, number, 1}, "indent with spaces; YAML does not allow tabs");
    }
    const std::size_t at = line.find(no_break);
    if (at != std::string::npos && (at == start || line[at - 1] == ':') &&
        line.find_first_of("\"'#") > at) {
      problems.stop({source, number, static_cast<int>(at) + 1},
                    "this is a no-break space; type a plain one");
    }
    if (line.starts_with("```")) problems.stop({source, number, 1}, "remove this Markdown fence");
  }
}

}  // namespace

YamlNode parse_yaml(std::string text, const std::string& source, Problems& problems) {
  // YAML lets a lone CR end a line, and yaml-cpp does not.
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  const std::string unclosed = "this quote is never closed";
  TreeBuilder builder(source, problems);
  refuse_paste_artefacts(text, source, problems);
  std::istringstream stream(text);
  try {
    YAML::Parser parser(stream);
    // A stray comma makes the parser find empty documents for ever.
    for (std::size_t documents = 0; parser.HandleNextDocument(builder); ++documents) {
      if (documents == most_yaml_depth) problems.stop({source, 1, 1}, "this is not valid YAML");
    }
  } catch (const YAML::Exception& error) {
    if (error.msg != YAML::ErrorMsg::EOF_IN_SCALAR && ends_inside_quote(text)) {
      problems.stop(builder.last_text(), unclosed);
    }
    problems.stop(builder.locate(error.mark), error.msg == YAML::ErrorMsg::EOF_IN_SCALAR
                                                  ? "the file ends inside a quote"
                                                  : "this is not valid YAML: " + error.msg);
  }
  if (ends_inside_quote(text)) problems.stop(builder.last_text(), unclosed);
  return builder.take_root();
}

}  // namespace headrace
