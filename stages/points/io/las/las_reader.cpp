// Reads LAS 1.0 to 1.4, LAZ and COPC.
#include <fmt/format.h>

#include <mutex>

#include "points/io/laz/laz.hpp"

namespace headrace::points::las {
namespace {

class LasReader final : public PointReader {
 public:
  LasReader(std::filesystem::path path, bool salvage)
      : path_(std::move(path)), file_(std::make_shared<RandomFile>(path_)) {
    read_header();
    read_records();
    const std::uint64_t end = read_extended_records();
    layout = metadata_->layout();
    layout.format = compressed_ ? "laz" : "las";
    layout.extras = metadata_;
    const std::string& header = metadata_->header;
    if ((number_at<std::uint16_t>(header, at::encoding) & 4U) != 0 &&
        layout.find("wave_size") != nullptr) {
      layout.left_out.emplace_back("the waveforms, which are in a file of their own");
    }
    const std::uint64_t count =
        metadata_->is_version_1_4() ? number_at<std::uint64_t>(header, at::count) : 0;
    const std::uint64_t promised =
        count != 0 ? count : number_at<std::uint32_t>(header, at::legacy_count);
    if (compressed_) {
      count_compressed(promised, end, salvage);
    } else {
      count_plain(promised, (end - start_) / layout.stride, salvage);
    }
  }

  std::size_t pieces() const override {
    return compressed_ ? divide_up(layout.most_points, piece_points_) : count_pieces(layout);
  }

  void read(std::size_t piece, PointSink& sink) const override {
    if (!compressed_) return read_piece(*file_, start_, false, layout, piece, sink);
    std::unique_ptr<Decompressor> decompressor = take_decompressor();
    const std::uint64_t end = min(layout.most_points, (piece + 1) * piece_points_);
    for (std::uint64_t first = piece * piece_points_; first < end;) {
      const std::size_t count = min<std::uint64_t>(records_per_piece(layout), end - first);
      decompressor->read(first, {sink.room(count), count * layout.stride});
      sink.commit(count);
      first += count;
    }
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(decompressor));
  }

 private:
  void read_header() {
    const std::string opening = file_->opening(oldest_header_size);
    if (!opening.starts_with("LASF")) throw Error("not a LAS file");
    const std::size_t size = number_at<std::uint16_t>(opening, at::header_size);
    start_ = number_at<std::uint32_t>(opening, at::points_start);
    if (size < oldest_header_size || start_ < size) {
      throw Error("the LAS header's sizes are impossible");
    }
    if (start_ > file_->size()) throw Error("the file ends before its points start");
    metadata_->header = file_->text(0, size);
    metadata_->file = file_;
    compressed_ = (number_at<std::uint8_t>(opening, at::format) & 0xc0U) != 0;
  }

  void read_records() {
    const std::string bytes =
        file_->text(metadata_->header.size(), start_ - metadata_->header.size());
    std::string_view rest = bytes;
    auto left = number_at<std::uint32_t>(metadata_->header, at::record_count);
    for (; left > 0 && rest.size() >= record_header_size; --left) {
      const std::size_t size = record_header_size + number_at<std::uint16_t>(rest, 20);
      if (size > rest.size()) throw Error("a variable-length record runs into the points");
      Vlr record{std::string(rest.substr(0, size))};
      rest.remove_prefix(size);
      if (record.is("laszip encoded", 22204)) {
        chunked_ = number_at<std::uint16_t>(record.payload(), 0) >= 2;
        chunk_size_ = number_at<std::uint32_t>(record.payload(), 12);
      } else if (record.owner() != "copc") {
        metadata_->records.push_back(std::move(record));
      }
    }
    // LASzip allocates memory for as many records as the header counts.
    if (compressed_ && left > 0) {
      throw Error("the header counts more variable-length records than there are");
    }
    metadata_->gap = rest;
  }

  /// Returns where the points end.
  std::uint64_t read_extended_records() {
    constexpr std::uint64_t most_held = 1U << 20U;
    const std::string& header = metadata_->header;
    std::uint32_t count =
        metadata_->is_version_1_4() ? number_at<std::uint32_t>(header, at::extended_count) : 0;
    std::uint64_t offset = count > 0 ? number_at<std::uint64_t>(header, at::extended_start) : 0;
    if (count == 0 && metadata_->minor_version() >= 3 && header.size() >= at::extended_start) {
      offset = number_at<std::uint64_t>(header, at::waveforms);
      count = offset != 0 && (number_at<std::uint16_t>(header, at::encoding) & 2U) != 0 ? 1 : 0;
    }
    const std::uint64_t end =
        count > 0 && offset >= start_ ? min(offset, file_->size()) : file_->size();
    for (; count > 0 && offset >= start_ && offset <= file_->size() - extended_header_size;
         --count) {
      Vlr record{file_->text(offset, extended_header_size), extended_header_size,
                 offset + extended_header_size};
      const auto size = number_at<std::uint64_t>(record.bytes, 20);
      if (size > file_->size() - record.rest_offset) break;
      offset = record.rest_offset + size;
      if (record.owner() == "copc") continue;
      if (size <= most_held) record.bytes += file_->text(record.rest_offset, size);
      if (size > most_held) record.rest_size = size;
      metadata_->extended_records.push_back(std::move(record));
    }
    if (count > 0) {
      damage = "the records after the points, which may hold the coordinate system, are missing";
    }
    return end;
  }

  void count_plain(std::uint64_t promised, std::uint64_t held, bool salvage) {
    if (promised > 0 || held == 0) return settle_count(promised, held, salvage);
    damage =
        fmt::format("the header counts no points and the file holds {}", fmt::group_digits(held));
    if (!salvage) throw Error(damage + "; --set salvage=true reads those");
    layout.most_points = held;
  }

  /// The chunk table comes after the points, so a file that is cut short shows before any point is
  /// read.
  void count_compressed(std::uint64_t promised, std::uint64_t end, bool salvage) {
    constexpr std::uint64_t least_piece = 100'000;
    constexpr std::uint64_t most_points_a_byte = 10'000;
    layout.most_points = promised;
    piece_points_ = max<std::uint64_t>(promised, 1);
    if (promised == 0) return;
    idle_.push_back(make_decompressor(path_, metadata_->format(), layout.stride));
    std::uint64_t room = min(end - start_, UINT64_MAX / most_points_a_byte) * most_points_a_byte;
    const auto pointer_at = [&](std::uint64_t offset) {
      return number_at<std::uint64_t>(file_->text(offset, 8), 0);
    };
    std::uint64_t table = chunked_ ? pointer_at(start_) : 0;
    // A writer that cannot seek puts the table's offset at the file's end.
    if (table == UINT64_MAX) table = pointer_at(file_->size() - 8);
    const bool has_table = table > start_ && table <= end - 8;
    // LASzip trusts the table's length.
    const std::uint64_t chunks = table > 0 && table <= file_->size() - 8
                                     ? number_at<std::uint32_t>(file_->text(table, 8), 4)
                                     : 0;
    if (chunks > (end - start_) / 8) throw Error("the table of compressed chunks is broken");
    const bool is_even = chunk_size_ != UINT32_MAX && chunk_size_ != 0;
    if (has_table && is_even) {
      room = min(room, std::uint64_t{chunk_size_} * chunks);
    }
    if (promised > room || (chunked_ && !has_table)) {
      settle_count(promised, count_readable(min(promised, room)), salvage);
    } else if (has_table) {
      // A piece that starts inside a chunk decodes that chunk's start in vain.
      piece_points_ = is_even ? divide_up<std::uint64_t>(least_piece, chunk_size_) * chunk_size_
                              : 4 * least_piece;
    }
  }

  std::uint64_t count_readable(std::uint64_t most) const {
    const auto decompressor = make_decompressor(path_, metadata_->format(), layout.stride);
    std::vector<std::byte> record(layout.stride);
    std::uint64_t count = 0;
    try {
      for (; count < most; ++count) decompressor->read(count, record);
    } catch (const Error&) {
      return count;
    }
    return count;
  }

  std::unique_ptr<Decompressor> take_decompressor() const {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return make_decompressor(path_, metadata_->format(), layout.stride);
    auto decompressor = std::move(idle_.back());
    idle_.pop_back();
    return decompressor;
  }

  std::filesystem::path path_;
  std::shared_ptr<const RandomFile> file_;
  std::shared_ptr<Metadata> metadata_ = std::make_shared<Metadata>();
  std::uint64_t start_ = 0;
  bool compressed_ = false;
  bool chunked_ = false;
  std::uint32_t chunk_size_ = 0;
  std::uint64_t piece_points_ = 1;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Decompressor>> idle_;
};

}  // namespace
}  // namespace headrace::points::las

HEADRACE_PLUGIN(points, registry) {
  using namespace headrace;
  registry.add(point_format<points::las::LasReader>(
      "las", {".las", ".laz"}, [](const auto& file) { return starts_with(file, "LASF"); }));
}
