// Writes the shots and their sound as an OpenTimelineIO timeline, from the reel's start timecode.
//   otio: {use: video.write_otio, from: shots, with: {path: $input}}
#include <fmt/format.h>

#include <cmath>
#include <filesystem>
#include <functional>
#include <headrace/context.hpp>
#include <headrace/markup.hpp>
#include <headrace/plugin.hpp>
#include <nlohmann/json.hpp>
#include <ostream>
#include <string>

#include "video/export/edit_list.hpp"
#include "video/export/source_keys.hpp"

using namespace headrace;
using namespace headrace::video;

namespace {

using Json = nlohmann::ordered_json;

/// Writes one clip on each line, and never holds more than one.
class OtioWriter {
 public:
  OtioWriter(std::ostream& out, const EditList& list) : out_(out), list_(list) {}

  void write() {
    Json notes = {{"format", 1}};
    if (!list_.reel_name.empty()) notes["reel"] = list_.reel_name;
    open({{"OTIO_SCHEMA", "Timeline.1"},
          {"name", list_.title},
          {"metadata", {{"headrace", notes}}},
          {"global_start_time", time(timecodes_.start() + list_.origin())}});
    out_ << "\n \"tracks\":";
    open({{"OTIO_SCHEMA", "Stack.1"}, {"name", "tracks"}});
    out_ << "\"children\":[\n  ";
    const Json pictures = picture_media();
    write_track({{"name", "Shots"}, {"kind", "Video"}},
                [&](std::size_t shot) { return picture_clip(shot, pictures); });
    for (std::size_t index = 0; index < list_.sound.size(); ++index) {
      out_ << ",\n  ";
      write_sound_track(list_.sound[index], index);
    }
    out_ << "]}}\n";
  }

 private:
  /// Writes an object, and leaves it open for another member.
  void open(const Json& object) {
    std::string text = object.dump();
    text.back() = ',';
    out_ << text;
  }

  /// Returns the time of a frame that is counted from midnight.
  Json time(std::int64_t frame) const {
    return {{"OTIO_SCHEMA", "RationalTime.1"},
            {"rate", timecodes_.rate()},
            {"value", static_cast<double>(frame)}};
  }
  /// Returns a range of a file that starts `start` frames after midnight.
  Json range(std::int64_t start, MediaRange frames) const {
    return {{"OTIO_SCHEMA", "TimeRange.1"},
            {"start_time", time(start + frames.in)},
            {"duration", time(frames.length)}};
  }

  static Json file_reference(const std::filesystem::path& file, const Json& available) {
    return {{"OTIO_SCHEMA", "ExternalReference.1"},
            {"name", single_line(file.filename().native())},
            {"available_range", available},
            {"target_url", "file://" + url_path_of(file)}};
  }

  Json picture_media() const {
    const std::vector<std::filesystem::path>& files = list_.reel.files;
    const Json available = range(timecodes_.start(), {0, list_.length()});
    const auto first = parse_frame_names(files).front();
    if (files.size() == 1 || !first) return file_reference(files.front(), available);
    return {
        {"OTIO_SCHEMA", "ImageSequenceReference.1"},
        {"name", list_.title},
        {"available_range", available},
        {"target_url_base", "file://" + url_path_of(absolute(files.front()).parent_path() / "")},
        {"name_prefix", url_escaped(first->prefix)},
        {"name_suffix", url_escaped(first->suffix)},
        {"start_frame", first->number},
        {"frame_step", 1},
        {"rate", timecodes_.rate()},
        {"frame_zero_padding", first->digits},
        {"missing_frame_policy", "hold"}};
  }

  /// The transitions are already part of the pictures, so a clip records its opening transition as
  /// metadata and not as an effect.
  Json notes_on(std::size_t index) const {
    const Shot& shot = list_.shots.rows()[index];
    Json notes = source_keys(shot, timecodes_.source());
    if (index > 0) {
      notes["opens_with"] = name_of(shot.opening.kind);
      notes["frames"] = shot.opening.last + 1 - shot.opening.first;
      notes["score"] = std::round(shot.opening.score * 1000) / 1000;
    }
    return notes;
  }

  static Json clip(std::size_t shot, const Json& source_range, const Json& media) {
    return {{"OTIO_SCHEMA", "Clip.1"},
            {"name", fmt::format("Shot {}", shot + 1)},
            {"source_range", source_range},
            {"media_reference", media}};
  }

  Json picture_clip(std::size_t shot, const Json& media) const {
    Json made = clip(shot, range(timecodes_.start(), list_.range_of(shot)), media);
    made["metadata"]["headrace"] = notes_on(shot);
    for (const Timecodes::Part& part : list_.parts_to_mark(shot)) {
      made["markers"].push_back({{"OTIO_SCHEMA", "Marker.2"},
                                 {"name", "Source timecode " + part.in},
                                 {"color", "YELLOW"},
                                 {"marked_range", range(timecodes_.start(), {part.place, 0})}});
    }
    return made;
  }

  void write_sound_track(const SoundTrackInfo& track, std::size_t index) {
    const std::int64_t start = list_.start_of(track);
    const Json media = file_reference(track.file, range(start, {0, list_.length_of(track)}));
    const Json notes = {
        {"stream", track.stream}, {"channels", track.channels}, {"sample_rate", track.rate}};
    write_track({{"name", fmt::format("Sound {}", index + 1)},
                 {"kind", "Audio"},
                 {"metadata", {{"headrace", notes}}}},
                [&](std::size_t shot) {
                  const MediaRange sound = list_.sound_under(list_.range_of(shot), track);
                  return sound.length > 0 ? clip(shot, range(start, sound), media) : Json();
                });
  }

  /// `clip_of` gives null where the track has ended.
  void write_track(const Json& members, const std::function<Json(std::size_t)>& clip_of) {
    Json track = {{"OTIO_SCHEMA", "Track.1"}};
    track.update(members);
    open(track);
    out_ << "\"children\":[";
    for (std::size_t shot = 0; shot < list_.shots.count; ++shot) {
      const Json next = clip_of(shot);
      if (next.is_null()) break;
      out_ << (shot > 0 ? ",\n   " : "\n   ") << next.dump();
    }
    out_ << "]}";
  }

  std::ostream& out_;
  const EditList& list_;
  const Timecodes& timecodes_ = list_.timecodes;
};

struct WriteOtio : Stage {
  Input<Shots> in{this, "shots", Need::whole_stream};
  InputFile path{this, "path", "video", "The film in which the shots were found"};
  ResultFile file{this, "file", "shots.otio", "Name of the timeline"};

  void process(Context& context) const override {
    const EditList list(context, context.get(in), path.all());
    OtioWriter(context.result_file(*file), list).write();
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<WriteOtio>("write_otio", "Write the shots as an OpenTimelineIO timeline", 2);
}
