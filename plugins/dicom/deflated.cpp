#include "deflated.hpp"

#include <zlib.h>

#include <fstream>
#include <memory>
#include <optional>
#include <sstream>
#include <string_view>

#include "tags.hpp"

namespace headrace::dicom {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t preamble_size = 128;

/// Returns the offset of the deflated data, which follows the file meta information, or nothing if
/// the file has another transfer syntax.
std::optional<std::uint64_t> deflated_data_offset(const RandomFile& file) {
  constexpr std::uint64_t long_header = 12;
  constexpr std::uint64_t short_header = 8;
  bool is_deflated = false;
  std::uint64_t at = preamble_size + 4;
  while (at + long_header <= file.size()) {
    const std::string element = file.text(at, long_header);
    const Tag tag =
        Tag{number_at<std::uint16_t>(element, 0)} << 16U | number_at<std::uint16_t>(element, 2);
    if (tag >> 16U != transfer_syntax >> 16U) break;
    const bool is_long = element.substr(4, 2) == "OB" || element.substr(4, 2) == "UN";
    const std::uint64_t size =
        is_long ? number_at<std::uint32_t>(element, 8) : number_at<std::uint16_t>(element, 6);
    at += is_long ? long_header : short_header;
    if (tag == transfer_syntax) {
      if (at + size > file.size() || !file.text(at, size).starts_with("1.2.840.10008.1.2.1.99")) {
        break;
      }
      is_deflated = true;
    }
    at += size;
  }
  return is_deflated ? std::optional(at) : std::nullopt;
}

/// Returns the bytes of an equivalent file that is not deflated, or nothing if `file` is not
/// deflated.
std::optional<std::string> inflated(const RandomFile& file) {
  const std::optional<std::uint64_t> start = deflated_data_offset(file);
  if (!start) return std::nullopt;
  // The new file meta information holds only its own length and the plain transfer syntax.
  std::string plain(preamble_size, '\0');
  plain += "DICM\2\0\0\0UL\4\0\34\0\0\0\2\0\20\0UI\24\0"sv;
  plain += "1.2.840.10008.1.2.1\0"sv;
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw Error("zlib cannot start");
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> owner(&stream, inflateEnd);
  constexpr std::uint64_t chunk = 1U << 16U;
  std::string input;
  std::string output(chunk, '\0');
  std::uint64_t at = *start;
  for (int status = Z_OK; status != Z_STREAM_END;) {
    if (stream.avail_in == 0 && at < file.size()) {
      input = file.text(at, min(chunk, file.size() - at));
      at += input.size();
      stream.next_in = reinterpret_cast<Bytef*>(input.data());
      stream.avail_in = input.size();
    }
    stream.next_out = reinterpret_cast<Bytef*>(output.data());
    stream.avail_out = chunk;
    status = inflate(&stream, Z_NO_FLUSH);
    plain.append(output, 0, chunk - stream.avail_out);
    if (status == Z_BUF_ERROR) throw Error("the file is cut short within its deflated data");
    if (status != Z_OK && status != Z_STREAM_END) throw Error("its deflated data is damaged");
  }
  return plain;
}

}  // namespace

PlainFile::PlainFile(const std::filesystem::path& path) : stored(path), size(stored.size()) {
  if (std::optional<std::string> bytes = inflated(stored)) {
    size = bytes->size();
    is_inflated = true;
    stream = std::make_unique<std::istringstream>(std::move(*bytes));
  } else {
    stream = std::make_unique<std::ifstream>(path);
  }
}

}  // namespace headrace::dicom
