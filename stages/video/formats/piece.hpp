#pragma once

#include <deque>
#include <headrace/shots.hpp>
#include <ostream>

#include "video/formats/encoder.hpp"
#include "video/formats/reel.hpp"
#include "video/formats/sound_track.hpp"

namespace headrace::video {

struct PieceSettings {
  const char* muxer;
  AVRational tick;       ///< Of the pictures' stamps.
  std::string timecode;  ///< Or empty.
};

/// The file of one shot. It is given the pictures, and takes the sound that goes with them.
class Piece {
 public:
  Piece(std::ostream& file, const PieceSettings& settings, const Stretch& shot, const Reel& reel,
        const AVCodecParameters& pictures, std::deque<SoundTrack>& tracks);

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
  void add_pictures(const PieceSettings& settings, const Reel& reel,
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
