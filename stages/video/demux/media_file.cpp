#include "video/demux/media_file.hpp"

#include "video/demux/packet_source.hpp"

namespace headrace::video {
namespace {

/// libav reads anything longer than this buffer straight into the packet.
constexpr int read_buffer_size = 32 << 10;
/// Between skipped packets only their headers are wanted.
constexpr std::size_t header_read_size = 4 << 10;
constexpr int least_probe_size = 32;

/// libav decodes a whole frame on one thread only to learn the pixel format, which takes seconds
/// for a 4K master.
bool can_omit_trial_decode(const AVCodecParameters& parameters, Purpose purpose) {
  const AVCodecID codec = parameters.codec_id;
  return purpose != Purpose::any && parameters.format == AV_PIX_FMT_NONE && parameters.width > 0 &&
         (codec == AV_CODEC_ID_FFV1 || codec == AV_CODEC_ID_PRORES ||
          (codec == AV_CODEC_ID_JPEG2000 && purpose != Purpose::decoding));
}

/// libav decodes at least one frame of H.264 whatever it knows already, unless told to skip them.
bool can_skip_h264_frames(const AVCodecParameters& parameters, Purpose purpose) {
  return purpose == Purpose::estimating && parameters.codec_id == AV_CODEC_ID_H264;
}

int find_stream_info(AVFormatContext& format, Purpose purpose) {
  std::vector<AVCodecParameters*> omitted;
  std::vector<AVCodecParameters*> without_size;
  std::vector<AVDictionary*> options(format.nb_streams);
  for (const AVStream* stream : std::span(format.streams, format.nb_streams)) {
    AVCodecParameters& parameters = *stream->codecpar;
    const bool skips_frames = can_skip_h264_frames(parameters, purpose);
    if (skips_frames) av_dict_set(&options[stream->index], "skip_frame", "all", 0);
    if (skips_frames || can_omit_trial_decode(parameters, purpose)) omitted.push_back(&parameters);
    if (skips_frames && parameters.width == 0) without_size.push_back(&parameters);
    // If the header gives the picture's size, one packet supplies all else that an estimate needs.
    if (purpose == Purpose::estimating && parameters.width > 0) format.probesize = least_probe_size;
  }
  // libav is content with a stream that has a format and a size, whichever those are.
  for (AVCodecParameters* parameters : omitted) parameters->format = AV_PIX_FMT_GRAY8;
  for (AVCodecParameters* parameters : without_size) parameters->width = parameters->height = 1;
  const int code = avformat_find_stream_info(&format, options.empty() ? nullptr : options.data());
  for (AVCodecParameters* parameters : omitted) parameters->format = AV_PIX_FMT_NONE;
  for (AVCodecParameters* parameters : without_size) parameters->width = parameters->height = 0;
  for (AVDictionary*& each : options) av_dict_free(&each);
  return code;
}

}  // namespace

MediaFile::MediaFile(const std::filesystem::path& file, Purpose purpose) : file_(file) {
  open_reader();
  open_format(purpose);
}

void MediaFile::open_reader() {
  const auto read = [](void* opaque, std::uint8_t* to, int size) {
    auto& self = *static_cast<MediaFile*>(opaque);
    const std::span bytes(to, size);
    return self.skipped ? self.skip_next(bytes) : self.read_next(bytes);
  };
  const auto seek = [](void* opaque, std::int64_t offset, int whence) -> std::int64_t {
    auto& self = *static_cast<MediaFile*>(opaque);
    if (whence == AVSEEK_SIZE) return self.size();
    // Once it can ask for the size, libav seeks only from the file's start.
    if ((whence & ~AVSEEK_FORCE) != SEEK_SET || offset < 0) return AVERROR(EINVAL);
    return self.offset_ = offset;
  };
  auto* buffer = static_cast<std::uint8_t*>(allocated(av_malloc(read_buffer_size)));
  reader_.reset(
      allocated(avio_alloc_context(buffer, read_buffer_size, 0, this, read, nullptr, seek)));
}

int MediaFile::read_next(std::span<std::uint8_t> to) {
  if (offset_ >= size()) return AVERROR_EOF;
  to = to.first(min<std::size_t>(to.size(), size() - offset_));
  try {
    file_.read(offset_, std::as_writable_bytes(to));
  } catch (const Error&) {
    read_error_ = std::current_exception();
    return AVERROR(EIO);
  }
  dv_.repair(offset_, to);
  offset_ += std::ssize(to);
  return static_cast<int>(to.size());
}

int MediaFile::skip_next(std::span<std::uint8_t> to) {
  const std::less<> before;
  if (!before(to.data(), reader_->buffer) &&
      before(to.data(), reader_->buffer + reader_->buffer_size)) {
    return read_next(to.first(min(to.size(), header_read_size)));
  }
  const std::int64_t start = offset_;
  const std::int64_t size = std::ssize(to);
  if (size < 2 * SkippedBytes::real_bytes || start + size > this->size()) return read_next(to);
  if (!skipped->extend(start, size)) {
    const int got = read_next(to.first(SkippedBytes::real_bytes));
    if (got != SkippedBytes::real_bytes) return got;
    skipped->skip(offset_, to.subspan(got));
  }
  prefetch(start, size);
  offset_ = start + size;
  return static_cast<int>(size);
}

/// A disk should see one reader going forwards, and not many threads that seek to and fro. So
/// unless a packet is cached, the kernel is asked to fetch it and what follows it, in order.
void MediaFile::prefetch(std::int64_t offset, std::int64_t size) {
  constexpr std::int64_t lead = 16 << 20;
  if (offset >= prefetched_end_ && file_.is_cached(offset + size - 1)) return;
  const std::int64_t from = max(prefetched_end_, offset);
  prefetched_end_ = max(from, offset + size + lead);
  file_.prefetch(from, prefetched_end_ - from);
}

void MediaFile::open_format(Purpose purpose) {
  AVFormatContext* format = allocated(avformat_alloc_context());
  format->pb = reader_.get();
  format->opaque = &log_;
  // With no protocol, a playlist cannot open what it names. With no name, only content is probed.
  format->protocol_whitelist = av_strdup("none");
  take_refused_size();
  int code = avformat_open_input(&format, "", nullptr, nullptr);
  format_.reset(format);
  const std::optional<std::string> logged = take_logged_error();
  if (code >= 0) code = find_stream_info(*format, purpose);
  throw_if_unreadable();
  if (code >= 0) return;
  require_sides(take_refused_size());
  if (logged && logged->find("moov atom") != std::string::npos) {
    throw Error("the video's index is missing, as when a recording or a copy is cut short");
  }
  throw Error("not a video file, or its header is broken");
}

void MediaFile::throw_if_unreadable() const {
  if (read_error_) std::rethrow_exception(read_error_);
}

int MediaFile::read(AVPacket& packet) {
  int code = AVERROR(EAGAIN);
  while (code == AVERROR(EAGAIN)) {
    av_packet_unref(&packet);
    code = av_read_frame(format_.get(), &packet);
    throw_if_unreadable();
  }
  if (code == AVERROR(ENOMEM)) throw std::bad_alloc();
  if (code >= 0 && dv_.was_repaired(packet.pos)) packet.flags |= AV_PKT_FLAG_CORRUPT;
  return code;
}

std::optional<std::string> MediaFile::take_logged_error() {
  const std::vector<LogEntry> all = log_.take();
  return all.empty() ? std::nullopt : std::optional(all.front().text);
}

}  // namespace headrace::video
