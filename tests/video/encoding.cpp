#include "video/encoding.hpp"

#include "video/libav/libav.hpp"

namespace headrace::test {
namespace {

using namespace video;

FrameHandle make_picture(const AVCodecContext& codec, std::mt19937& random) {
  FrameHandle frame(av_frame_alloc());
  frame->format = codec.pix_fmt;
  frame->width = codec.width;
  frame->height = codec.height;
  check(av_frame_get_buffer(frame.get(), 0), "hold a picture");
  std::fill_n(frame->buf[0]->data, frame->buf[0]->size, 0);
  const AVPixFmtDescriptor* kind = av_pix_fmt_desc_get(codec.pix_fmt);
  for (int colour = 0; colour < kind->nb_components; ++colour) {
    const bool is_chroma = kind->nb_components > 2 && (colour == 1 || colour == 2);
    const unsigned top = (1U << kind->comp[colour].depth) - 1;
    const unsigned level = random() & top;
    const unsigned first_patch = random();
    std::vector<std::uint16_t> line(
        AV_CEIL_RSHIFT(codec.width, is_chroma ? kind->log2_chroma_w : 0));
    for (int y = 0; y < AV_CEIL_RSHIFT(codec.height, is_chroma ? kind->log2_chroma_h : 0); ++y) {
      for (unsigned x = 0; x < line.size(); ++x) {
        const unsigned noise = random();
        const std::array<unsigned, 7> patches = {level,
                                                 level,
                                                 level + x + y,
                                                 level + noise % 5,
                                                 level + (noise & top >> 4U),
                                                 noise,
                                                 noise % 16 == 0 ? top : 0};
        line[x] = patches.at((first_patch + x / 23 + y / 9) % patches.size()) & top;
      }
      av_write_image_line2(line.data(), frame->data, frame->linesize, kind, 0, y, colour,
                           static_cast<int>(line.size()), sizeof(line[0]));
    }
  }
  return frame;
}

/// `statistics` is read if it is not empty, and is replaced by this pass's.
CodedFilm encode_once(const Encoding& encoding, std::mt19937& random, int pass_flag,
                      std::string& statistics) {
  av_log_set_callback(nullptr);
  const CodecHandle codec(
      avcodec_alloc_context3(avcodec_find_encoder_by_name(encoding.encoder.c_str())));
  codec->width = encoding.width;
  codec->height = encoding.height;
  codec->pix_fmt = av_get_pix_fmt(encoding.pixel_format.c_str());
  codec->time_base = {1, 25};
  codec->gop_size = 1;
  std::string earlier = statistics;
  if (!earlier.empty()) codec->stats_in = earlier.data();
  AVDictionary* options = nullptr;
  av_dict_parse_string(&options, encoding.options.c_str(), "=", ":", 0);
  codec->flags |= pass_flag;
  const int code = avcodec_open2(codec.get(), nullptr, &options);
  av_dict_free(&options);
  check(code, "start the encoder");
  CodedFilm film{
      avcodec_get_name(codec->codec_id),
      std::string(reinterpret_cast<const char*>(&codec->codec_tag), codec->codec_tag != 0 ? 4 : 0),
      encoding.pixel_format,
      encoding.width,
      encoding.height,
      std::string(codec->extradata, codec->extradata + codec->extradata_size)};
  const PacketHandle packet(av_packet_alloc());
  for (int number = 0; number <= encoding.frames; ++number) {
    const FrameHandle frame = number < encoding.frames ? make_picture(*codec, random) : nullptr;
    if (frame) {
      frame->pts = number;
      frame->quality = codec->global_quality;
      if ((codec->flags & AV_CODEC_FLAG_INTERLACED_DCT) != 0) {
        set_interlaced(*frame, number % 2 == 0);
      }
    }
    check(avcodec_send_frame(codec.get(), frame.get()), "encode");
    while (avcodec_receive_packet(codec.get(), packet.get()) == 0) {
      film.packets.push_back(
          {{packet->data, packet->data + packet->size}, (packet->flags & AV_PKT_FLAG_KEY) != 0});
    }
  }
  if (codec->stats_out != nullptr) statistics = codec->stats_out;
  return film;
}

}  // namespace

CodedFilm encode(const Encoding& encoding, std::mt19937& random) {
  std::string statistics;
  if (encoding.options.find("passes=2") == std::string::npos) {
    return encode_once(encoding, random, 0, statistics);
  }
  encode_once(encoding, random, AV_CODEC_FLAG_PASS1, statistics);
  return encode_once(encoding, random, AV_CODEC_FLAG_PASS2, statistics);
}

}  // namespace headrace::test
