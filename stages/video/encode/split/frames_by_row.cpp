#include "video/encode/split/frames_by_row.hpp"

#include <algorithm>

#include "video/encode/encoder_choice.hpp"
#include "video/encode/repeatable_threads.hpp"
#include "video/libav/picture_tags.hpp"
#include "video/libav/pictures.hpp"

namespace headrace::video {

FramesByRow::FramesByRow(Rereader& reader, const FrameStamps& stamps, int threads)
    : reader_(reader),
      decoder_(*reader.reel().parameters, {.threads = repeatable_threads(stamps, threads)}) {
  for (std::size_t row = 0; row < stamps.count; ++row) {
    rows_.emplace_back(stamps.packets()[row], row);
  }
  std::ranges::sort(rows_);
}

AVFrame& FramesByRow::at(const Context& context, std::size_t row) {
  if (std::exchange(latest_row_, row) == row) return *latest_;
  const Decoder::Take keep = [&](const AVFrame& frame, std::int64_t tag) {
    const std::pair<std::int64_t, std::size_t> sought(tag + first_packet_.value_or(0), 0);
    const auto found = std::ranges::lower_bound(rows_, sought);
    if (found == rows_.end() || found->first != sought.first) return;
    ready_.emplace_back(found->second, shown_part_of(reader_.reel(), frame));
    use_plain_format(*ready_.back().second);
  };
  while (!ready_.empty() || !ended_) {
    context.keep_going();
    if (!ready_.empty()) {
      const std::size_t next = ready_.front().first;
      if (next > row) break;
      latest_ = std::move(ready_.front().second);
      ready_.pop_front();
      if (next == row) break;
    } else if (std::optional<Packet> packet = reader_.read()) {
      if (!first_packet_) first_packet_ = packet->number;
      reader_.reel().load(*packet);
      if (packet->flaw == Flaw::missing) {
        decoder_.pass_over();
      } else {
        decoder_.decode(*packet->data, keep);
      }
      decoder_.take_damage();
    } else {
      decoder_.drain(keep);
      ended_ = true;
    }
  }
  if (!latest_) {
    latest_ = ready_.empty() ? black_picture(*reader_.reel().parameters)
                             : FrameHandle(allocated(av_frame_clone(ready_.front().second.get())));
  }
  return *latest_;
}

}  // namespace headrace::video
