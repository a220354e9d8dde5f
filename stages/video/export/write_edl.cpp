// Writes the shots and their sound as a CMX 3600 edit list of cuts, at the source's timecodes.
//   edl: {use: video.write_edl, from: shots, with: {path: $input}}
#include <fmt/ostream.h>

#include <cctype>
#include <headrace/context.hpp>
#include <headrace/plugin.hpp>
#include <ostream>
#include <string>

#include "video/export/edit_list.hpp"

using namespace headrace;
using namespace headrace::video;

namespace {

/// Returns a name that can stand as an event's reel, or AX for none. CMX allowed 8 letters, but a
/// shortened name would not match the media's, and editing programs allow 32.
std::string edl_reel(std::string_view name) {
  std::string reel;
  for (const char letter : name) {
    const bool is_allowed = std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
                            letter == '_' || letter == '-' || letter == '.';
    if (is_allowed || !(reel.empty() || reel.ends_with('_'))) reel += is_allowed ? letter : '_';
  }
  reel = shortened(reel, 32);
  // These names stand for generated pictures.
  if (reel == "BL" || reel == "BLK" || reel == "BLACK" || reel == "BARS") reel += '_';
  return reel.empty() ? "AX" : reel;
}

/// These are the sound channels `first` up to `end`, counted from 0, which come from one source.
struct EdlChannels {
  bool has(int channel) const { return first <= channel && channel < end; }

  /// The event's own field names channels 1 and 2.
  const char* field(bool with_picture) const {
    if (has(0) && has(1)) return with_picture ? "AA/V" : "AA";
    if (has(0)) return with_picture ? "B" : "A";
    if (has(1)) return "A2";
    return with_picture ? "V" : "NONE";
  }
  /// A line after the event names channels 3 and 4, and CMX knows no others.
  const char* note() const {
    if (has(2)) return has(3) ? "AUD  3    4\n" : "AUD  3\n";
    return has(3) ? "AUD  4\n" : "";
  }

  int first = 0;
  int end = 0;
};

class EdlWriter {
 public:
  EdlWriter(Context& context, std::ostream& out, const EditList& list, const std::string& reel)
      : context_(context),
        out_(out),
        list_(list),
        reel_(reel.empty() ? edl_reel(list.reel_name) : reel) {
    for (const SoundTrackInfo& track : list.sound) {
      if (list.has_films_timecode(track)) own_channels_.end += track.channels;
    }
  }

  void write() {
    fmt::print(out_, "TITLE: {}\n{}", list_.title, mode_line());
    for (std::size_t shot = 0; shot < list_.shots.count; ++shot) {
      const std::vector<Timecodes::Part> parts = list_.timecodes.parts(shot);
      for (std::size_t part = 0; part < parts.size(); ++part) {
        write_picture(parts[part]);
        if (const auto files = list_.file_numbers(shot, parts, part)) {
          fmt::print(out_, "* FILE NUMBERS: {} TO {}\n", files->first, files->second);
        }
        if (part > 0) fmt::print(out_, "* CONTINUES SHOT {}\n", shot + 1);
      }
      write_sound_files(list_.range_of(shot));
    }
  }

 private:
  const char* mode_line() const {
    return drops_frames_ ? "FCM: DROP FRAME\n" : "FCM: NON-DROP FRAME\n";
  }

  /// The record timecodes count on through any break, so that conforming the list lays the cuts
  /// over the master.
  void write_event(const std::string& reel, const char* channels, const Timecodes::Part& part) {
    const std::string from = list_.timecodes.unbroken_text(part.place);
    const std::string to = list_.timecodes.unbroken_text(part.place + part.length);
    // Above 100 frames a second, the frames have two digits or three, and do not sort as text.
    const auto to_the_second = [](const std::string& timecode) { return timecode.substr(0, 8); };
    if (to_the_second(to) < to_the_second(from) ||
        to_the_second(part.out) < to_the_second(part.in)) {
      context_.warn("past_midnight",
                    "the timecode passes midnight, which some programs misread in an EDL; --set "
                    "timecode= starts it elsewhere",
                    1);
    }
    out_ << '\n';
    const bool drops_frames = part.in.find(';') != std::string::npos;
    if (std::exchange(drops_frames_, drops_frames) != drops_frames) out_ << mode_line();
    fmt::print(out_, "{:03}  {:8} {:5} C        {} {} {} {}\n", ++events_, reel, channels, part.in,
               part.out, from, to);
  }

  void write_picture(const Timecodes::Part& part) {
    write_event(reel_, own_channels_.field(true), part);
    fmt::print(out_, "{}* FROM CLIP NAME: {}\n", own_channels_.note(), list_.title);
    if (!list_.reel_name.empty() && list_.reel_name != reel_) {
      fmt::print(out_, "* REEL: {}\n", list_.reel_name);
    }
  }

  /// A WAV file has times of its own, and so needs events of its own.
  void write_sound_files(MediaRange pictures) {
    EdlChannels channels = own_channels_;
    for (const SoundTrackInfo& track : list_.sound) {
      if (list_.has_films_timecode(track)) continue;
      channels = {channels.end, channels.end + track.channels};
      const auto [in, length] = list_.sound_under(pictures, track);
      if (channels.first >= 4 || length == 0) continue;
      const auto text = [&](std::int64_t frame) {
        return list_.timecodes.source().text_of_count(list_.start_of(track) + frame,
                                                      list_.timecodes.drops_frames());
      };
      write_event(
          "AX", channels.field(false),
          {.place = pictures.in, .length = length, .in = text(in), .out = text(in + length)});
      fmt::print(out_, "{}* FROM CLIP NAME: {}\n", channels.note(),
                 single_line(track.file.filename().native()));
    }
  }

  Context& context_;
  std::ostream& out_;
  const EditList& list_;
  std::string reel_;
  EdlChannels own_channels_;
  bool drops_frames_ = list_.timecodes.drops_frames();
  std::size_t events_ = 0;
};

struct WriteEdl : Stage {
  Input<Shots> in{this, "shots", Need::whole_stream};
  InputFile path{this, "path", "video", "The film in which the shots were found"};
  ResultFile file{this, "file", "shots.edl", "Name of the edit list"};
  Option<std::string> reel{this, "reel", "",
                           "The source's name in each event; by default the reel's own, or else AX",
                           matching("[A-Za-z0-9_]{0,32}", "up to 32 letters, digits or _")};

  void process(Context& context) const override {
    const EditList list(context, context.get(in), path.all());
    EdlWriter(context, context.result_file(*file), list, reel).write();
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<WriteEdl>("write_edl", "Write the shots as a CMX 3600 edit list", 2);
}
