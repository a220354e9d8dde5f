// Compares the decoders for archive masters with libavcodec, sample for sample, on intact and
// damaged packets.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "video/encoding.hpp"

using namespace headrace;
using namespace headrace::test;

namespace {

template <class T>
T pick(std::mt19937& random, std::initializer_list<T> choices) {
  return choices.begin()[random() % choices.size()];
}

int side(std::mt19937& random, int least = 17) { return least + static_cast<int>(random() % 90); }

/// Cuts a packet short, or flips a bit in it. Half of the flips are near its ends, among the
/// headers.
void damage(std::string& bytes, std::mt19937& random) {
  const std::size_t near = random() % min<std::size_t>(bytes.size(), 200);
  const std::size_t anywhere = random() % bytes.size();
  if (random() % 5 == 0) return bytes.resize(anywhere + 1);
  const std::size_t at = pick(random, {near, bytes.size() - 1 - near / 10, anywhere, anywhere});
  bytes[at] = static_cast<char>(bytes[at] ^ 1 << random() % 8);
}

/// Checks that all of an intact film is decoded, and that each damaged packet is either refused or
/// decoded as libavcodec does it.
void check_film(const CodedFilm& film, std::mt19937& random) {
  const Comparison intact = compare_with_libavcodec(film);
  CHECK(intact.decoded == film.packets.size());
  CHECK(intact.difference == "");
  CodedFilm damaged = film;
  for (int copy = 0; copy < 12 / std::ssize(film.packets) + 1; ++copy) {
    for (CodedPacket packet : film.packets) {
      damage(packet.bytes, random);
      damaged.packets.push_back(packet);
    }
  }
  const Comparison broken = compare_with_libavcodec(damaged);
  CHECK(broken.decoded >= film.packets.size());
  CHECK(broken.difference == "");
}

std::string name_of(const Encoding& encoding) {
  return fmt::format("{} {} {} {}x{}", encoding.encoder, encoding.pixel_format, encoding.options,
                     encoding.width, encoding.height);
}

void check_encoding(const Encoding& encoding, std::mt19937& random) {
  INFO(name_of(encoding));
  check_film(encode(encoding, random), random);
}

/// Returns encodings by both of FFmpeg's encoders, in each progression order. Some have tiles,
/// layers or loss.
std::vector<Encoding> jpeg_2000_encodings(std::mt19937& random) {
  std::vector<Encoding> all;
  for (int order = 0; order < 5; ++order) {
    for (const char* format :
         {"gray", "gray16le", "rgb24", "rgb48le", "yuv420p", "yuv422p10le", "yuv444p12le"}) {
      const std::string options = fmt::format(
          "format={}:prog_order={}:numresolution={}:compression_level={}",
          pick(random, {"j2k", "jp2"}), order, 1 + random() % 6, pick(random, {0, 0, 3}));
      all.push_back(
          {"libopenjpeg", format, options, 2 * side(random, 33), 2 * side(random, 33), 1});
    }
    for (const char* format : {"gray", "rgb24", "yuv420p", "yuv422p"}) {
      const std::string options =
          fmt::format("pred=dwt53:format={}:prog={}:sop={}:eph={}:tile_width={}{}",
                      pick(random, {"j2k", "jp2"}), order, random() % 2, random() % 2,
                      pick(random, {128, 256}), pick(random, {"", "", ":layer_rates=20,5,1"}));
      all.push_back({"jpeg2000", format, options, 2 * side(random, 65), 2 * side(random, 65), 1});
    }
  }
  return all;
}

bool can_encode(Encoding encoding) {
  REQUIRE(encoding.width < 200);
  encoding.frames = 0;
  try {
    std::mt19937 unused;
    return encode(encoding, unused).packets.empty();
  } catch (const Error&) {
    return false;
  }
}

/// Builds a DPX film of random samples, since FFmpeg writes only a few of DPX's packings.
CodedFilm make_dpx(int descriptor, int bits, int method, bool is_big_endian, std::mt19937& random) {
  const int width = side(random);
  const int height = side(random, 1);
  std::string bytes(2048, 0);
  const auto put = [&](std::size_t offset, int size, int value) {
    for (int i = 0; i < size; ++i) {
      bytes[offset + (is_big_endian ? size - 1 - i : i)] = static_cast<char>(value >> 8 * i);
    }
  };
  put(0, 4, 0x53445058);
  put(4, 4, 2048);
  put(660, 4, -1);
  put(772, 4, width);
  put(776, 4, height);
  put(800, 1, descriptor);
  put(803, 1, bits);
  put(804, 2, method);
  if (random() % 3 == 0) bytes.replace(1556, 7, "Scanity");
  const int samples = width * (descriptor == 6 ? 1 : descriptor - 47);
  const bool is_unpadded =
      (bits == 8 || bits == 16 || (bits == 12 && method != 0)) && random() % 2 == 0;
  const int row = bits == 10 ? divide_up(samples, 3) * 4
                             : divide_up(samples * (bits == 12 && method != 0 ? 16 : bits), 8);
  for (int i = 0; i < height * (is_unpadded ? row : divide_up(row, 4) * 4); ++i) {
    bytes += static_cast<char>(random());
  }
  return {"dpx", "", "gray", width, height, "", {{bytes}, {bytes}}};
}

}  // namespace

TEST_SUITE_BEGIN("backends");

TEST_CASE("FFV1 in every layout, with each coder and context size") {
  std::mt19937 random(1);
  for (const std::string format :
       {"gray",        "gray9le",     "gray10le",    "gray12le",     "gray16le",     "yuv410p",
        "yuv411p",     "yuv420p",     "yuv422p",     "yuv440p",      "yuv444p",      "yuv420p9le",
        "yuv420p10le", "yuv422p10le", "yuv440p10le", "yuv444p10le",  "yuv422p12le",  "yuv444p14le",
        "yuv422p16le", "yuv444p16le", "yuva420p",    "yuva422p10le", "yuva444p16le", "bgr0",
        "bgra",        "gbrp9le",     "gbrp10le",    "gbrp12le",     "gbrp14le",     "gbrp16le",
        "gbrap10le",   "gbrap16le"}) {
    for (const char* coder : {"rice", "range_def", "range_tab"}) {
      for (const int context : {0, 1}) {
        const std::string options = fmt::format(
            "level=3:coder={}:context={}:slices={}:slicecrc={}:g={}", coder, context,
            pick(random, {4, 6, 9, 12, 16, 24, 30}), random() % 2, pick(random, {1, 1, 3}));
        Encoding encoding{"ffv1", format, options, side(random, 40), side(random, 40), 4};
        // FFmpeg will not cut some odd sizes of subsampled pictures into slices.
        while (!can_encode(encoding)) {
          ++encoding.width;
          encoding.height += static_cast<int>(random() % 2);
        }
        check_encoding(encoding, random);
      }
    }
  }
}

TEST_CASE("FFV1 with hundreds of slices, with slices of several kernels, and with trained states") {
  std::mt19937 random(2);
  check_encoding({"ffv1", "gbrp10le", "level=3:context=1:slices=576", 193, 145, 2}, random);
  check_encoding({"ffv1", "yuv422p10le", "level=3:slices=4:slicecrc=0", 721, 487, 1}, random);
  check_encoding({"ffv1", "bgr0", "level=3:slices=4:slicecrc=0", 641, 481, 1}, random);
  check_encoding({"ffv1", "yuv422p10le", "level=3:slices=4:coder=range_tab:passes=2", 64, 48, 3},
                 random);
  check_encoding({"ffv1", "yuv420p", "level=3:slices=64:g=2", 64, 48, 140}, random);
}

TEST_CASE("FFV1 refuses any frame that fails its CRC, and leaves older versions to libavcodec") {
  std::mt19937 random(3);
  CodedFilm film =
      encode({"ffv1", "yuv422p10le", "level=3:slices=4:slicecrc=1", 40, 30, 50}, random);
  for (std::size_t i = 1; i < film.packets.size(); ++i) {
    std::string& bytes = film.packets[i].bytes;
    bytes[bytes.size() - i] ^= 1;
  }
  CHECK(compare_with_libavcodec(film).decoded == 1);
  CHECK(compare_with_libavcodec(encode({"ffv1", "yuv420p", "level=1", 40, 30}, random)).decoded ==
        0);
}

TEST_CASE("ProRes in every profile, progressive and interlaced") {
  std::mt19937 random(4);
  for (int profile = 0; profile <= 5; ++profile) {
    for (const char* fields : {"", ":flags=+ildct"}) {
      for (const int macroblocks : {1, 2, 4, 8}) {
        const char* format =
            profile < 4 ? "yuv422p10le" : pick(random, {"yuv444p10le", "yuva444p10le"});
        const std::string options =
            fmt::format("profile={}:mbs_per_slice={}:bits_per_mb=8000:global_quality={}{}", profile,
                        macroblocks, 118 * pick(random, {2, 5, 40}), fields);
        check_encoding({"prores_ks", format, options, side(random) + side(random) + side(random),
                        side(random)},
                       random);
      }
      check_encoding(
          {"prores_aw", profile < 4 ? "yuv422p10le" : "yuv444p10le",
           fmt::format("profile={}{}", profile, fields), 2 * side(random), 2 * side(random)},
          random);
    }
  }
}

TEST_CASE("v210, UYVY and YUYV at any width") {
  std::mt19937 random(5);
  for (int width = 2; width <= 60; width += 2) {
    check_encoding({"v210", "yuv422p10le", "", width, side(random, 4)}, random);
    check_encoding({"rawvideo", pick(random, {"uyvy422", "yuyv422"}), "",
                    width + static_cast<int>(random() % 2), side(random, 1)},
                   random);
  }
}

TEST_CASE("DPX at every depth and packing, in either byte order") {
  std::mt19937 random(6);
  for (const int descriptor : {6, 50, 51}) {
    for (const auto& [bits, method] :
         {std::pair{8, 0}, {10, 1}, {10, 2}, {12, 0}, {12, 1}, {12, 2}, {16, 0}}) {
      for (const bool is_big_endian : {false, true, false, true}) {
        INFO(fmt::format("descriptor {}, {} bits, method {}, big-endian {}", descriptor, +bits,
                         +method, is_big_endian));
        check_film(make_dpx(descriptor, bits, method, is_big_endian, random), random);
      }
    }
  }
  for (const char* format :
       {"gbrp10le", "gbrp10be", "gbrp12le", "gbrp12be", "rgb48le", "rgb48be"}) {
    check_encoding({"dpx", format, "", side(random), side(random)}, random);
  }
}

TEST_CASE("JPEG 2000 that passes the check of its headers is intact to libavcodec") {
  std::mt19937 random(7);
  for (const Encoding& encoding : jpeg_2000_encodings(random)) {
    INFO(name_of(encoding));
    CodedFilm film = encode(encoding, random);
    const auto passes = [&](const std::string& bytes) {
      return passes_jpeg_2000_check(film, bytes);
    };
    const std::string intact = film.packets.at(0).bytes;
    CHECK(passes(intact));
    CHECK(!passes(intact.substr(0, intact.size() - 1)));
    for (int copy = 0; copy < 20; ++copy) {
      film.packets = {{intact}};
      damage(film.packets[0].bytes, random);
      if (passes(film.packets[0].bytes)) CHECK(damage_found_by_libavcodec(film) == "");
    }
  }
}

TEST_CASE("reversible JPEG 2000, where there are a GPU and nvJPEG2000") {
  if (!tested_gpu() || !exists(prefix() / "lib/headrace/libnvjpeg2k.so.0")) {
    MESSAGE("Skipped: it needs a GPU and nvJPEG2000");
    return;
  }
  std::mt19937 random(8);
  for (const Encoding& encoding : jpeg_2000_encodings(random)) {
    // nvJPEG2000 refuses the start-of-packet markers that FFmpeg's own encoder writes.
    if (encoding.options.find("sop=1") == std::string::npos) check_encoding(encoding, random);
  }
  CHECK(compare_with_libavcodec(
            encode({"libopenjpeg", "yuv422p", "irreversible=1", 128, 128}, random))
            .decoded == 0);
}
