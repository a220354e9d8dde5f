#include "volume/formats/streamed_reader.hpp"

#include <bzlib.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <zlib.h>

#include <algorithm>
#include <charconv>
#include <fstream>

#include "volume/formats/header_fields.hpp"

namespace headrace::volume {
namespace {

namespace fs = std::filesystem;

class PlainBytes final : public ByteStream {
 public:
  PlainBytes(const fs::path& file, std::uint64_t offset)
      : file_(file), at_(min(offset, file_.size())) {}

  std::size_t read(std::span<std::byte> to) override {
    to = to.first(min<std::uint64_t>(to.size(), most_bytes()));
    file_.read(at_, to);
    at_ += to.size();
    return to.size();
  }
  std::uint64_t most_bytes() const override { return file_.size() - at_; }

 private:
  RandomFile file_;
  std::uint64_t at_;
};

enum class Step : std::uint8_t { going, ended, broken };

struct Deflate {
  static constexpr std::uint64_t best_ratio = 1032;
  static constexpr std::byte first_byte{0x1f};
  using State = z_stream;
  static bool start(State& state) { return inflateInit2(&state, MAX_WBITS + 32) == Z_OK; }
  static void stop(State& state) { inflateEnd(&state); }
  static Step step(State& state) {
    const int status = inflate(&state, Z_NO_FLUSH);
    if (status == Z_STREAM_END) return Step::ended;
    return status == Z_OK || status == Z_BUF_ERROR ? Step::going : Step::broken;
  }
};

struct Bzip2 {
  static constexpr std::uint64_t best_ratio = 2'000'000;
  static constexpr std::byte first_byte{'B'};
  using State = bz_stream;
  static bool start(State& state) { return BZ2_bzDecompressInit(&state, 0, 0) == BZ_OK; }
  static void stop(State& state) { BZ2_bzDecompressEnd(&state); }
  static Step step(State& state) {
    const int status = BZ2_bzDecompress(&state);
    if (status == BZ_STREAM_END) return Step::ended;
    return status == BZ_OK ? Step::going : Step::broken;
  }
};

/// Parallel compressors write several streams, one after another.
template <class Codec>
class PackedBytes final : public ByteStream {
 public:
  PackedBytes(const fs::path& file, std::uint64_t offset)
      : packed_(file, offset), most_(packed_.most_bytes() * Codec::best_ratio) {
    if (!Codec::start(state_)) throw std::bad_alloc();
  }
  PackedBytes(const PackedBytes&) = delete;
  PackedBytes& operator=(const PackedBytes&) = delete;
  ~PackedBytes() override { Codec::stop(state_); }

  std::size_t read(std::span<std::byte> to) override {
    state_.next_out = reinterpret_cast<decltype(state_.next_out)>(to.data());
    state_.avail_out = static_cast<unsigned>(to.size());
    while (state_.avail_out > 0) {
      if (state_.avail_in == 0) {
        state_.next_in = reinterpret_cast<decltype(state_.next_in)>(input_.data());
        state_.avail_in = static_cast<unsigned>(packed_.read(input_));
      }
      const bool is_starved = state_.avail_in == 0;
      if (has_ended_) {
        if (is_starved || static_cast<std::byte>(*state_.next_in) != Codec::first_byte) break;
        Codec::stop(state_);
        if (!Codec::start(state_)) throw std::bad_alloc();
      }
      const Step step = Codec::step(state_);
      has_ended_ = step == Step::ended;
      if (step == Step::broken) throw Error("the compressed data is damaged");
      if (is_starved && !has_ended_ && state_.avail_out > 0) {
        throw Error("the file is cut short: its compressed data ends too soon");
      }
    }
    return to.size() - state_.avail_out;
  }
  std::uint64_t most_bytes() const override { return most_; }

 private:
  PlainBytes packed_;
  std::uint64_t most_;
  typename Codec::State state_{};
  bool has_ended_ = false;
  std::vector<std::byte> input_ = std::vector<std::byte>(256U << 10U);
};

class TextNumbers final : public ByteStream {
 public:
  TextNumbers(const fs::path& file, std::uint64_t offset)
      : in_(file), most_((PlainBytes(file, offset).most_bytes() + 1) / 2 * sizeof(double)) {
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
  std::uint64_t most_bytes() const override { return most_; }

 private:
  std::ifstream in_;
  std::uint64_t most_;
};

void skip(ByteStream& stream, std::uint64_t bytes) {
  std::vector<std::byte> room(min<std::uint64_t>(bytes, 1U << 16U));
  for (std::size_t got = 1; bytes > 0 && got > 0; bytes -= got) {
    got = stream.read(std::span(room).first(min<std::uint64_t>(bytes, room.size())));
  }
}

}  // namespace

std::unique_ptr<ByteStream> ByteStream::open(const fs::path& file, std::uint64_t offset,
                                             Packing packing) {
  switch (packing) {
    case Packing::deflate: return std::make_unique<PackedBytes<Deflate>>(file, offset);
    case Packing::bzip2: return std::make_unique<PackedBytes<Bzip2>>(file, offset);
    case Packing::text: return std::make_unique<TextNumbers>(file, offset);
    case Packing::none: break;
  }
  return std::make_unique<PlainBytes>(file, offset);
}

void StreamedReader::open_data(VoxelData data) {
  data_ = std::move(data);
  if (data_.packing == Packing::text) {
    data_.stored.scalar = Scalar::float64;
    data_.is_big_endian = false;
  }
  slice_bytes_ = layout.width() * layout.height() * size_of(data_.stored.scalar);
  stream_ = ByteStream::open(data_.file, data_.offset, data_.packing);
  const std::uint64_t room = stream_->most_bytes();
  const std::uint64_t wanted = slice_bytes_ * layout.slices();
  const bool ends_file = data_.skip == -1 && data_.packing == Packing::none;
  if (data_.skip < 0 && !ends_file) throw Error("the header's bytes to skip are negative");
  const std::uint64_t before =
      min<std::uint64_t>(ends_file ? room - min(room, wanted) : data_.skip, room);
  if (wanted > room - before) {
    fail_short(room - before, data_.packing == Packing::none ? "holds" : "can hold at most");
  }
  skip(*stream_, before);
}

StoredSlice StreamedReader::next() {
  std::size_t got = stream_->read(slice_);
  // Packed data may end long before its header says, so memory is taken as voxels come.
  while (got == slice_.size() && got < slice_bytes_) {
    slice_.resize(min<std::size_t>(slice_bytes_, max<std::size_t>(4 * got, 16U << 20U)));
    got += stream_->read(std::span(slice_).subspan(got));
  }
  if (got < slice_bytes_) fail_short(slices_read_ * slice_bytes_ + got, "holds");
  const bool has_checksum = data_.packing == Packing::deflate || data_.packing == Packing::bzip2;
  if (++slices_read_ == layout.slices() && has_checksum) skip(*stream_, UINT64_MAX);
  if (data_.is_big_endian) {
    visit(data_.stored.scalar, [&](auto zero) {
      for (auto at = slice_.begin(); at != slice_.end(); at += sizeof(zero)) {
        std::reverse(at, at + sizeof(zero));
      }
    });
  }
  data_.stored.bytes = slice_.data();
  return data_.stored;
}

void StreamedReader::fail_short(std::uint64_t held, const char* verb) const {
  throw Error(fmt::format("the file is too short: the header promises {} voxels ({}), and {} {} {}",
                          fmt::group_digits(layout.width() * layout.height() * layout.slices()),
                          fmt::join(sides_of(layout), " x "), data_.file.filename().string(), verb,
                          fmt::group_digits(held / size_of(data_.stored.scalar))));
}

fs::path data_file_beside(const fs::path& header, const std::string& name) {
  fs::path file = header.parent_path() / name;
  std::error_code error;
  const fs::path below =
      fs::relative(fs::absolute(file), fs::absolute(header).parent_path(), error);
  if (below.empty() || *below.begin() == "..") {
    throw Error(fmt::format("its data file {:.200} lies outside the header's own folder", name));
  }
  if (!fs::is_regular_file(file, error)) {
    if (name.starts_with("LIST") || name.find('%') != std::string::npos) {
      throw Error("the header spreads its data over several files, which is not supported");
    }
    throw Error(fmt::format("its data file {:.200} is missing, or is not a regular file", name));
  }
  return file;
}

}  // namespace headrace::volume
