// Gathers what the writers of EDL, OTIO, XML and ALE say about a film, its shots and its sound.
#pragma once

#include <filesystem>
#include <headrace/context.hpp>
#include <headrace/video/shots.hpp>
#include <headrace/video/sound.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "video/demux/reel_name.hpp"
#include "video/export/timecodes.hpp"

namespace headrace::video {

/// Returns the text as valid UTF-8 with no tabs, line breaks or other control characters, and with
/// at most `most_letters`.
std::string single_line(std::string_view text, std::size_t most_letters = std::string_view::npos);

/// Returns the `single_line` of a name. If that has more than `most_letters`, its end is replaced
/// by a hash, so that names which differ only there stay apart.
std::string shortened(std::string_view name, std::size_t most_letters);

/// Returns a file's absolute path, as it is written in a URL.
std::string url_path_of(const std::filesystem::path& file);

/// Describes `length` frames of an editing system, from the one that lies `in` frames after the
/// start of a file.
struct MediaRange {
  std::int64_t in = 0;
  std::int64_t length = 0;
};

struct EditList {
  EditList(Context& context, const Shots& its_shots, std::vector<std::filesystem::path> files);

  /// Returns the frames from the film's start to the end of the last shot.
  std::int64_t length() const { return shots.count > 0 ? timecodes.boundary(shots.count) : 0; }
  /// Returns where the first shot starts in the film, and so where a timeline does.
  std::int64_t origin() const { return shots.count > 0 ? timecodes.boundary(0) : 0; }
  MediaRange range_of(std::size_t shot) const {
    return {timecodes.boundary(shot), timecodes.boundary(shot + 1) - timecodes.boundary(shot)};
  }
  /// Returns the parts of a shot whose timecode is not what a program finds by counting from the
  /// file's start. A list that addresses the file marks these.
  std::vector<Timecodes::Part> parts_to_mark(std::size_t shot) const;
  /// Returns the numbers of the first and last file of one of a shot's `parts`, if the reel is of
  /// numbered frames.
  std::optional<std::pair<std::int64_t, std::int64_t>> file_numbers(
      std::size_t shot, const std::vector<Timecodes::Part>& parts, std::size_t part) const;

  bool is_in_film(const SoundTrackInfo& track) const { return track.file == reel.files.front(); }
  /// Returns whether a track is in the film or in an OP-Atom sibling, and not in a WAV file.
  bool has_films_timecode(const SoundTrackInfo& track) const;
  /// Returns the number of frames from midnight to the start of a track's file.
  std::int64_t start_of(const SoundTrackInfo& track) const;
  std::int64_t length_of(const SoundTrackInfo& track) const;
  /// Returns the part of a track that goes with some pictures. It is shorter, or has no length, if
  /// the track's file ends early.
  MediaRange sound_under(MediaRange pictures, const SoundTrackInfo& track) const;

  const Shots& shots;
  const ReelName reel;
  const Timecodes timecodes{shots};
  const std::string title = single_line(reel.title());
  const std::string reel_name = single_line(timecodes.source().reel_name());  ///< It may be empty.
  const std::vector<SoundTrackInfo> sound;  ///< A sidecar that cannot be opened is left out.
};

}  // namespace headrace::video
