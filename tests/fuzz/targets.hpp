// A way into each parser that Headrace has, for bytes of any kind.
#pragma once

#include <string>
#include <string_view>

namespace headrace::fuzz {

/// "accepted", or "refused: " and the cause. Any exception but an `Error` is a finding, and passes.
std::string feed(std::string_view target, const std::string& bytes);

/// Throws if there is no such target. libFuzzer sees only the plugins that are loaded by its start.
void prepare(std::string_view target);

/// A stream's packets, each after "PKT" and its flags. Before them are the codec and its extradata.
void read_packets(const std::string& bytes);

/// These four take a line with the codec tag, the pixel format, the width and the height; then the
/// extradata; and then each packet after "PKT" and a byte that is 0 unless it is a key frame.
/// FFV1's extradata comes without its CRC, which would turn every mutation away.
void decode_ffv1(const std::string& bytes);
void decode_prores(const std::string& bytes);
void decode_packed(const std::string& bytes);
void check_jpeg_2000(const std::string& bytes);

}  // namespace headrace::fuzz
