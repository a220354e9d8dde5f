#include "video/decode/nvdec/decoder_pool.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace headrace::video {

std::string DecoderPool::key_of(const AVCodecParameters& parameters, int x264_build) {
  const auto numbers = std::to_array<std::int64_t>(
      {parameters.codec_id, parameters.codec_tag, parameters.format, parameters.profile,
       parameters.level, parameters.width, parameters.height, parameters.video_delay,
       parameters.sample_aspect_ratio.num, parameters.sample_aspect_ratio.den,
       parameters.field_order, parameters.color_range, parameters.color_primaries,
       parameters.color_trc, parameters.color_space, parameters.chroma_location, x264_build});
  return fmt::format("{} ", fmt::join(numbers, " "))
      .append(parameters.extradata, parameters.extradata + parameters.extradata_size);
}

std::unique_ptr<Decoder> DecoderPool::take(const std::string& key) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(idle_, key, &Idle::key);
  if (found == idle_.end()) return nullptr;
  std::unique_ptr<Decoder> decoder = std::move(found->decoder);
  idle_.erase(found);
  return decoder;
}

void DecoderPool::keep(std::string key, std::unique_ptr<Decoder> decoder, std::size_t bytes,
                       std::size_t room) {
  constexpr std::size_t most_idle = 96;
  // It is destroyed after the unlock, since closing a decoder is slow.
  std::list<Idle> dropped;
  const std::lock_guard lock(mutex_);
  idle_.push_front({std::move(key), std::move(decoder), bytes});
  auto end = idle_.begin();
  for (std::size_t count = 0; end != idle_.end() && count < most_idle && end->bytes <= room;
       ++count) {
    room -= (end++)->bytes;
  }
  dropped.splice(dropped.end(), idle_, end, idle_.end());
}

}  // namespace headrace::video
