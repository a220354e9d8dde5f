#include <fmt/format.h>

#include <headrace/markup.hpp>
#include <ostream>

namespace headrace {
namespace {

// Browsers give a page on disk no origin, so 'self' alone would not let it show its pictures.
constexpr std::string_view page_head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src {}data:; style-src 'unsafe-inline'; script-src {}">
<title>{}</title>
<style>
:root {{ color-scheme: light dark; }}
body {{ font: 15px/1.4 system-ui, sans-serif; }}
{}</style>
)";

bool is_plain(char letter, std::string_view punctuation) {
  return (letter >= '0' && letter <= '9') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= 'a' && letter <= 'z') || punctuation.find(letter) != std::string_view::npos;
}

}  // namespace

std::string escaped(std::string_view text, std::string_view entity_opening) {
  std::string safe;
  for (const char letter : text) {
    const unsigned code = static_cast<unsigned char>(letter);
    safe += code >= 0x80 || is_plain(letter, " ,._-") ? std::string(1, letter)
                                                      : fmt::format("{}{};", entity_opening, code);
  }
  return safe;
}

std::string url_escaped(std::string_view path) {
  std::string safe;
  for (const char letter : path) {
    safe += is_plain(letter, "/-._~") ? std::string(1, letter)
                                      : fmt::format("%{:02X}", static_cast<unsigned char>(letter));
  }
  return safe;
}

void write_html(std::ostream& out, const HtmlPage& page, const std::function<void()>& write_body) {
  out << fmt::format(page_head, page.links_pictures ? "'self' file: " : "",
                     page.script.empty() ? "'none'" : "'unsafe-inline'", escaped(page.title),
                     page.style);
  write_body();
  if (!page.script.empty()) out << "<script>\n" << page.script << "</script>\n";
}

}  // namespace headrace
