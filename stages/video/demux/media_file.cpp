#include "video/demux/media_file.hpp"

#include "video/demux/packet_source.hpp"

namespace headrace::video {

constexpr int read_size = 256 << 10;

void MediaFile::CloseFile::operator()(std::FILE* file) const {
  static_cast<void>(std::fclose(file));
}

MediaFile::MediaFile(const std::filesystem::path& file) {
  open_reader(file);
  open_format();
}

void MediaFile::open_reader(const std::filesystem::path& file) {
  file_.reset(std::fopen(file.c_str(), "rbe"));
  if (!file_) throw Error(std::generic_category().message(errno));
  size_ = static_cast<std::int64_t>(std::filesystem::file_size(file));
  if (size_ == 0) throw Error("the file is empty");

  const auto read = [](void* opaque, std::uint8_t* to, int size) {
    auto& self = *static_cast<MediaFile*>(opaque);
    const std::int64_t offset = ftello(self.file_.get());
    const auto got = static_cast<int>(std::fread(to, 1, size, self.file_.get()));
    if (std::ferror(self.file_.get()) != 0) {
      return AVERROR(self.read_error_ = errno != 0 ? errno : EIO);
    }
    self.dv_.mend(offset, {to, static_cast<std::size_t>(got)});
    return got > 0 ? got : AVERROR_EOF;
  };
  const auto seek = [](void* opaque, std::int64_t offset, int whence) -> std::int64_t {
    auto& self = *static_cast<MediaFile*>(opaque);
    if (whence == AVSEEK_SIZE) return self.size_;
    return fseeko(self.file_.get(), offset, whence & ~AVSEEK_FORCE) == 0 ? ftello(self.file_.get())
                                                                         : AVERROR(errno);
  };
  auto* buffer = static_cast<std::uint8_t*>(allocated(av_malloc(read_size)));
  reader_.reset(allocated(avio_alloc_context(buffer, read_size, 0, this, read, nullptr, seek)));
}

void MediaFile::open_format() {
  AVFormatContext* format = allocated(avformat_alloc_context());
  format->pb = reader_.get();
  format->opaque = &log_;
  // With no protocol, a playlist cannot open what it names. With no name, only content is probed.
  format->protocol_whitelist = av_strdup("none");
  take_refused_size();
  int code = avformat_open_input(&format, "", nullptr, nullptr);
  format_.reset(format);
  const std::optional<std::string> logged = take_logged_error();
  if (code >= 0) code = avformat_find_stream_info(format, nullptr);
  throw_if_unreadable();
  if (code >= 0) return;
  require_sides(take_refused_size());
  if (logged && logged->find("moov atom") != std::string::npos) {
    throw Error("the video's index is missing, as when a recording or a copy is cut short");
  }
  throw Error("not a video file, or its header is broken");
}

void MediaFile::throw_if_unreadable() const {
  if (read_error_ != 0) {
    throw Error("cannot be read: " + std::generic_category().message(read_error_));
  }
}

int MediaFile::read(AVPacket& packet) {
  int code = AVERROR(EAGAIN);
  while (code == AVERROR(EAGAIN)) {
    av_packet_unref(&packet);
    code = av_read_frame(format_.get(), &packet);
    throw_if_unreadable();
  }
  if (code == AVERROR(ENOMEM)) throw std::bad_alloc();
  if (code >= 0 && dv_.was_mended(packet.pos)) packet.flags |= AV_PKT_FLAG_CORRUPT;
  return code;
}

std::optional<std::string> MediaFile::take_logged_error() {
  const std::vector<LogEntry> all = log_.take();
  return all.empty() ? std::nullopt : std::optional(all.front().text);
}

}  // namespace headrace::video
