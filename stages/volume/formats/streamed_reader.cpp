#include "volume/formats/streamed_reader.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>

#include "volume/formats/byte_order.hpp"
#include "volume/formats/header_fields.hpp"

namespace headrace::volume {
namespace {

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
  layout.is_compressed = data_.encoding == Encoding::deflate || data_.encoding == Encoding::bzip2;
  if (data_.encoding == Encoding::text) data_.is_big_endian = false;
  slice_bytes_ = layout.width() * layout.height() * size_of(data_.stored.scalar);
  stream_ = ByteStream::open(data_.file, data_.offset, data_.encoding, data_.stored.scalar);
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
  if (const std::uint64_t left = available - before - wanted;
      data_.encoding == Encoding::raw && left >= slice_bytes_) {
    warnings.push_back(
        {"unread_data",
         fmt::format("{} bytes follow the last voxel, so the header's shape or type may be wrong",
                     fmt::group_digits(left))});
  }
  skip(*stream_, before);
  if (data_.order != AxisOrder()) {
    reorderer_.emplace(layout.shape, data_.order, size_of(data_.stored.scalar));
  }
}

StoredSlice StreamedReader::next() {
  const auto source = [this] { return next_stored(); };
  data_.stored.bytes = (reorderer_ ? reorderer_->next(source) : source()).data();
  return data_.stored;
}

void StreamedReader::read_into(std::span<std::byte> to) {
  if (reorderer_) {
    std::memcpy(to.data(), next().bytes, to.size());
  } else {
    finish_slice(to.first(stream_->read(to)));
  }
}

std::span<const std::byte> StreamedReader::next_stored() {
  std::size_t got = stream_->read(slice_);
  // Compressed data may end long before its header says, so the buffer grows as voxels arrive.
  while (got == slice_.size() && got < slice_bytes_) {
    slice_.resize(min<std::size_t>(slice_bytes_, max<std::size_t>(4 * got, 16U << 20U)));
    got += stream_->read(std::span(slice_).subspan(got));
  }
  finish_slice(std::span(slice_).first(got));
  return slice_;
}

void StreamedReader::finish_slice(std::span<std::byte> voxels) {
  if (voxels.size() < slice_bytes_) {
    throw_too_short(slices_read_ * slice_bytes_ + voxels.size(), "holds");
  }
  if (++slices_read_ == layout.slices()) finish_data();
  if (data_.is_big_endian) swap_bytes(voxels, data_.stored.scalar);
}

void StreamedReader::finish_data() {
  // The checksum follows the last voxel, and is verified only if the stream is read to its end.
  if (layout.is_compressed) skip(*stream_, UINT64_MAX);
  // A column of row numbers, or a space between thousands, has shifted all the voxels behind it.
  if (std::array<std::byte, sizeof(double)> number{};
      data_.encoding == Encoding::text && stream_->read(number) > 0) {
    throw Error(fmt::format("the header promises {} voxels, and {} holds more numbers",
                            fmt::join(sides_of(layout), " x "), data_.file.filename().string()));
  }
}

void StreamedReader::throw_too_short(std::uint64_t held, const char* verb) const {
  throw Error(fmt::format("the file is too short: the header promises {} voxels ({}), and {} {} {}",
                          fmt::group_digits(layout.width() * layout.height() * layout.slices()),
                          fmt::join(sides_of(layout), " x "), data_.file.filename().string(), verb,
                          fmt::group_digits(held / size_of(data_.stored.scalar))));
}

}  // namespace headrace::volume
