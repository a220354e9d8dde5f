#include "video/encode/shot_file.hpp"

#include <cerrno>
#include <cmath>
#include <cstring>

namespace headrace::video {
namespace {

constexpr int samples_per_packet = 1024;  // AAC needs this frame size.

}  // namespace

ShotFile::ShotFile(std::ostream& file, const ShotFileSettings& settings, const Stretch& shot,
                   const PacketSource& reel, const AVCodecParameters& pictures,
                   std::deque<SoundTrack>& tracks)
    : tick_(settings.tick) {
  open_file(file, settings.muxer);
  add_pictures(settings, reel, pictures);
  for (SoundTrack& track : tracks) add_sound(track, shot);
  // QuickTime's edit lists count in thousandths by default, which would blur where a shot ends.
  av_opt_set_int(muxer_->priv_data, "movie_timescale", 240'000, 0);
  if (pictures.color_space != AVCOL_SPC_UNSPECIFIED) {
    av_opt_set(muxer_->priv_data, "movflags", "write_colr", 0);
  }
  check(avformat_write_header(muxer_.get(), nullptr), "start a shot's file");
}

void ShotFile::open_file(std::ostream& file, const char* muxer) {
  const auto write = [](void* opaque, WrittenBytes bytes, int size) {
    return static_cast<std::ostream*>(opaque)->write(reinterpret_cast<const char*>(bytes), size)
               ? size
               : AVERROR(errno != 0 ? errno : EIO);
  };
  // libav turns all other seeks into ones from the start.
  const auto seek = [](void* opaque, std::int64_t offset, int whence) -> std::int64_t {
    return whence == SEEK_SET && static_cast<std::ostream*>(opaque)->seekp(offset) ? offset
                                                                                   : AVERROR(EIO);
  };
  constexpr int buffer_size = 256 << 10;
  auto* buffer = static_cast<std::uint8_t*>(allocated(av_malloc(buffer_size)));
  writer_.reset(allocated(avio_alloc_context(buffer, buffer_size, 1, &file, nullptr, write, seek)));
  AVFormatContext* made = nullptr;
  check(avformat_alloc_output_context2(&made, nullptr, muxer, nullptr), "start a shot's file");
  muxer_.reset(made);
  muxer_->pb = writer_.get();
  muxer_->flags |= AVFMT_FLAG_BITEXACT;
}

void ShotFile::add_pictures(const ShotFileSettings& settings, const PacketSource& reel,
                            const AVCodecParameters& pictures) {
  AVStream& stream = *allocated(avformat_new_stream(muxer_.get(), nullptr));
  check(avcodec_parameters_copy(stream.codecpar, &pictures), "start a shot's file");
  // A codec tag distinguishes the variants of a codec such as ProRes. It is dropped if the
  // container does not know it.
  if (av_codec_get_id(muxer_->oformat->codec_tag, pictures.codec_tag) != pictures.codec_id &&
      pictures.codec_id != AV_CODEC_ID_RAWVIDEO) {
    stream.codecpar->codec_tag = 0;
  }
  stream.time_base = tick_;
  stream.avg_frame_rate = rational_of(reel.clock.frame_rate);
  if (reel.aspect.num > 0) stream.codecpar->sample_aspect_ratio = reel.aspect;
  stream.sample_aspect_ratio = stream.codecpar->sample_aspect_ratio;
  if (reel.orientation && find_display_matrix(stream) == nullptr) {
    std::memcpy(add_display_matrix(stream), reel.orientation->data(), sizeof(DisplayMatrix));
  }
  if (!settings.timecode.empty()) {
    av_dict_set(&muxer_->metadata, "timecode", settings.timecode.c_str(), 0);
  }
}

void ShotFile::add_sound(SoundTrack& track, const Stretch& shot) {
  Encoder encoder(track.encoder_name());
  encoder->sample_fmt = track.format();
  encoder->sample_rate = track.rate();
  encoder->ch_layout = track.layout();
  encoder->time_base = {1, track.rate()};
  encoder->bit_rate = std::int64_t{96'000} * track.layout().nb_channels;
  encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  encoder.open();
  AVStream& stream = *allocated(avformat_new_stream(muxer_.get(), nullptr));
  check(avcodec_parameters_from_context(stream.codecpar, &encoder.context()),
        "start a shot's file");
  stream.time_base = encoder->time_base;
  stream.disposition = track.stream().disposition;
  for (const char* key : {"language", "title"}) {
    if (const auto* entry = av_dict_get(track.stream().metadata, key, nullptr, 0)) {
      av_dict_set(&stream.metadata, key, entry->value, 0);
    }
  }
  const std::int64_t first = std::llround(shot.start * track.rate());
  while (track.position() < first) {
    track.take(static_cast<int>(min<std::int64_t>(first - track.position(), 1 << 16)));
  }
  audio_outputs_.push_back(
      {track, std::move(encoder), stream, first, std::llround(shot.end * track.rate())});
}

void ShotFile::write_packet(AVPacket& packet, AVRational tick, const AVStream& stream) {
  av_packet_rescale_ts(&packet, tick, stream.time_base);
  packet.stream_index = stream.index;
  packet.pos = -1;
  check(av_interleaved_write_frame(muxer_.get(), &packet), "write a shot's file");
}

void ShotFile::write_sound(double seconds) {
  for (AudioOutput& sound : audio_outputs_) {
    SoundTrack& track = sound.track;
    while (track.position() < sound.end &&
           static_cast<double>(track.position() - sound.first) <= seconds * track.rate()) {
      const std::int64_t stamp = track.position() - sound.first;
      const FrameHandle samples = track.take(
          static_cast<int>(min<std::int64_t>(sound.end - track.position(), samples_per_packet)));
      samples->pts = stamp;
      sound.encoder.encode(samples.get(), [&](AVPacket& packet) {
        write_packet(packet, {1, track.rate()}, sound.stream);
      });
    }
  }
}

void ShotFile::write(AVPacket& picture) {
  write_sound(static_cast<double>(picture.dts) * av_q2d(tick_));
  write_packet(picture, tick_, *muxer_->streams[0]);
}

void ShotFile::finish() {
  write_sound(HUGE_VAL);
  for (AudioOutput& sound : audio_outputs_) {
    sound.encoder.encode(nullptr, [&](AVPacket& packet) {
      write_packet(packet, {1, sound.track.rate()}, sound.stream);
    });
  }
  check(av_write_trailer(muxer_.get()), "write a shot's file");
}

}  // namespace headrace::video
