#include <fmt/format.h>
#include <iconv.h>

#include <array>
#include <cerrno>
#include <headrace/text_file.hpp>

namespace headrace {

Utf8Converter::Utf8Converter(const char* from) {
  iconv_t handle = iconv_open("UTF-8", from);
  if (reinterpret_cast<std::intptr_t>(handle) == -1) {
    throw Error(fmt::format("this system cannot convert {}; save the file as UTF-8", from));
  }
  handle_.reset(handle, iconv_close);
}

std::optional<std::string> Utf8Converter::operator()(std::string bytes) const {
  std::string text;
  std::array<char, 4096> block;
  char* from = bytes.data();
  for (std::size_t left = bytes.size(); left > 0;) {
    char* to = block.data();
    std::size_t room = block.size();
    if (iconv(handle_.get(), &from, &left, &to, &room) == SIZE_MAX && errno != E2BIG) {
      return std::nullopt;
    }
    text.append(block.data(), to);
  }
  return text;
}

std::string utf8_prefix(std::string_view text, std::size_t most_bytes) {
  const auto is_inside_character = [&](std::size_t at) {
    return at > 0 && at < text.size() && (static_cast<unsigned char>(text[at]) & 0xc0U) == 0x80U;
  };
  while (is_inside_character(most_bytes)) --most_bytes;
  return std::string(text.substr(0, most_bytes));
}

std::optional<std::string> read_utf16(const RandomFile& file) {
  const std::string mark = file.opening(2);
  if (mark != "\xff\xfe" && mark != "\xfe\xff") return std::nullopt;
  std::optional<std::string> text = Utf8Converter("UTF-16")(file.text(0, file.size()));
  if (!text) throw Error("it starts as UTF-16 text, but is cut short or is not UTF-16");
  return text;
}

std::string read_text(const std::filesystem::path& file, std::uint64_t most_bytes) {
  const RandomFile bytes(file);
  if (bytes.size() > most_bytes) {
    throw Error(fmt::format("it has {} bytes, and the limit is {}", fmt::group_digits(bytes.size()),
                            fmt::group_digits(most_bytes)));
  }
  if (std::optional<std::string> text = read_utf16(bytes)) return std::move(*text);
  const std::uint64_t mark = bytes.opening(3) == "\xef\xbb\xbf" ? 3 : 0;
  return bytes.text(mark, bytes.size() - mark);
}

}  // namespace headrace
