#pragma once

#include <cstdio>
#include <filesystem>
#include <span>

#include "video/demux/dv_headers.hpp"
#include "video/libav/libav.hpp"
#include "video/libav/libav_log.hpp"

namespace headrace::video {

/// A demuxer on one file. It opens no other, whatever the file asks for.
class MediaFile {
 public:
  /// Throws, with the cause, if libav cannot make sense of it.
  explicit MediaFile(const std::filesystem::path& file);

  /// As `av_read_frame`. Throws if the disk fails.
  int read(AVPacket& packet);
  /// The first error that the demuxer has logged since the last call.
  std::optional<std::string> take_logged_error();

  AVFormatContext& format() const { return *format_; }
  std::span<AVStream*> streams() const { return {format_->streams, format_->nb_streams}; }
  std::int64_t size() const { return size_; }
  std::int64_t position() const { return avio_tell(reader_.get()); }

 private:
  struct CloseFile {
    void operator()(std::FILE* file) const;
  };

  void open_reader(const std::filesystem::path& file);
  void open_format();
  void throw_if_unreadable() const;

  LibavLog log_;
  std::unique_ptr<std::FILE, CloseFile> file_;
  std::int64_t size_ = 0;
  int read_error_ = 0;
  DvHeaders dv_;
  IoHandle reader_;
  FormatHandle format_;
};

}  // namespace headrace::video
