// HTML pages, and text that must stay text within HTML, SVG, graph descriptions and URLs.
#pragma once

#include <functional>
#include <headrace/portable.hpp>
#include <iosfwd>
#include <string>
#include <string_view>

namespace headrace {

/// Replaces each character that HTML, SVG or Graphviz could take for syntax by a numeric entity.
/// For Mermaid, whose entities have no ampersand, pass "#" as the `entity_opening`.
HEADRACE_API std::string escaped(std::string_view text, std::string_view entity_opening = "&#");

/// Percent-encodes a file's path for use in a URL. Slashes stay as they are.
HEADRACE_API std::string url_escaped(std::string_view path);

struct HtmlPage {
  std::string title;          ///< Plain text, which is escaped for you.
  std::string_view style{};   ///< CSS, which adds to the fonts and colours that all pages share.
  std::string_view script{};  ///< JavaScript, which runs once the body has been read.
};

/// Writes a whole page, and has `write_body` write its content, in which users' text must be
/// `escaped`. The page may show embedded pictures and those beside it, and loads nothing else.
HEADRACE_API void write_html(std::ostream& out, const HtmlPage& page,
                             const std::function<void()>& write_body);

}  // namespace headrace
