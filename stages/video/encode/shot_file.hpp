#pragma once

#include <deque>
#include <headrace/video/shots.hpp>
#include <ostream>

#include "video/demux/packet_source.hpp"
#include "video/encode/encoder.hpp"
#include "video/sound/sound_track.hpp"

namespace headrace::video {

struct ShotFileSettings {
  const char* muxer;
  AVRational tick;       ///< Of the pictures' stamps.
  std::string timecode;  ///< Or empty.
};

/// The file of one shot. It is given the pictures, and takes the sound that goes with them.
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
  struct Sound {
    SoundTrack& track;
    Encoder encoder;
    AVStream& stream;
    std::int64_t first;  ///< These two are positions in the track.
    std::int64_t end;
  };

  void open_file(std::ostream& file, const char* muxer);
  void add_pictures(const ShotFileSettings& settings, const PacketSource& reel,
                    const AVCodecParameters& pictures);
  void add_sound(SoundTrack& track, const Stretch& shot);
  void write_sound(double seconds);
  void put(AVPacket& packet, AVRational tick, const AVStream& stream);

  AVRational tick_;
  IoHandle writer_;
  std::unique_ptr<AVFormatContext, FreeMuxer> muxer_;
  std::vector<Sound> sounds_;
};

}  // namespace headrace::video
