// Lists a film's sound tracks from the headers of its files.
#include "video/sound/describe_sound.hpp"

#include "video/sound/film_sound.hpp"
#include "video/sound/sidecars.hpp"

namespace headrace::video {
namespace {

SoundTrackInfo describe_track(const SoundFile& file, const AVStream& stream) {
  const AVCodecParameters& kind = *stream.codecpar;
  const double seconds = stream.duration > 0
                             ? static_cast<double>(stream.duration) * av_q2d(stream.time_base)
                             : static_cast<double>(file.format().duration) / AV_TIME_BASE;
  const int bits = kind.bits_per_raw_sample > 0 ? kind.bits_per_raw_sample
                                                : av_get_exact_bits_per_sample(kind.codec_id);
  const auto* since_midnight = av_dict_get(file.format().metadata, "time_reference", nullptr, 0);
  return {file.path(),
          stream.index,
          avcodec_get_name(kind.codec_id),
          file.rate_of(stream),
          kind.ch_layout.nb_channels,
          bits,
          max(seconds, 0.0),
          since_midnight != nullptr ? std::strtod(since_midnight->value, nullptr) / kind.sample_rate
                                    : 0};
}

void append_tracks(std::vector<SoundTrackInfo>& tracks, const std::filesystem::path& path,
                   const std::vector<std::filesystem::path>& film) {
  const OpenSound open = open_sound(path, film, [] { return SoundTiming(); });
  for (const AVStream* stream : open.file->streams()) {
    tracks.push_back(describe_track(*open.file, *stream));
  }
}

}  // namespace

std::vector<std::filesystem::path> sound_sidecars(const std::filesystem::path& file) {
  return is_frame_file(file) ? sound_of_frames(file) : sound_of_atom(file);
}

std::vector<SoundTrackInfo> describe_sound(const std::vector<std::filesystem::path>& film) {
  std::vector<SoundTrackInfo> tracks;
  for (const auto& path : files_with_sound(film)) append_tracks(tracks, path, film);
  return tracks;
}

std::vector<SoundTrackInfo> describe_readable_sound(
    Context& context, const std::vector<std::filesystem::path>& film) {
  std::vector<SoundTrackInfo> tracks;
  for (const std::filesystem::path& path : files_with_sound(film)) {
    try {
      append_tracks(tracks, path, film);
    } catch (const Error& error) {
      if (path == film.front()) throw;
      context.damaged("damaged_sound", error.what(), 1);
    }
  }
  return tracks;
}

}  // namespace headrace::video
