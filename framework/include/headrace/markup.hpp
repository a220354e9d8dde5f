#pragma once

#include <cctype>
#include <string>
#include <string_view>

namespace headrace {

/// Text that HTML, SVG and Graphviz cannot take for syntax. Mermaid's entities open with "#".
inline std::string escaped(std::string_view text, std::string_view entity_opening = "&#") {
  std::string safe;
  for (const unsigned char letter : text) {
    if (letter >= 0x80 || std::isalnum(letter) != 0 ||
        std::string_view(" ,._-").find(static_cast<char>(letter)) != std::string_view::npos) {
      safe += static_cast<char>(letter);
    } else {
      safe.append(entity_opening).append(std::to_string(letter)).append(";");
    }
  }
  return safe;
}

}  // namespace headrace
