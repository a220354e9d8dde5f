#include "video/formats/container.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

namespace headrace::video {
namespace {

constexpr int read_size = 256 << 10;

/// libav renders text files, of several kinds, as scrolling video.
bool is_text(AVCodecID codec) {
  return codec == AV_CODEC_ID_ANSI || codec == AV_CODEC_ID_BINTEXT || codec == AV_CODEC_ID_XBIN ||
         codec == AV_CODEC_ID_IDF;
}

bool is_picture_format(const AVInputFormat& format) {
  return std::string_view(format.name).ends_with("_pipe");
}

std::string start_timecode(const AVFormatContext& format, const AVStream& video) {
  std::vector<const AVDictionary*> places = {video.metadata, format.metadata};
  for (const AVStream* stream : std::span(format.streams, format.nb_streams)) {
    places.push_back(stream->metadata);
  }
  for (const AVDictionary* metadata : places) {
    const AVDictionaryEntry* entry = av_dict_get(metadata, "timecode", nullptr, 0);
    const std::string_view text = entry != nullptr ? entry->value : "";
    if (text.size() >= 11 && text.find_first_not_of("0123456789:;.") == std::string_view::npos) {
      return std::string(text);
    }
  }
  return Clock().start_timecode;
}

}  // namespace

void Container::CloseFile::operator()(std::FILE* file) const {
  static_cast<void>(std::fclose(file));
}

void Container::FreeReader::operator()(AVIOContext* reader) const {
  av_freep(&reader->buffer);
  avio_context_free(&reader);
}

Container::Container(const std::filesystem::path& file)
    : parameters_(allocated(avcodec_parameters_alloc())) {
  open_reader(file);
  open_format();
  choose_stream();
  check(avcodec_parameters_copy(parameters_.get(), stream_->codecpar),
        "read the video's parameters");
  if (avcodec_find_decoder(parameters_->codec_id) == nullptr) {
    throw Error(fmt::format("FFmpeg has no decoder for the video's codec, {}",
                            avcodec_get_name(parameters_->codec_id)));
  }
  if (max(parameters_->width, parameters_->height) > longest_side) {
    throw Error(fmt::format("the pictures are {} x {}, and the limit is {} a side",
                            parameters_->width, parameters_->height, longest_side));
  }
  AVRational rate = av_guess_frame_rate(format_.get(), stream_, nullptr);
  if (rate.num <= 0 || rate.den <= 0) rate = av_inv_q(stream_->time_base);
  clock_ = {{stream_->time_base.num, stream_->time_base.den},
            {rate.num, rate.den},
            start_timecode(*format_, *stream_)};
  if (stream_->start_time != AV_NOPTS_VALUE) start_ = stream_->start_time;
}

void Container::open_reader(const std::filesystem::path& file) {
  file_.reset(std::fopen(file.c_str(), "rbe"));
  if (!file_) throw Error(std::generic_category().message(errno));
  size_ = static_cast<std::int64_t>(std::filesystem::file_size(file));
  if (size_ == 0) throw Error("the file is empty");

  const auto read = [](void* opaque, std::uint8_t* to, int size) {
    auto& self = *static_cast<Container*>(opaque);
    const auto got = static_cast<int>(std::fread(to, 1, size, self.file_.get()));
    if (std::ferror(self.file_.get()) != 0) {
      return AVERROR(self.read_error_ = errno != 0 ? errno : EIO);
    }
    return got > 0 ? got : AVERROR_EOF;
  };
  const auto seek = [](void* opaque, std::int64_t offset, int whence) -> std::int64_t {
    auto& self = *static_cast<Container*>(opaque);
    if (whence == AVSEEK_SIZE) return self.size_;
    return fseeko(self.file_.get(), offset, whence & ~AVSEEK_FORCE) == 0 ? ftello(self.file_.get())
                                                                         : AVERROR(errno);
  };
  auto* buffer = static_cast<std::uint8_t*>(allocated(av_malloc(read_size)));
  reader_.reset(allocated(avio_alloc_context(buffer, read_size, 0, this, read, nullptr, seek)));
}

void Container::open_format() {
  AVFormatContext* format = allocated(avformat_alloc_context());
  format->pb = reader_.get();
  format->opaque = &complaints_;
  // With no protocol, a playlist cannot open what it names. With no name, only content is probed.
  format->protocol_whitelist = av_strdup("none");
  int code = avformat_open_input(&format, "", nullptr, nullptr);
  format_.reset(format);
  const std::optional<std::string> complaint = complaints_.take();
  if (code >= 0) code = avformat_find_stream_info(format, nullptr);
  throw_if_unreadable();
  if (code >= 0) return;
  if (complaint && complaint->find("moov atom") != std::string::npos) {
    throw Error("the video's index is missing, as when a recording or a copy is cut short");
  }
  throw Error("not a video file, or its header is broken");
}

void Container::choose_stream() {
  // A poster can be larger than the film.
  const auto rank = [](const AVStream* stream) {
    return std::tuple(stream->nb_frames != 1, (stream->disposition & AV_DISPOSITION_DEFAULT) != 0,
                      std::int64_t{stream->codecpar->width} * stream->codecpar->height);
  };
  const std::span streams(format_->streams, format_->nb_streams);
  for (AVStream* stream : streams) {
    if (is_text(stream->codecpar->codec_id)) throw Error("not a video file; it looks like text");
    const bool moves = stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
                       (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) == 0;
    if (moves && (stream_ == nullptr || rank(stream) > rank(stream_))) stream_ = stream;
  }
  if (stream_ == nullptr) throw Error("the file holds no video stream");
  length_ = std::make_unique<DeclaredLength>(*format_, *stream_, size_);
  for (AVStream* stream : streams) {
    if (stream != stream_ && !length_->needs_all_streams()) stream->discard = AVDISCARD_ALL;
  }
}

void Container::throw_if_unreadable() const {
  if (read_error_ != 0) {
    throw Error("cannot be read: " + std::generic_category().message(read_error_));
  }
}

PacketHandle Container::read() {
  PacketHandle packet(allocated(av_packet_alloc()));
  while (!ended_) {
    av_packet_unref(packet.get());
    const int code = av_read_frame(format_.get(), packet.get());
    throw_if_unreadable();
    if (code == AVERROR(ENOMEM)) throw std::bad_alloc();
    if (code == AVERROR(EAGAIN)) continue;
    ended_ = code < 0;
    if (ended_ && code != AVERROR_EOF) damage_ = "it cannot be read to its end";
    if (ended_ && length_->falls_short()) damage_ = "it ends before its header says that it does";
    if (!ended_) length_->note(*packet, *format_->streams[packet->stream_index]);
    // An empty packet, which AVI uses for a dropped frame, would tell a decoder that the stream is
    // over.
    if (ended_ || packet->stream_index != stream_->index || packet->size == 0) continue;
    if ((packet->flags & AV_PKT_FLAG_CORRUPT) != 0) {
      damage_ = "data is missing near " + time_of(*packet);
    }
    ++packets_;
    return packet;
  }
  if (packets_ == 1 && is_picture_format(*format_->iformat)) {
    throw Error("not a video file; it is a still picture");
  }
  return nullptr;
}

std::optional<std::string> Container::take_damage() {
  const std::optional<std::string> complaint = complaints_.take();
  const std::optional<std::string> damage = std::exchange(damage_, std::nullopt);
  return complaint ? complaint : damage;
}

std::string Container::time_of(const AVPacket& packet) const {
  const std::int64_t stamp = packet.pts != AV_NOPTS_VALUE ? packet.pts : packet.dts;
  if (stamp == AV_NOPTS_VALUE) return "an unknown time";
  const std::int64_t seconds =
      max<std::int64_t>(0, av_rescale_rnd(av_sat_sub64(stamp, start_), clock_.tick.numerator,
                                          clock_.tick.denominator, AV_ROUND_DOWN));
  return fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

std::uint64_t Container::expected_packets() const {
  if (ended_) return packets_;
  if (stream_->nb_frames > 0) return stream_->nb_frames;
  if (format_->duration > 0) {
    return av_rescale(format_->duration, clock_.frame_rate.numerator,
                      clock_.frame_rate.denominator) /
           AV_TIME_BASE;
  }
  return av_rescale(static_cast<std::int64_t>(packets_), size_,
                    max<std::int64_t>(1, avio_tell(reader_.get())));
}

}  // namespace headrace::video
