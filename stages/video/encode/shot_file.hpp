// Muxes the video and audio of one shot into a file.
#pragma once

#include <deque>
#include <headrace/video/shots.hpp>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "video/demux/packet_source.hpp"
#include "video/encode/encoder.hpp"
#include "video/sound/sound_track.hpp"

namespace headrace::video {

struct ShotFileSettings {
  const char* muxer;
  AVRational tick;       ///< The time base of the video packets.
  std::string timecode;  ///< The start timecode, or empty for none.
};

/// The caller supplies the video packets. The class takes the matching samples from the sound
/// tracks, and encodes and interleaves them.
class ShotFile {
 public:
  ShotFile(std::ostream& file, const ShotFileSettings& settings, const Stretch& shot,
           const PacketSource& reel, const AVCodecParameters& pictures,
           std::deque<SoundTrack>& tracks);

  void write(AVPacket& picture);
  void finish();

 private:
  struct FreeMuxer {
    void operator()(AVFormatContext* muxer) const { avformat_free_context(muxer); }
  };
  struct AudioOutput {
    SoundTrack& track;
    Encoder encoder;
    AVStream& stream;
    /// The shot takes the samples of the track from `first` up to `end`.
    std::int64_t first;
    std::int64_t end;
  };

  void open_file(std::ostream& file, const char* muxer);
  void add_pictures(const ShotFileSettings& settings, const PacketSource& reel,
                    const AVCodecParameters& pictures);
  void add_sound(SoundTrack& track, const Stretch& shot);
  /// Writes each track up to this time from the shot's start.
  void write_sound(double seconds);
  void write_packet(AVPacket& packet, AVRational tick, const AVStream& stream);

  AVRational tick_;
  IoHandle writer_;
  std::unique_ptr<AVFormatContext, FreeMuxer> muxer_;
  std::vector<AudioOutput> audio_outputs_;
};

}  // namespace headrace::video
