// Fuzzes the decoders for archive masters. Every packet that they do not refuse must give
// libavcodec's samples.
#include <sstream>
#include <stdexcept>

#include "fuzz/targets.hpp"
#include "support/coded_film.hpp"
#include "video/libav/libav.hpp"

namespace headrace::fuzz {
namespace {

using test::CodedFilm;

CodedFilm film_of(const std::string& codec, const std::string& bytes) {
  constexpr int longest_fuzzed_side = 200;
  const std::string_view mark = "PKT";
  CodedFilm film{codec, "", ""};
  std::istringstream(bytes.substr(0, bytes.find('\n'))) >> film.tag >> film.pixel_format >>
      film.width >> film.height;
  film.tag = film.tag.substr(0, min<std::size_t>(film.tag.find('\0'), 4));
  std::size_t end = bytes.find(mark);
  if (av_get_pix_fmt(film.pixel_format.c_str()) == AV_PIX_FMT_NONE ||
      min(film.width, film.height) < 1 || max(film.width, film.height) > longest_fuzzed_side ||
      end <= bytes.find('\n') || end == std::string::npos) {
    throw Error("it does not start with a picture's format");
  }
  film.extradata = bytes.substr(0, end).substr(bytes.find('\n') + 1);
  for (std::size_t first = 0; (first = end + mark.size() + 1) < bytes.size();) {
    end = min(bytes.find(mark, first), bytes.size());
    const bool is_key = film.packets.empty() || codec != "ffv1" || bytes[first - 1] != 0;
    if (end > first) film.packets.push_back({bytes.substr(first, end - first), is_key});
  }
  if (film.packets.empty()) throw Error("it has no packet");
  return film;
}

void compare(const CodedFilm& film) {
  const test::Comparison comparison = test::compare_with_libavcodec(film);
  if (!comparison.difference.empty()) throw std::logic_error(comparison.difference);
  if (comparison.decoded < film.packets.size()) throw Error("a packet was left to libavcodec");
}

}  // namespace

void decode_ffv1(const std::string& bytes) {
  CodedFilm film = film_of("ffv1", bytes);
  const std::uint32_t crc =
      av_crc(av_crc_get_table(AV_CRC_32_IEEE), 0,
             reinterpret_cast<const std::uint8_t*>(film.extradata.data()), film.extradata.size());
  film.extradata.append(reinterpret_cast<const char*>(&crc), sizeof(crc));
  compare(film);
}

void decode_prores(const std::string& bytes) { compare(film_of("prores", bytes)); }

void decode_packed(const std::string& bytes) {
  const CodedFilm film = film_of(
      bytes.starts_with("dpx") ? "dpx" : (bytes.starts_with("v210") ? "v210" : "rawvideo"), bytes);
  compare(film);
}

void check_jpeg_2000(const std::string& bytes) {
  const CodedFilm film = film_of("jpeg2000", bytes);
  if (!test::passes_jpeg_2000_check(film, film.packets[0].bytes)) {
    throw Error("it is left to libavcodec");
  }
  const std::string damage = test::damage_found_by_libavcodec(film);
  if (!damage.empty()) throw std::logic_error(damage);
}

}  // namespace headrace::fuzz
