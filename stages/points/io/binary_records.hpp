// Reads binary records of a fixed size, piece by piece.
#pragma once

#include <algorithm>
#include <bit>
#include <headrace/point_reader.hpp>

namespace headrace::points {

static_assert(std::endian::native == std::endian::little);

inline constexpr std::size_t piece_bytes = 4U << 20U;

inline std::size_t records_per_piece(const PointLayout& layout) {
  return max<std::size_t>(piece_bytes / layout.stride, 1);
}

inline std::size_t count_pieces(const PointLayout& layout) {
  return divide_up<std::uint64_t>(layout.most_points, records_per_piece(layout));
}

/// Calls `fill(first, count, records)` for the records of one piece.
template <class Fill>
void fill_piece(const PointLayout& layout, std::size_t piece, PointSink& sink, Fill fill) {
  const std::uint64_t first = piece * records_per_piece(layout);
  const std::size_t count =
      min<std::uint64_t>(records_per_piece(layout), layout.most_points - first);
  fill(first, count, std::span(sink.room(count), count * layout.stride));
  sink.commit(count);
}

inline void swap_bytes(const PointLayout& layout, std::span<std::byte> records) {
  for (const Field& field : layout.fields) {
    for (std::size_t at = field.slot.offset; at < records.size(); at += layout.stride) {
      std::ranges::reverse(records.subspan(at, size_of(field.slot.scalar)));
    }
  }
}

/// Reads one piece of the records that lie one after another from `start` on.
inline void read_piece(const RandomFile& file, std::uint64_t start, bool big_endian,
                       const PointLayout& layout, std::size_t piece, PointSink& sink) {
  fill_piece(layout, piece, sink,
             [&](std::uint64_t first, std::size_t, std::span<std::byte> records) {
               file.read(start + first * layout.stride, records);
               if (big_endian) swap_bytes(layout, records);
             });
}

/// Copies one field's values, which lie side by side in `column`, into their records.
inline void interleave(const std::byte* column, std::size_t width, std::size_t offset,
                       std::size_t stride, std::span<std::byte> records) {
  for (std::size_t at = offset; at < records.size(); at += stride, column += width) {
    std::memcpy(&records[at], column, width);
  }
}

template <class T>
void put_number(std::string& bytes, std::size_t offset, T value) {
  std::memcpy(&bytes.at(offset + sizeof(T) - 1) + 1 - sizeof(T), &value, sizeof(T));
}

}  // namespace headrace::points
