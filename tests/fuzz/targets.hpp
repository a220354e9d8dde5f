// The fuzz targets feed arbitrary bytes to each of Headrace's parsers.
#pragma once

#include <string>
#include <string_view>

namespace headrace::fuzz {

/// Returns "accepted", or "refused: " and the cause. Any exception other than an `Error` is a bug,
/// and is not caught.
std::string feed(std::string_view target, const std::string& bytes);

/// Loads the target's plugins, since libFuzzer sees only those that are loaded before it starts.
/// Throws if there is no such target.
void prepare(std::string_view target);

/// Takes a codec and its extradata, and then a stream's packets, each after "PKT" and its flags.
void read_packets(const std::string& bytes);

/// These four take a line with the codec tag, the pixel format, the width and the height; then the
/// extradata; and then each packet after "PKT" and a byte that is 0 unless it is a key frame.
/// FFV1's extradata comes without its CRC, which would reject every mutation.
void decode_ffv1(const std::string& bytes);
void decode_prores(const std::string& bytes);
void decode_packed(const std::string& bytes);
void check_jpeg_2000(const std::string& bytes);

}  // namespace headrace::fuzz
