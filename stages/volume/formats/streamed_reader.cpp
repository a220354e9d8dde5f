#include "volume/formats/streamed_reader.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "volume/formats/header_fields.hpp"

namespace headrace::volume {
namespace {

namespace fs = std::filesystem;

void skip(ByteStream& stream, std::uint64_t bytes) {
  std::vector<std::byte> discarded(min<std::uint64_t>(bytes, 1U << 16U));
  for (std::size_t got = 1; bytes > 0 && got > 0; bytes -= got) {
    got = stream.read(std::span(discarded).first(min<std::uint64_t>(bytes, discarded.size())));
  }
}

}  // namespace

void StreamedReader::open_data(VoxelData data) {
  data_ = std::move(data);
  voxel_type = {data_.stored.scalar, data_.stored.slope, data_.stored.intercept};
  if (data_.encoding == Encoding::text) {
    data_.stored.scalar = Scalar::float64;
    data_.is_big_endian = false;
  }
  slice_bytes_ = layout.width() * layout.height() * size_of(data_.stored.scalar);
  stream_ = ByteStream::open(data_.file, data_.offset, data_.encoding);
  const std::uint64_t available = stream_->max_bytes();
  const std::uint64_t wanted = slice_bytes_ * layout.slices();
  const bool ends_file = data_.skip == -1 && data_.encoding == Encoding::raw;
  if (data_.skip < 0 && !ends_file) throw Error("the header's bytes to skip are negative");
  const std::uint64_t before =
      min<std::uint64_t>(ends_file ? available - min(available, wanted) : data_.skip, available);
  if (wanted > available - before) {
    throw_too_short(available - before,
                    data_.encoding == Encoding::raw ? "holds" : "can hold at most");
  }
  skip(*stream_, before);
}

StoredSlice StreamedReader::next() {
  std::size_t got = stream_->read(slice_);
  // Compressed data may end long before its header says, so the buffer grows as voxels arrive.
  while (got == slice_.size() && got < slice_bytes_) {
    slice_.resize(min<std::size_t>(slice_bytes_, max<std::size_t>(4 * got, 16U << 20U)));
    got += stream_->read(std::span(slice_).subspan(got));
  }
  if (got < slice_bytes_) throw_too_short(slices_read_ * slice_bytes_ + got, "holds");
  // The checksum follows the last voxel, and is verified only if the stream is read to its end.
  const bool has_checksum =
      data_.encoding == Encoding::deflate || data_.encoding == Encoding::bzip2;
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

void StreamedReader::throw_too_short(std::uint64_t held, const char* verb) const {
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
