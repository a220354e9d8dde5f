#include "io/whole_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>

namespace headrace {

namespace fs = std::filesystem;

std::string read_file(const fs::path& file) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(file, error);
  if (error) return "";
  std::string text(size, '\0');
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    if (errno != EMFILE && errno != ENFILE) return "";
    throw fs::filesystem_error("cannot read", file, {errno, std::generic_category()});
  }
  std::size_t filled = 0;
  for (ssize_t got = 0;
       filled < size && (got = read(descriptor, &text[filled], size - filled)) > 0;) {
    filled += got;
  }
  close(descriptor);
  text.resize(filled);
  return text;
}

void write_file(const fs::path& file, std::string_view text) {
  std::ofstream out(file);
  if (out << text) out.close();
  if (!out) throw fs::filesystem_error("cannot write", file, {errno, std::generic_category()});
}

}  // namespace headrace
