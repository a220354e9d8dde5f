#include "video/export/edit_list.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <cmath>
#include <headrace/markup.hpp>

#include "video/sound/describe_sound.hpp"

extern "C" {
#include <libavutil/avstring.h>
#include <libavutil/crc.h>
}

namespace headrace::video {

std::string single_line(std::string_view text, std::size_t most_letters) {
  std::string line;
  const auto* next = reinterpret_cast<const std::uint8_t*>(text.data());
  const auto* const end = next + text.size();
  for (std::size_t letters = 0; next < end && letters < most_letters; ++letters) {
    const auto* const first = next;
    std::int32_t code = 0;
    if (av_utf8_decode(&code, &next, end, 0) < 0) {
      line += "\uFFFD";
      next = first + 1;
    } else if (code < ' ' || (code >= 0x7F && code < 0xA0) || code == 0x2028 || code == 0x2029) {
      line += ' ';
    } else {
      line.append(first, next);
    }
  }
  return line;
}

std::string shortened(std::string_view name, std::size_t most_letters) {
  std::string line = single_line(name);
  if (single_line(name, most_letters) == line) return line;
  const std::uint32_t hash =
      av_crc(av_crc_get_table(AV_CRC_16_ANSI), 0,
             reinterpret_cast<const std::uint8_t*>(name.data()), name.size());
  const std::string ending = fmt::format("_{:04X}", hash);
  return single_line(name, most_letters - min(ending.size(), most_letters)) + ending;
}

std::string url_path_of(const std::filesystem::path& file) {
  return url_escaped(absolute(file).lexically_normal().native());
}

EditList::EditList(Context& context, const Shots& its_shots,
                   std::vector<std::filesystem::path> files)
    : shots(its_shots),
      reel{std::move(files)},
      sound(describe_readable_sound(context, reel.files)) {}

std::vector<Timecodes::Part> EditList::parts_to_mark(std::size_t shot) const {
  std::vector<Timecodes::Part> parts = timecodes.parts(shot);
  if (parts.front().in == timecodes.unbroken_text(parts.front().place)) parts.erase(parts.begin());
  return parts;
}

std::optional<std::pair<std::int64_t, std::int64_t>> EditList::file_numbers(
    std::size_t shot, const std::vector<Timecodes::Part>& parts, std::size_t part) const {
  const auto first = timecodes.source().file_number(parts[part].first);
  const auto last = timecodes.source().file_number(
      part + 1 < parts.size() ? parts[part + 1].first - 1 : shots.rows()[shot].last);
  return first && last ? std::optional(std::pair(*first, *last)) : std::nullopt;
}

bool EditList::has_films_timecode(const SoundTrackInfo& track) const {
  return is_in_film(track) || strcasecmp(track.file.extension().c_str(), ".mxf") == 0;
}

std::int64_t EditList::start_of(const SoundTrackInfo& track) const {
  return has_films_timecode(track) ? timecodes.start()
                                   : std::llround(track.start_time * timecodes.rate());
}

std::int64_t EditList::length_of(const SoundTrackInfo& track) const {
  return is_in_film(track) || track.duration <= 0 ? length()
                                                  : std::llround(track.duration * timecodes.rate());
}

MediaRange EditList::sound_under(MediaRange pictures, const SoundTrackInfo& track) const {
  if (is_in_film(track)) return pictures;
  // A silent film may run more slowly than its timecode counts, and its sound keeps to the time.
  const std::int64_t in = std::llround(static_cast<double>(pictures.in) * timecodes.rate() /
                                       timecodes.source().places_a_second());
  return {in, clamp<std::int64_t>(length_of(track) - in, 0, pictures.length)};
}

}  // namespace headrace::video
