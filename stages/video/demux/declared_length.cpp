#include "video/demux/declared_length.hpp"

namespace headrace::video {
namespace {

double seconds(std::int64_t ticks, AVRational tick) {
  return static_cast<double>(ticks) * av_q2d(tick);
}

}  // namespace

DeclaredLength::DeclaredLength(const AVFormatContext& format, AVStream& video,
                               std::int64_t file_size)
    : format_(format), video_(video), file_size_(file_size) {
  if (format.duration_estimation_method != AVFMT_DURATION_FROM_STREAM) return;
  const std::string_view name = format.iformat->name;
  // These two formats store one length for the file, which libav may copy to each stream.
  all_streams_ = name == "flv" || name.starts_with("matroska");
  if (all_streams_) {
    declared_ = seconds(format.duration, {1, AV_TIME_BASE});
  } else if (name == "avi") {
    const AVIndexEntry* last =
        avformat_index_get_entry(&video, avformat_index_get_entries_count(&video) - 1);
    has_index_ = last != nullptr && last->timestamp > video.nb_frames / 2;
    // libav scales the duration to the file's size, so the frame count is used instead.
    declared_ = seconds(video.nb_frames, video.time_base);
  } else if (name == "mxf") {
    declared_ = seconds(video.duration, video.time_base);
  }
}

void DeclaredLength::note(const AVPacket& packet, const AVStream& stream) {
  bytes_reached_ = max(bytes_reached_, packet.pos + packet.size);
  latest_offset_ = max(latest_offset_, packet.pos);
  const std::int64_t stamp = max(packet.pts, packet.dts);
  if (!all_streams_ && &stream != &video_) return;
  const double end =
      stamp == AV_NOPTS_VALUE
          ? reached_ + seconds(max<std::int64_t>(packet.duration, 1), stream.time_base)
          : seconds(stamp, stream.time_base) + seconds(packet.duration, stream.time_base);
  if (reached_ > 0) longest_step_ = max(longest_step_, end - reached_);
  reached_ = max(reached_, end);
}

bool DeclaredLength::falls_short() const {
  const std::string_view name = format_.iformat->name;
  if (name == "yuv4mpegpipe" || name == "dv") return bytes_reached_ != file_size_;
  if (name == "mpegts" && latest_offset_ >= 0) {
    // Transport packets have 188 bytes. Some variants add 4 bytes in front or 16 behind.
    const std::int64_t rest = file_size_ - latest_offset_;
    return rest % 188 != 0 && rest % 192 != 0 && (rest + 4) % 192 != 0 && rest % 204 != 0;
  }
  const AVIndexEntry* last =
      avformat_index_get_entry(&video_, avformat_index_get_entries_count(&video_) - 1);
  if (last != nullptr && last->pos + last->size > file_size_) return true;
  // An AVI file that has its index may end on dropped frames. MXF, and AVI without an index,
  // declare an exact count of frames.
  const bool is_exact = name == "mxf" || (name == "avi" && !has_index_);
  // Other formats often do not store how long the last picture is shown, so they get some slack.
  return reached_ + max(is_exact ? 0 : 0.5, 2 * longest_step_) < declared_;
}

}  // namespace headrace::video
