// Writes the shots and their sound as a Final Cut Pro 7 sequence, which Premiere and Resolve
// import.
//   xml: {use: video.write_xml, from: shots, with: {path: $input}}
#include <fmt/ostream.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <headrace/context.hpp>
#include <headrace/markup.hpp>
#include <headrace/plugin.hpp>
#include <map>
#include <ostream>
#include <string>

#include "video/export/edit_list.hpp"

using namespace headrace;
using namespace headrace::video;

namespace {

struct NamedAspect {
  double ratio;
  const char* name;
  bool is_anamorphic;
};

/// The format has names for these shapes of a pixel, and cannot give any other.
constexpr std::array<NamedAspect, 7> named_aspects = {{{1, "square", false},
                                                       {10.0 / 11, "NTSC-601", false},
                                                       {40.0 / 33, "NTSC-601", true},
                                                       {59.0 / 54, "PAL-601", false},
                                                       {118.0 / 81, "PAL-601", true},
                                                       {4.0 / 3, "HD-(1440x1080)", false},
                                                       {1.5, "HD-(1280x1080)", false}}};

/// Returns the elements for the shape of a pixel, or an empty text if it has no name. Standard
/// definition has two conventions, which differ by 2.5%.
std::string aspect_elements(const PictureFormat& picture) {
  const double ratio = static_cast<double>(picture.aspect_width) / picture.aspect_height;
  const auto error = [&](const NamedAspect& each) { return std::abs(ratio / each.ratio - 1); };
  const NamedAspect& nearest = *std::ranges::min_element(named_aspects, {}, error);
  if (error(nearest) > 0.03) return "";
  const bool is_720p = nearest.ratio == 4.0 / 3 && picture.height == 720;
  return fmt::format("<anamorphic>{}</anamorphic><pixelaspectratio>{}</pixelaspectratio>",
                     nearest.is_anamorphic ? "TRUE" : "FALSE",
                     is_720p ? "HD-(960x720)" : nearest.name);
}

/// Returns the format of a sequence that shows the pictures upright and in their true shape.
PictureFormat sequence_format(PictureFormat picture) {
  const bool is_turned = picture.orientation.quarter_turns % 2 != 0;
  if (is_turned || aspect_elements(picture).empty()) {
    const double ratio = static_cast<double>(picture.aspect_width) / picture.aspect_height;
    picture.width = static_cast<int>(std::lround(picture.width * ratio));
    picture.aspect_width = picture.aspect_height = 1;
  }
  if (is_turned) std::swap(picture.width, picture.height);
  return picture;
}

const char* field_dominance(FieldOrder order) {
  if (order == FieldOrder::progressive) return "none";
  return order == FieldOrder::top_first ? "upper" : "lower";
}

/// The rates of NTSC are written as the whole rates that they are 1000/1001 of.
std::string rate_element(double rate) {
  const double whole = max(std::round(rate), 1.0);
  const bool is_ntsc = std::abs(rate / whole - 1000.0 / 1001) < 0.0005;
  return fmt::format("<rate><timebase>{:.0f}</timebase><ntsc>{}</ntsc></rate>", whole,
                     is_ntsc ? "TRUE" : "FALSE");
}

std::string sound_characteristics(const SoundTrackInfo& track) {
  return fmt::format(
      "<samplecharacteristics><depth>{}</depth><samplerate>{}</samplerate></samplecharacteristics>",
      track.bits > 16 ? 24 : 16, track.rate);
}

/// The format has a track for each sound channel. Premiere joins the two of a stereo pair again.
struct XmlSoundTrack {
  const SoundTrackInfo* source;
  int channel;          ///< This counts from 0 in the source track.
  int channel_in_file;  ///< This counts from 1, through all the file's tracks.

  bool is_stereo() const { return source->channels == 2; }
};

class XmlWriter {
 public:
  XmlWriter(std::ostream& out, const EditList& list) : out_(out), list_(list) {
    std::map<std::filesystem::path, int> channels;
    for (const SoundTrackInfo& track : list.sound) {
      for (int channel = 0; channel < track.channels; ++channel) {
        tracks_.push_back({&track, channel, ++channels[track.file]});
      }
    }
  }

  void write() {
    fmt::print(
        out_,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!DOCTYPE xmeml>\n<xmeml version=\"4\">\n"
        "<sequence id=\"sequence-1\" explodedTracks=\"true\">\n"
        "<name>{}</name><duration>{}</duration>{}\n{}\n"
        "<media>\n<video>\n<format>{}</format>\n<track>\n",
        escaped(list_.title), list_.length() - list_.origin(), rate_,
        timecode_element(timecodes_.start() + list_.origin(), ""),
        picture_characteristics(sequence_format(picture_)));
    for (std::size_t shot = 0; shot < list_.shots.count; ++shot) write_picture_clip(shot);
    out_ << "</track>\n</video>\n";
    if (!tracks_.empty()) {
      fmt::print(out_, "<audio>\n<numOutputChannels>2</numOutputChannels><format>{}</format>\n",
                 sound_characteristics(list_.sound.front()));
      for (std::size_t index = 0; index < tracks_.size(); ++index) write_sound_track(index);
      out_ << "</audio>\n";
    }
    out_ << "</media>\n</sequence>\n</xmeml>\n";
  }

 private:
  std::string timecode_element(std::int64_t count, const std::string& reel) const {
    return fmt::format(
        "<timecode>{}<string>{}</string><frame>{}</frame><displayformat>{}</displayformat>{}"
        "</timecode>",
        rate_, timecodes_.source().text_of_count(count, timecodes_.drops_frames()), count,
        timecodes_.drops_frames() ? "DF" : "NDF",
        reel.empty() ? "" : "<reel><name>" + escaped(reel) + "</name></reel>");
  }

  std::string picture_characteristics(const PictureFormat& picture) const {
    return fmt::format(
        "<samplecharacteristics>{}<width>{}</width><height>{}</height>{}"
        "<fielddominance>{}</fielddominance></samplecharacteristics>",
        rate_, picture.width, picture.height, aspect_elements(picture),
        field_dominance(picture.field_order));
  }

  /// A file is described where it is first used, and later only named by its id. `sound` is null
  /// for the pictures.
  void write_file(const SoundTrackInfo* sound) {
    const bool is_film = sound == nullptr || list_.is_in_film(*sound);
    const std::filesystem::path& file = is_film ? list_.reel.files.front() : sound->file;
    const auto [entry, is_new] = file_ids_.emplace(file, file_ids_.size() + 1);
    fmt::print(out_, "<file id=\"file-{}\"{}>", entry->second, is_new ? "" : "/");
    if (!is_new) return;
    fmt::print(
        out_,
        "\n <name>{}</name><pathurl>file://localhost{}</pathurl>{}<duration>{}</duration>\n"
        " {}\n <media>",
        escaped(single_line(file.filename().native())), url_path_of(file), rate_,
        is_film ? list_.length() : list_.length_of(*sound),
        timecode_element(is_film ? timecodes_.start() : list_.start_of(*sound),
                         is_film || list_.has_films_timecode(*sound) ? list_.reel_name : ""));
    if (is_film) fmt::print(out_, "<video>{}</video>", picture_characteristics(picture_));
    for (const SoundTrackInfo& track : list_.sound) {
      if (track.file != file) continue;
      fmt::print(out_, "\n  <audio>{}<channelcount>{}</channelcount></audio>",
                 sound_characteristics(track), track.channels);
    }
    out_ << "</media></file>\n ";
  }

  /// Track 0 holds the pictures, and the sound tracks count from 1.
  std::size_t clip_id(std::size_t track, std::size_t shot) const {
    return track * list_.shots.count + shot + 1;
  }

  void open_clip(std::size_t track, std::size_t shot, const char* attributes) {
    const SoundTrackInfo* sound = track > 0 ? tracks_[track - 1].source : nullptr;
    const MediaRange pictures = list_.range_of(shot);
    const auto [in, length] = sound != nullptr ? list_.sound_under(pictures, *sound) : pictures;
    const std::int64_t start = pictures.in - list_.origin();
    fmt::print(out_,
               "<clipitem id=\"clipitem-{}\"{}><name>Shot {}</name><enabled>TRUE</enabled>"
               "<duration>{}</duration>{}\n <start>{}</start><end>{}</end><in>{}</in><out>{}</out>",
               clip_id(track, shot), attributes, shot + 1,
               sound != nullptr ? list_.length_of(*sound) : list_.length(), rate_, start,
               start + length, in, in + length);
    write_file(sound);
  }

  bool has_sound(std::size_t index, std::size_t shot) const {
    return list_.sound_under(list_.range_of(shot), *tracks_[index].source).length > 0;
  }

  void write_link(std::size_t track, std::size_t shot) {
    fmt::print(out_,
               "\n <link><linkclipref>clipitem-{}</linkclipref><mediatype>{}</mediatype>"
               "<trackindex>{}</trackindex><clipindex>{}</clipindex>{}</link>",
               clip_id(track, shot), track > 0 ? "audio" : "video", max<std::size_t>(track, 1),
               shot + 1,
               track > 0 && tracks_[track - 1].is_stereo() ? "<groupindex>1</groupindex>" : "");
  }

  void write_picture_clip(std::size_t index) {
    open_clip(0, index, "");
    const Shot& shot = list_.shots.rows()[index];
    const SourceTimecodes& source = timecodes_.source();
    fmt::print(out_, "\n <comments><clipcommenta>Source timecode {} to {}</clipcommenta>",
               source.text(shot.first), source.text_after(shot.last));
    if (const auto number = source.file_number(shot.first)) {
      fmt::print(out_, "<clipcommentb>Files {} to {}</clipcommentb>", *number,
                 source.file_number(shot.last).value_or(0));
    }
    out_ << "</comments>";
    for (const Timecodes::Part& part : list_.parts_to_mark(index)) {
      fmt::print(out_,
                 "\n <marker><name>Source timecode {}</name><in>{}</in><out>-1</out></marker>",
                 part.in, part.place);
    }
    if (!tracks_.empty()) write_link(0, index);
    for (std::size_t track = 0; track < tracks_.size(); ++track) {
      if (has_sound(track, index)) write_link(track + 1, index);
    }
    out_ << "</clipitem>\n";
  }

  void write_sound_track(std::size_t index) {
    const XmlSoundTrack& track = tracks_[index];
    const std::size_t in_pair = track.is_stereo() ? track.channel : 0;
    const std::size_t width = track.is_stereo() ? 2 : 1;
    fmt::print(out_,
               "<track currentExplodedTrackIndex=\"{}\" totalExplodedTrackCount=\"{}\" "
               "premiereTrackType=\"Stereo\">\n",
               in_pair, width);
    for (std::size_t shot = 0; shot < list_.shots.count && has_sound(index, shot); ++shot) {
      open_clip(
          index + 1, shot,
          track.is_stereo() ? " premiereChannelType=\"stereo\"" : " premiereChannelType=\"mono\"");
      fmt::print(
          out_,
          "<sourcetrack><mediatype>audio</mediatype><trackindex>{}</trackindex></sourcetrack>",
          track.channel_in_file);
      write_link(0, shot);
      for (std::size_t i = 0; i < width; ++i) write_link(index - in_pair + i + 1, shot);
      out_ << "</clipitem>\n";
    }
    if (track.is_stereo()) {
      fmt::print(out_, "<outputchannelindex>{}</outputchannelindex>\n", in_pair + 1);
    }
    out_ << "</track>\n";
  }

  std::ostream& out_;
  const EditList& list_;
  const Timecodes& timecodes_ = list_.timecodes;
  const PictureFormat picture_ = list_.shots.clock.picture;
  const std::string rate_ = rate_element(timecodes_.rate());
  std::vector<XmlSoundTrack> tracks_;
  std::map<std::filesystem::path, std::size_t> file_ids_;
};

struct WriteXml : Stage {
  Input<Shots> in{this, "shots", Need::whole_stream};
  InputFile path{this, "path", "video", "The film in which the shots were found"};
  ResultFile file{this, "file", "shots.xml", "Name of the XML file"};

  void process(Context& context) const override {
    const EditList list(context, context.get(in), path.all());
    XmlWriter(context.result_file(*file), list).write();
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<WriteXml>("write_xml", "Write the shots as Final Cut Pro 7 XML");
}
