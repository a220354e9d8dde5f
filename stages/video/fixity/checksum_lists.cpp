#include "video/fixity/checksum_lists.hpp"

#include <fmt/ostream.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <headrace/text_file.hpp>

#include "video/fixity/digest.hpp"

namespace headrace::video {
namespace {

constexpr std::string_view hex_digits = "0123456789abcdefABCDEF";

std::string_view without_ends(std::string_view text, std::string_view letters) {
  text.remove_prefix(min(text.find_first_not_of(letters), text.size()));
  return text.substr(0, text.find_last_not_of(letters) + 1);
}

/// Removes the text up to the first of `ends`, and returns it without blanks around it.
std::string_view take_until(std::string_view& text, std::string_view ends) {
  const std::string_view piece = text.substr(0, text.find_first_of(ends));
  text.remove_prefix(min(piece.size() + 1, text.size()));
  return without_ends(piece, " \t");
}

bool is_checksum(std::string_view word) {
  return (word.size() == 32 || word.size() == 64) &&
         word.find_first_not_of(hex_digits) == std::string_view::npos;
}

/// md5sum escapes the backslashes and line breaks in a name, and then starts the line with a
/// backslash. In any other line a backslash separates the folders of a Windows path.
std::string path_in(std::string_view name, bool is_escaped) {
  std::string path;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (name[at] != '\\') {
      path += name[at];
    } else if (!is_escaped || at + 1 == name.size()) {
      path += '/';
    } else {
      const char letter = name[++at];
      path += letter == 'n' ? '\n' : (letter == 'r' ? '\r' : letter);
    }
  }
  return path;
}

/// Older versions of certutil write a hash alone on its line, as "d4 1d 8c ...". Any other line is
/// returned as it is.
std::string with_bytes_joined(std::string_view line) {
  std::string joined(line);
  std::erase(joined, ' ');
  const bool is_spaced_hash = is_checksum(joined) && line.size() + 1 == joined.size() / 2 * 3;
  return is_spaced_hash ? joined : std::string(line);
}

/// Skips the columns of further hashes that hashdeep writes between the first hash and the name.
std::string_view without_hash_columns(std::string_view columns) {
  while (true) {
    const std::size_t end = columns.find_first_not_of(hex_digits);
    if (end == std::string_view::npos || end < 32 || columns[end] != ',') return columns;
    columns.remove_prefix(end + 1);
  }
}

/// Takes "HASH  name" and "HASH *name" (md5sum), "MD5 (name) = HASH" (BSD), "MD5 HASH name"
/// (PowerShell), "size,HASH,HASH,name" (hashdeep), "name HASH" and a hash alone.
std::optional<FileChecksum> file_checksum_in(std::string_view line) {
  const bool is_escaped = line.starts_with('\\');
  line.remove_prefix(is_escaped ? 1 : 0);
  std::string_view rest = line;
  std::string_view hash;
  while (!rest.empty() && !is_checksum(hash)) hash = take_until(rest, " \t,;=\"");
  if (!is_checksum(hash)) return std::nullopt;
  if (line.substr(0, line.size() - rest.size()).ends_with(',')) rest = without_hash_columns(rest);
  std::string_view name = without_ends(rest, " \t,;\"");
  name.remove_prefix(name.starts_with('*') ? 1 : 0);
  if (name.empty()) {
    name = without_ends(line.substr(0, hash.data() - line.data()), " \t,;=\"");
    if (name == "MD5") {
      throw Error("it holds FFmpeg's hash of a decoded stream, not that of a file");
    }
    if (name.ends_with(')')) name = name.substr(0, name.size() - 1).substr(name.find('(') + 1);
  }
  FileChecksum entry{path_in(name, is_escaped), std::string(hash)};
  for (char& digit : entry.hex) digit = static_cast<char>(std::tolower(digit));
  return entry;
}

std::vector<FileChecksum> file_checksums_in(std::string_view text) {
  std::vector<FileChecksum> files;
  while (!text.empty()) {
    const std::string_view line = take_until(text, "\r\n");
    if (line.starts_with('#') || line.starts_with(';')) continue;
    if (auto entry = file_checksum_in(with_bytes_joined(line))) files.push_back(std::move(*entry));
  }
  return files;
}

/// A line holds a stream's index, two stamps, a duration, a size and a hash. Side data may follow.
std::optional<FrameChecksum> frame_checksum_in(std::string_view line, std::string_view stream) {
  std::array<std::string_view, 6> fields;
  for (std::string_view& field : fields) field = take_until(line, ",");
  if (fields[0] != stream || fields[5].size() != 32 || !is_checksum(fields[5])) return std::nullopt;
  FrameChecksum frame;
  std::from_chars(fields[4].begin(), fields[4].end(), frame.bytes);
  for (std::size_t i = 0; i < frame.md5.size(); ++i) {
    std::from_chars(fields[5].begin() + 2 * i, fields[5].begin() + 2 * i + 2, frame.md5[i], 16);
  }
  return frame;
}

/// Returns the frames of the first video stream.
std::vector<FrameChecksum> frame_checksums_in(std::string_view text) {
  constexpr std::string_view media_type = "#media_type ";
  std::vector<FrameChecksum> frames;
  std::string_view stream;
  while (!text.empty()) {
    std::string_view line = take_until(text, "\r\n");
    if (line.starts_with("#hash:") && !line.ends_with("MD5")) {
      throw Error("its frames' hashes are not MD5");
    }
    if (stream.empty() && line.starts_with(media_type) && line.ends_with("video")) {
      line.remove_prefix(media_type.size());
      stream = take_until(line, ":");
    } else if (auto frame = frame_checksum_in(line, stream.empty() ? "0" : stream)) {
      frame->number = std::ssize(frames);
      frames.push_back(*frame);
    }
  }
  return frames;
}

}  // namespace

ChecksumList read_checksum_list(const std::filesystem::path& file) {
  constexpr std::uint64_t most_bytes = 1U << 30U;
  const std::string text = read_text(file, most_bytes);
  ChecksumList list{{}, frame_checksums_in(text)};
  if (list.frames.empty()) list.files = file_checksums_in(text);
  if (list.frames.empty() && list.files.empty()) throw Error("it holds no MD5 or SHA-256 checksum");
  return list;
}

void write_file_checksums(std::ostream& out, std::span<const FileChecksum> files) {
  for (const FileChecksum& file : files) {
    std::string name;
    for (const char letter : file.name) {
      const std::size_t kind = std::string_view("\\\n\r").find(letter);
      name +=
          kind == std::string_view::npos ? std::string{letter} : std::string{'\\', "\\nr"[kind]};
    }
    fmt::print(out, "{}{}  {}\n", name == file.name ? "" : "\\", file.hex, name);
  }
}

void write_framemd5(std::ostream& out, std::span<const FrameChecksum> frames, const RowKind& kind,
                    int width, int height) {
  fmt::print(
      out,
      "#format: frame checksums\n#version: 2\n#hash: MD5\n#tb 0: {}/{}\n#media_type 0: video\n"
      "#codec_id 0: rawvideo\n#dimensions 0: {}x{}\n"
      "#stream#, dts,        pts, duration,     size, hash\n",
      kind.rate_denominator, kind.rate_numerator, width, height);
  for (const FrameChecksum& frame : frames) {
    fmt::print(out, "0, {0:10}, {0:10}, {1:8}, {2:8}, {3}\n", frame.stamp, frame.duration,
               frame.bytes, hex_of(frame.md5));
  }
}

void append_frames(std::vector<FrameChecksum>& frames, const FrameChecksums& batch) {
  const double rate = batch.row_keys.kind().rate();
  for (std::size_t row = 0; row < batch.count; ++row) {
    if (batch.sizes()[row] == 0) continue;
    const RowKey& key = batch.row_keys[row];
    FrameChecksum& frame = frames.emplace_back(
        FrameChecksum{batch.hashes()[row], batch.sizes()[row], key.number, 1, key.number});
    if (rate > 0) {
      frame.stamp = std::llround(key.start * rate);
      frame.duration = max<std::int64_t>(std::llround((key.end - key.start) * rate), 1);
    }
  }
}

}  // namespace headrace::video
