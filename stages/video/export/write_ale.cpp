// Writes the shots as an Avid log, in which each is a clip at the source's timecodes.
//   ale: {use: video.write_ale, from: shots, with: {path: $input}}
#include <fmt/ostream.h>

#include <headrace/context.hpp>
#include <headrace/plugin.hpp>
#include <ostream>
#include <string>

#include "video/export/edit_list.hpp"
#include "video/export/shot_list.hpp"

using namespace headrace;
using namespace headrace::video;

namespace {

/// Avid's logs allow this many letters in the name of a clip or a tape.
constexpr std::size_t most_avid_letters = 31;

const char* avid_video_format(const PictureFormat& picture, double rate) {
  const bool is_standard_width = picture.width == 720 || picture.width == 704;
  if (is_standard_width && (picture.height == 480 || picture.height == 486)) return "NTSC";
  if (is_standard_width && picture.height == 576 && rate < 26) return "PAL";
  if (picture.height == 720 && picture.width <= 1280) return "720";
  return picture.height == 1080 && picture.width <= 1920 ? "1080" : "CUSTOM";
}

class AleWriter {
 public:
  AleWriter(std::ostream& out, const EditList& list) : out_(out), list_(list) {
    int channels = 0;
    for (const SoundTrackInfo& track : list.sound) {
      for (int i = 0; i < track.channels; ++i) tracks_ += fmt::format("A{}", ++channels);
      if (sound_file_ == nullptr && !list.has_films_timecode(track)) sound_file_ = &track;
    }
  }

  void write(const PictureFormat& picture) {
    const double rate = list_.timecodes.rate();
    fmt::print(out_, "Heading\nFIELD_DELIM\tTABS\nVIDEO_FORMAT\t{}\n",
               avid_video_format(picture, rate));
    if (!list_.sound.empty()) {
      fmt::print(out_, "AUDIO_FORMAT\t{}khz\n", list_.sound.front().rate / 1000);
    }
    fmt::print(out_, "FPS\t{:.5g}\n\nColumn\nName\tTracks\tStart\tEnd\tTape\tSource File\tShot",
               rate);
    if (has_breaks_) out_ << "\tAuxiliary TC1";
    if (list_.timecodes.source().file_number(0)) out_ << "\tFirst File\tLast File";
    if (sound_file_ != nullptr) out_ << "\tSoundroll\tSound TC";
    out_ << "\n\nData\n";
    for (std::size_t shot = 0; shot < list_.shots.count; ++shot) {
      const std::vector<Timecodes::Part> parts = list_.timecodes.parts(shot);
      for (std::size_t part = 0; part < parts.size(); ++part) write_clip(shot, parts, part);
    }
  }

 private:
  void write_clip(std::size_t shot, const std::vector<Timecodes::Part>& parts, std::size_t index) {
    const Timecodes::Part& part = parts[index];
    std::string number = "_" + shot_number(shot, list_.shots.count);
    if (index > 0) number += fmt::format("_{}", index + 1);
    fmt::print(out_, "{}{}\t{}\t{}\t{}\t{}\t{}\t{}",
               shortened(stem_, most_avid_letters - min(number.size(), most_avid_letters)), number,
               tracks_, part.in, part.out, tape_, source_file_, shot + 1);
    if (has_breaks_) out_ << '\t' << list_.timecodes.unbroken_text(part.place);
    if (const auto files = list_.file_numbers(shot, parts, index)) {
      fmt::print(out_, "\t{}\t{}", files->first, files->second);
    }
    if (sound_file_ != nullptr) {
      const MediaRange sound = list_.sound_under({part.place, part.length}, *sound_file_);
      fmt::print(out_, "\t{}\t{}", shortened(sound_file_->file.stem().native(), most_avid_letters),
                 list_.timecodes.source().text_of_count(list_.start_of(*sound_file_) + sound.in,
                                                        list_.timecodes.drops_frames()));
    }
    out_ << '\n';
  }

  std::ostream& out_;
  const EditList& list_;
  const std::vector<std::filesystem::path>& files_ = list_.reel.files;
  std::string stem_ = files_.size() == 1 ? files_.front().stem().native() : list_.title;
  std::string tape_ =
      shortened(list_.reel_name.empty() ? stem_ : list_.reel_name, most_avid_letters);
  std::string source_file_ = single_line(files_.front().filename().native());
  bool has_breaks_ = !list_.timecodes.source().breaks().empty();
  std::string tracks_ = "V";
  const SoundTrackInfo* sound_file_ = nullptr;  ///< This is the first WAV file, if there is any.
};

struct WriteAle : Stage {
  Input<Shots> in{this, "shots", Need::whole_stream};
  InputFile path{this, "path", "video", "The film in which the shots were found"};
  ResultFile file{this, "file", "shots.ale", "Name of the log"};

  void process(Context& context) const override {
    const EditList list(context, context.get(in), path.all());
    AleWriter(context.result_file(*file), list).write(list.shots.clock.picture);
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<WriteAle>("write_ale", "Write the shots as an Avid log (ALE)");
}
