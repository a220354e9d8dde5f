#include "io/file_names.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <cctype>
#include <headrace/text_file.hpp>

namespace headrace {

std::string lower_case(std::string text) {
  for (char& letter : text) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return text;
}

std::string extension_of(const std::filesystem::path& file) { return lower_case(file.extension()); }

std::string stem_of(const std::filesystem::path& file) {
  return (extension_of(file) == ".gz" ? file.stem() : file).stem();
}

std::string shortened(const std::string& name, std::size_t room) {
  if (name.size() <= room) return name;
  const std::string hash = fmt::format("~{:016x}", XXH3_64bits(name.data(), name.size()));
  return utf8_prefix(name, room - min(room, hash.size())) + hash;
}

}  // namespace headrace
