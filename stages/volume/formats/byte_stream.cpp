#include "volume/formats/byte_stream.hpp"

#include <bzlib.h>
#include <zlib.h>

#include <charconv>
#include <cstring>
#include <fstream>
#include <headrace/error.hpp>
#include <headrace/random_file.hpp>
#include <vector>

namespace headrace::volume {
namespace {

namespace fs = std::filesystem;

class RawBytes final : public ByteStream {
 public:
  RawBytes(const fs::path& file, std::uint64_t offset)
      : file_(file), at_(min(offset, file_.size())) {}

  std::size_t read(std::span<std::byte> to) override {
    to = to.first(min<std::uint64_t>(to.size(), max_bytes()));
    file_.read(at_, to);
    at_ += to.size();
    return to.size();
  }
  std::uint64_t max_bytes() const override { return file_.size() - at_; }

 private:
  RandomFile file_;
  std::uint64_t at_;
};

enum class CodecStatus : std::uint8_t { running, ended, broken };

struct Deflate {
  static constexpr std::uint64_t max_ratio = 1032;
  static constexpr std::byte first_byte{0x1f};
  using State = z_stream;
  static bool start(State& state) { return inflateInit2(&state, MAX_WBITS + 32) == Z_OK; }
  static void stop(State& state) { inflateEnd(&state); }
  static CodecStatus step(State& state) {
    const int status = inflate(&state, Z_NO_FLUSH);
    if (status == Z_STREAM_END) return CodecStatus::ended;
    return status == Z_OK || status == Z_BUF_ERROR ? CodecStatus::running : CodecStatus::broken;
  }
};

struct Bzip2 {
  static constexpr std::uint64_t max_ratio = 2'000'000;
  static constexpr std::byte first_byte{'B'};
  using State = bz_stream;
  static bool start(State& state) { return BZ2_bzDecompressInit(&state, 0, 0) == BZ_OK; }
  static void stop(State& state) { BZ2_bzDecompressEnd(&state); }
  static CodecStatus step(State& state) {
    const int status = BZ2_bzDecompress(&state);
    if (status == BZ_STREAM_END) return CodecStatus::ended;
    return status == BZ_OK ? CodecStatus::running : CodecStatus::broken;
  }
};

/// Decompresses one stream after another, since parallel compressors write several into one file.
template <class Codec>
class CompressedBytes final : public ByteStream {
 public:
  CompressedBytes(const fs::path& file, std::uint64_t offset)
      : compressed_(file, offset), max_bytes_(compressed_.max_bytes() * Codec::max_ratio) {
    if (!Codec::start(state_)) throw std::bad_alloc();
  }
  CompressedBytes(const CompressedBytes&) = delete;
  CompressedBytes& operator=(const CompressedBytes&) = delete;
  ~CompressedBytes() override { Codec::stop(state_); }

  std::size_t read(std::span<std::byte> to) override {
    state_.next_out = reinterpret_cast<decltype(state_.next_out)>(to.data());
    state_.avail_out = static_cast<unsigned>(to.size());
    while (state_.avail_out > 0) {
      if (state_.avail_in == 0) {
        state_.next_in = reinterpret_cast<decltype(state_.next_in)>(input_.data());
        state_.avail_in = static_cast<unsigned>(compressed_.read(input_));
      }
      const bool is_input_exhausted = state_.avail_in == 0;
      if (has_ended_) {
        if (is_input_exhausted || static_cast<std::byte>(*state_.next_in) != Codec::first_byte) {
          break;
        }
        Codec::stop(state_);
        if (!Codec::start(state_)) throw std::bad_alloc();
      }
      const CodecStatus status = Codec::step(state_);
      has_ended_ = status == CodecStatus::ended;
      if (status == CodecStatus::broken) throw Error("the compressed data is damaged");
      if (is_input_exhausted && !has_ended_ && state_.avail_out > 0) {
        throw Error("the file is cut short: its compressed data ends too soon");
      }
    }
    return to.size() - state_.avail_out;
  }
  std::uint64_t max_bytes() const override { return max_bytes_; }

 private:
  RawBytes compressed_;
  std::uint64_t max_bytes_;
  typename Codec::State state_{};
  bool has_ended_ = false;
  std::vector<std::byte> input_ = std::vector<std::byte>(256U << 10U);
};

class TextNumbers final : public ByteStream {
 public:
  TextNumbers(const fs::path& file, std::uint64_t offset)
      : in_(file), max_bytes_((RawBytes(file, offset).max_bytes() + 1) / 2 * sizeof(double)) {
    in_.seekg(static_cast<std::streamoff>(offset));
  }

  std::size_t read(std::span<std::byte> to) override {
    std::size_t filled = 0;
    for (std::string word; filled + sizeof(double) <= to.size() && in_ >> word;
         filled += sizeof(double)) {
      double value = 0;
      const char* end = word.data() + word.size() - (word.ends_with(',') ? 1 : 0);
      const auto parsed = std::from_chars(word.data(), end, value);
      if (parsed.ec != std::errc() || parsed.ptr != end) {
        throw Error("a voxel's text is not a number");
      }
      std::memcpy(&to[filled], &value, sizeof(double));
    }
    return filled;
  }
  std::uint64_t max_bytes() const override { return max_bytes_; }

 private:
  std::ifstream in_;
  std::uint64_t max_bytes_;
};

}  // namespace

std::unique_ptr<ByteStream> ByteStream::open(const fs::path& file, std::uint64_t offset,
                                             Encoding encoding) {
  switch (encoding) {
    case Encoding::deflate: return std::make_unique<CompressedBytes<Deflate>>(file, offset);
    case Encoding::bzip2: return std::make_unique<CompressedBytes<Bzip2>>(file, offset);
    case Encoding::text: return std::make_unique<TextNumbers>(file, offset);
    case Encoding::raw: break;
  }
  return std::make_unique<RawBytes>(file, offset);
}

}  // namespace headrace::volume
