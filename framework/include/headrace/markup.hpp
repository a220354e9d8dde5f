// This header writes HTML pages, and escapes text for HTML, SVG, graph descriptions and URLs.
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
  std::string title;          ///< The title is plain text, which `write_html` escapes.
  std::string_view style{};   ///< This CSS adds to the fonts and colours that all pages share.
  std::string_view script{};  ///< This JavaScript runs once the body has been read.
  /// Whether the page may show picture files. Otherwise it shows only embedded pictures.
  bool links_pictures = false;
};

/// Writes a whole page, and calls `write_body` to write its content to `out`. That function must
/// pass users' text through `escaped`. The page loads nothing but pictures.
HEADRACE_API void write_html(std::ostream& out, const HtmlPage& page,
                             const std::function<void()>& write_body);

}  // namespace headrace
