#include "volume/formats/byte_stream.hpp"

#include <bzlib.h>
#include <fmt/format.h>
#include <isa-l/igzip_lib.h>

#include <cmath>
#include <cstring>
#include <fstream>
#include <headrace/error.hpp>
#include <headrace/parse_number.hpp>
#include <headrace/random_file.hpp>
#include <headrace/volume/conversion.hpp>
#include <string>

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
  static constexpr std::string_view magic = "\x1f\x8b";
  using State = inflate_state;
  static bool start(State& state, bool has_magic) {
    isal_inflate_init(&state);
    state.crc_flag = has_magic ? ISAL_GZIP : ISAL_ZLIB;
    return true;
  }
  static void stop(State& /*state*/) {}
  static CodecStatus step(State& state) {
    if (isal_inflate(&state) != ISAL_DECOMP_OK) return CodecStatus::broken;
    return state.block_state == ISAL_BLOCK_FINISH ? CodecStatus::ended : CodecStatus::running;
  }
};

struct Bzip2 {
  static constexpr std::uint64_t max_ratio = 2'000'000;
  static constexpr std::string_view magic = "BZ";
  using State = bz_stream;
  static bool start(State& state, bool /*has_magic*/) {
    return BZ2_bzDecompressInit(&state, 0, 0) == BZ_OK;
  }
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
    state_.next_in = reinterpret_cast<Pointer>(input_.get());
    start_stream();
  }
  CompressedBytes(const CompressedBytes&) = delete;
  CompressedBytes& operator=(const CompressedBytes&) = delete;
  ~CompressedBytes() override { Codec::stop(state_); }

  std::size_t read(std::span<std::byte> to) override {
    std::size_t filled = 0;
    while (filled < to.size()) {
      if (has_ended_) {
        if (!is_at_magic()) break;
        Codec::stop(state_);
        start_stream();
      }
      if (state_.avail_in == 0) refill();
      const bool is_input_exhausted = state_.avail_in == 0;
      const std::size_t room = min<std::size_t>(to.size() - filled, 1U << 30U);
      state_.next_out = reinterpret_cast<Pointer>(&to[filled]);
      state_.avail_out = static_cast<unsigned>(room);
      const CodecStatus status = Codec::step(state_);
      filled += room - state_.avail_out;
      has_ended_ = status == CodecStatus::ended;
      if (status == CodecStatus::broken) throw Error("the compressed data is damaged");
      if (is_input_exhausted && !has_ended_ && state_.avail_out > 0) {
        throw Error("the file is cut short: its compressed data ends too soon");
      }
    }
    return filled;
  }
  std::uint64_t max_bytes() const override { return max_bytes_; }

 private:
  using Pointer = decltype(Codec::State::next_in);
  static constexpr std::size_t input_size = 256U << 10U;

  void refill() {
    const std::size_t kept = state_.avail_in;
    std::memmove(input_.get(), state_.next_in, kept);
    state_.next_in = reinterpret_cast<Pointer>(input_.get());
    state_.avail_in =
        static_cast<unsigned>(kept + compressed_.read({&input_[kept], input_size - kept}));
  }

  /// This also buffers the stream's whole header, since ISA-L cannot resume in the middle of one.
  bool is_at_magic() {
    if (state_.avail_in < input_size / 2 && compressed_.max_bytes() > 0) refill();
    return std::string_view(reinterpret_cast<const char*>(state_.next_in), state_.avail_in)
        .starts_with(Codec::magic);
  }

  void start_stream() {
    const bool has_magic = is_at_magic();
    const auto input = std::pair(state_.next_in, state_.avail_in);
    if (!Codec::start(state_, has_magic)) throw std::bad_alloc();
    std::tie(state_.next_in, state_.avail_in) = input;
  }

  RawBytes compressed_;
  std::uint64_t max_bytes_;
  typename Codec::State state_{};
  bool has_ended_ = false;
  std::unique_ptr<std::byte[]> input_ = std::make_unique_for_overwrite<std::byte[]>(input_size);
};

class TextNumbers final : public ByteStream {
 public:
  TextNumbers(const fs::path& file, std::uint64_t offset, Scalar scalar)
      : in_(file),
        scalar_(scalar),
        max_bytes_((RawBytes(file, offset).max_bytes() + 1) / 2 * size_of(scalar)) {
    in_.seekg(static_cast<std::streamoff>(offset));
  }

  std::size_t read(std::span<std::byte> to) override {
    std::size_t filled = 0;
    visit(scalar_, [&](auto number) {
      for (std::string text; filled + sizeof(number) <= to.size() && in_ >> text;
           filled += sizeof(number)) {
        std::string_view word = text;
        if (word.starts_with("\xef\xbb\xbf")) word.remove_prefix(3);
        if (word.ends_with(',')) word.remove_suffix(1);
        if (const auto exact = parse_exactly<decltype(number)>(word)) {
          number = *exact;
        } else {
          parse_through_double(word, reinterpret_cast<std::byte*>(&number));
        }
        std::memcpy(&to[filled], &number, sizeof(number));
      }
    });
    return filled;
  }
  std::uint64_t max_bytes() const override { return max_bytes_; }

 private:
  /// Some programs write integers as 7.0 or 1e+06.
  void parse_through_double(std::string_view word, std::byte* to) const {
    const std::optional<double> parsed = parse_exactly<double>(word);
    if (!parsed) {
      throw Error(
          fmt::format("a voxel's text is {:.40}, which is not a number; numbers take a decimal "
                      "point, and white space between them",
                      word));
    }
    const double value = *parsed;
    const ValueRange exact{value, value, value == std::rint(value) && std::abs(value) < 0x1p53};
    if (scalar_ != Scalar::float32 && !holds(scalar_, exact)) {
      throw Error(fmt::format("a voxel's text is {:.40}, which the header's type {} cannot hold",
                              word, name_of(scalar_)));
    }
    convert_voxels(reinterpret_cast<const std::byte*>(&value), {Scalar::float64}, 1, to, scalar_);
  }

  std::ifstream in_;
  Scalar scalar_;
  std::uint64_t max_bytes_;
};

}  // namespace

std::unique_ptr<ByteStream> ByteStream::open(const fs::path& file, std::uint64_t offset,
                                             Encoding encoding, Scalar scalar) {
  switch (encoding) {
    case Encoding::deflate: return std::make_unique<CompressedBytes<Deflate>>(file, offset);
    case Encoding::bzip2: return std::make_unique<CompressedBytes<Bzip2>>(file, offset);
    case Encoding::text: return std::make_unique<TextNumbers>(file, offset, scalar);
    case Encoding::raw: break;
  }
  return std::make_unique<RawBytes>(file, offset);
}

}  // namespace headrace::volume
