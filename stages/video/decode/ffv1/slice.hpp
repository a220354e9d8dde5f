// Decodes one slice of FFV1 on one thread of either device.
#pragma once

#include <headrace/video/decoder_backend.hpp>
#include <type_traits>

#include "video/decode/ffv1/crc.hpp"
#include "video/decode/ffv1/golomb_decoder.hpp"
#include "video/decode/ffv1/line.hpp"

namespace headrace::video::ffv1 {

/// Where a slice lies in its packet, with its footer.
struct SliceBytes {
  std::uint32_t first;
  std::uint32_t end;
};

/// Follows the footers back from the packet's end. Returns whether the slices fill the packet.
HEADRACE_ANYWHERE inline bool find_slices(const Parameters& parameters, DevicePacket packet,
                                          SliceBytes* slices) {
  // libavcodec rejects a smaller packet unread.
  const PictureFormat& format = parameters.format;
  const int least =
      parameters.is_golomb ? format.height / 8 + 6 : format.width * format.height / 1024;
  if (packet.size < static_cast<std::uint32_t>(least)) return false;
  std::uint32_t end = packet.size;
  for (int slice = parameters.slices() - 1; slice >= 0; --slice) {
    if (end <= parameters.footer_bytes()) return false;
    const std::uint32_t footer = end - parameters.footer_bytes();
    const std::uint32_t size = big_endian(packet.data + footer, 3);
    if (size > footer) return false;
    slices[slice] = {footer - size, end};
    end = footer - size;
  }
  return end == 0;
}

/// How far a slice has been decoded. It is kept between kernels.
struct SliceProgress {
  RangeDecoder decoder;  ///< With Golomb-Rice coding only its bits are used.
  int run_index;
};

/// Checks the slice's CRC and reads its header. The result has failed if either is wrong.
HEADRACE_ANYWHERE inline SliceProgress start_slice(const Parameters& parameters,
                                                   const Transitions& transitions, const Crc& crc,
                                                   DevicePacket packet, SliceBytes bytes, int slice,
                                                   bool is_key) {
  const BitReader bits(packet.data, bytes.first, bytes.end);
  RangeDecoder decoder(bits);
  const SliceHeader header(decoder, transitions, parameters, slice);
  bool is_intact = header.is_in_place && (slice > 0 || header.is_key == is_key) &&
                   (!parameters.has_crc || crc.passes(bits));
  for (int set = 0; set < parameters.context_sets(); ++set) {
    is_intact = is_intact && header.quantiser_index[set] == parameters.quantiser_index[set];
  }
  if (parameters.is_golomb) {
    // The header ends with one more decision, and the range coder has read a byte too far.
    decoder.lone_bit(129, transitions);
    const auto left = static_cast<std::int32_t>(decoder.bits.bits_left() / 8);
    is_intact = is_intact && left >= 0;
    if (is_intact) decoder.bits = BitReader(packet.data, bytes.end - left - 1, bytes.end);
  }
  decoder.has_failed = !is_intact;
  return {decoder, 0};
}

/// Writes `value(x)` for each x below `count`, eight bytes at a time where the address allows.
template <class Sample, class Value>
HEADRACE_ANYWHERE void store_row(Sample* to, int count, Value value) {
  constexpr int group = 8 / sizeof(Sample);
  struct alignas(8) Group {
    Sample samples[group];
  };
  int x = 0;
  for (; x < count && reinterpret_cast<std::uintptr_t>(to + x) % sizeof(Group) != 0; ++x) {
    to[x] = static_cast<Sample>(value(x));
  }
  for (; x + group <= count; x += group) {
    Group samples;
    for (int i = 0; i < group; ++i) samples.samples[i] = static_cast<Sample>(value(x + i));
    *reinterpret_cast<Group*>(to + x) = samples;
  }
  for (; x < count; ++x) to[x] = static_cast<Sample>(value(x));
}

/// A slice's extent along one axis, in the samples of one plane.
struct SliceSide {
  HEADRACE_ANYWHERE SliceSide(int cell, int cells, int pixels, int shift) {
    const int start = cell * pixels / cells;
    const int end = (cell + 1) * pixels / cells;
    first = start >> shift;
    length = (end - start + (1 << shift) - 1) >> shift;
    owned = cell + 1 < cells ? headrace::min(length, (end >> shift) - first) : length;
  }

  int first;
  int length;
  /// Subsampled slices can overlap by a sample, which then belongs to the later one.
  int owned;
};

/// Everything that one thread needs for its slice.
template <class State>
struct SliceDecoder {
  /// Returns the number of lines in all planes. They are coded plane by plane for YCbCr, and row by
  /// row for RGB.
  HEADRACE_ANYWHERE int lines() const {
    int count = 0;
    for (int plane = 0; plane < parameters.planes(); ++plane) count += down(plane).length;
    return count;
  }

  /// Decodes the lines from `first` up to `end`, or as many of them as there are.
  HEADRACE_ANYWHERE void decode(SliceProgress& progress, int first, int end) const {
    const int count = lines();
    RangeDecoder& decoder = progress.decoder;
    for (int index = first; index < headrace::min(end, count) && !decoder.has_failed; ++index) {
      int plane = parameters.is_rgb() ? index % parameters.planes() : 0;
      int y = parameters.is_rgb() ? index / parameters.planes() : index;
      for (; y >= down(plane).length; ++plane) y -= down(plane).length;
      if (y == 0) start_plane(progress, plane);
      decode_row(progress, plane, y);
      const bool fits = store(plane, y);
      const std::int64_t spare = decoder.bits.bits_left() - 8 * parameters.footer_bytes();
      // The range coder reads up to two bytes ahead.
      decoder.has_failed = decoder.has_failed || !fits || spare < (parameters.is_golomb ? 0 : -16);
    }
    if (first < count && count <= end && !parameters.is_golomb) {
      decoder.lone_bit(129, tables.transitions);
      decoder.has_failed =
          decoder.has_failed || decoder.bits.bits_left() != 8 * (parameters.footer_bytes() - 1);
    }
  }

  HEADRACE_ANYWHERE SliceSide across(int plane) const {
    return {slice % parameters.columns, parameters.columns, parameters.format.width,
            plane == 1 || plane == 2 ? parameters.format.chroma_shift_x : 0};
  }
  HEADRACE_ANYWHERE SliceSide down(int plane) const {
    return {slice / parameters.columns, parameters.rows, parameters.format.height,
            plane == 1 || plane == 2 ? parameters.format.chroma_shift_y : 0};
  }

  /// Each plane that is under way has two rows, which take turns.
  HEADRACE_ANYWHERE Interleaved<int> row(int plane, int y) const {
    return rows.from(((parameters.is_rgb() ? 2 * plane : 0) + y % 2) * row_length);
  }

  HEADRACE_ANYWHERE void start_plane(SliceProgress& progress, int plane) const {
    for (int x = 0; x < 2 * row_length; ++x) row(plane, 0)[x] = 0;
    if (!parameters.is_rgb()) progress.run_index = 0;
  }

  HEADRACE_ANYWHERE void decode_row(SliceProgress& progress, int plane, int y) const {
    const int set = (plane + 1) / 2;
    const Interleaved<State> own = states.from(parameters.contexts_before(set));
    const int bits = parameters.format.bits + (parameters.is_rgb() ? 1 : 0);
    const Line line{row(plane, y), row(plane, y + 1), across(plane).length, bits,
                    bits == 16 ? 1 << 15 : 0};
    if constexpr (std::is_same_v<State, GolombState>) {
      GolombDecoder decoder(progress.decoder.bits, progress.run_index, bits);
      decode_line(line, tables.quantisers[set], [&](int context, int x) {
        return decoder.difference(own[context], context == 0, line.width - x);
      });
    } else {
      decode_line(line, tables.quantisers[set], [&](int context, int /*x*/) {
        return progress.decoder.difference(own[context], tables.transitions);
      });
    }
  }

  /// Writes the row into the frame once it is whole. Returns whether its samples are in range.
  HEADRACE_ANYWHERE bool store(int plane, int y) const {
    if (plane == 3 || y >= down(plane).owned) return true;
    if (!parameters.is_rgb()) {
      const Interleaved<int> samples = row(plane, y);
      store_plane(plane, y, [&](int x) { return samples[x]; });
      return true;
    }
    if (plane < 2) return true;
    const int bits = parameters.format.bits;
    // From 9 to 15 bits and without alpha, green and blue swap roles (RFC 9043, section 3.7.2.1).
    const int base_plane = bits > 8 && bits < 16 && !parameters.has_alpha ? 2 : 1;
    int all = 0;
    for (int colour = 0; colour < 3; ++colour) {
      store_plane(colour, y, [&](int x) {
        const int blue = row(1, y)[x] - (1 << bits);
        const int red = row(2, y)[x] - (1 << bits);
        const int base = row(0, y)[x] - ((blue + red) >> 2);
        const int value = base + (colour == 0 ? red : (colour == base_plane ? 0 : blue));
        all |= value;
        return value;
      });
    }
    return all >> bits == 0;
  }

  template <class Value>
  HEADRACE_ANYWHERE void store_plane(int plane, int y, Value value) const {
    const PictureFormat& format = parameters.format;
    const SliceSide side = across(plane);
    const std::size_t at =
        (frame * format.plane_height(plane) + down(plane).first + y) * format.plane_width(plane) +
        side.first;
    std::byte* samples = plane == 0 ? planes[0] : (plane == 1 ? planes[1] : planes[2]);
    if (format.bits > 8) {
      store_row(reinterpret_cast<std::uint16_t*>(samples) + at, side.owned, value);
    } else {
      store_row(reinterpret_cast<std::uint8_t*>(samples) + at, side.owned, value);
    }
  }

  const Parameters& parameters;
  const Tables& tables;
  Interleaved<State> states;  ///< The contexts of each set in turn.
  Interleaved<int> rows;
  int row_length;
  std::byte* const* planes;  ///< The three planes of all frames.
  std::size_t frame;
  int slice;
};

}  // namespace headrace::video::ffv1
