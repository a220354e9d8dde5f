// This header reads text as users save it.
#pragma once

#include <headrace/random_file.hpp>
#include <memory>
#include <optional>
#include <string>

namespace headrace {

/// Converts text from one encoding to UTF-8.
class HEADRACE_API Utf8Converter {
 public:
  /// `from` is iconv's name for the encoding.
  explicit Utf8Converter(const char* from);

  /// Returns nothing if the bytes are not valid in the encoding.
  std::optional<std::string> operator()(std::string bytes) const;

 private:
  std::shared_ptr<void> handle_;
};

/// Returns the text's first `most_bytes` bytes, or fewer if the cut would split a UTF-8 character.
HEADRACE_API std::string utf8_prefix(std::string_view text, std::size_t most_bytes);

/// Returns the file's text in UTF-8 if it starts with UTF-16's byte order mark, and else nothing.
HEADRACE_API std::optional<std::string> read_utf16(const RandomFile& file);

/// Returns the whole text without its byte order mark, and with UTF-16 converted to UTF-8. Throws
/// an `Error` if the file is empty, or has more than `most_bytes`.
HEADRACE_API std::string read_text(const std::filesystem::path& file, std::uint64_t most_bytes);

}  // namespace headrace
