// Runs a decoder back end on packets that a test supplies, and compares the result with
// libavcodec's.
#pragma once

#include <string>
#include <vector>

#include "support/rig.hpp"

namespace headrace::test {

struct CodedPacket {
  std::string bytes;
  bool is_key = true;
};

/// `codec` and `pixel_format` are FFmpeg's names.
struct CodedFilm {
  std::string codec;
  std::string tag;
  std::string pixel_format;
  int width = 0;
  int height = 0;
  std::string extradata{};
  std::vector<CodedPacket> packets{};
};

PictureFormat format_of(const CodedFilm& film);

/// Returns libavcodec's complaint about the film's first packet, or an empty string if it has none.
std::string damage_found_by_libavcodec(const CodedFilm& film);

/// Whether the check of JPEG 2000's headers lets `packet` through, as a frame of this film.
bool passes_jpeg_2000_check(const CodedFilm& film, const std::string& packet);

struct Comparison {
  /// The number of packets in the GOPs that the back end decoded whole, or 0 if no back end took
  /// the film.
  std::size_t decoded = 0;
  /// Describes the first of those frames that differs from libavcodec's. It is empty if none does.
  std::string difference;
};

/// Uses the GPU if that is under test, and else the same code as it is compiled for the CPU.
Comparison compare_with_libavcodec(const CodedFilm& film);

}  // namespace headrace::test
