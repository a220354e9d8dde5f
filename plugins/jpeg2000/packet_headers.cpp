#include "packet_headers.hpp"

#include <algorithm>
#include <bit>

namespace headrace::jpeg2000 {
namespace {

using Pair = std::array<std::int64_t, 2>;

/// The bits of a packet header. A byte that follows 0xFF has only seven.
class HeaderBits {
 public:
  explicit HeaderBits(Bytes bytes) : bytes_(bytes) {}

  int take(int count = 1) {
    int value = 0;
    for (; count > 0; --count) {
      if (left_ == 0) next_byte();
      value = 2 * value + (byte_ >> --left_ & 1);
    }
    return value;
  }

  /// Returns the header's size. That exceeds the number of bytes if the header ran past their end.
  std::size_t finish() {
    if (byte_ == 0xFF) next_byte();
    return size_;
  }

 private:
  void next_byte() {
    left_ = byte_ == 0xFF ? 7 : 8;
    byte_ = size_ < bytes_.size() ? bytes_[size_] : 0;
    ++size_;
  }

  Bytes bytes_;
  std::size_t size_ = 0;
  int byte_ = 0;
  int left_ = 0;
};

/// Holds a number for each code-block, coded as a quadtree of minima.
class TagTree {
 public:
  explicit TagTree(Pair size) {
    for (;; size = {(size[0] + 1) / 2, (size[1] + 1) / 2}) {
      levels_.push_back({size[0], std::vector<Node>(size[0] * size[1])});
      if (size[0] * size[1] <= 1) break;
    }
  }

  /// Returns the block's number, or at least `limit` if it is not below that.
  int read(HeaderBits& bits, std::int64_t x, std::int64_t y, int limit) {
    int least = 0;
    for (std::size_t index = levels_.size(); index-- > 0;) {
      Node& node = levels_[index].nodes[(y >> index) * levels_[index].width + (x >> index)];
      node.least = max(node.least, least);
      while (!node.is_known && node.least < limit) {
        node.is_known = bits.take() != 0;
        node.least += node.is_known ? 0 : 1;
      }
      least = node.least;
    }
    return least;
  }

 private:
  struct Node {
    int least = 0;
    bool is_known = false;
  };
  struct Level {
    std::int64_t width;
    std::vector<Node> nodes;
  };

  std::vector<Level> levels_;
};

int read_pass_count(HeaderBits& bits) {
  int count = 1;
  for (const int width : {1, 1, 2, 5, 7}) {
    const int more = bits.take(width);
    count += more;
    if (more != (1 << width) - 1) break;
  }
  return count;
}

/// The code-blocks that one precinct has in one sub-band.
class BlockGrid {
 public:
  BlockGrid(Pair size, int bit_planes)
      : width_(size[0]),
        bit_planes_(bit_planes),
        first_layers_(size),
        empty_planes_(size),
        blocks_(size[0] * size[1]) {}

  /// Adds the blocks' sizes in this layer to `bytes`. Returns whether the header is plausible.
  bool read(HeaderBits& bits, int layer, std::size_t& bytes) {
    constexpr int most_bit_planes = 30;  // These two are libavcodec's limits.
    constexpr int most_length_bits = 16;
    for (std::int64_t index = 0; index < std::ssize(blocks_); ++index) {
      Block& block = blocks_[index];
      const std::int64_t x = index % width_;
      const std::int64_t y = index / width_;
      if (block.is_included ? bits.take() == 0
                            : first_layers_.read(bits, x, y, layer + 1) != layer) {
        continue;
      }
      if (!block.is_included) {
        const int planes = bit_planes_ - empty_planes_.read(bits, x, y, bit_planes_ + 1);
        if (planes < 0 || planes > most_bit_planes) return false;
        block = {true, 3 * planes - 2};
      }
      const int passes = read_pass_count(bits);
      while (block.length_bits <= most_length_bits && bits.take() != 0) ++block.length_bits;
      const int length_bits =
          block.length_bits + static_cast<int>(std::bit_width(static_cast<unsigned>(passes))) - 1;
      if (length_bits > most_length_bits) return false;
      const int length = bits.take(length_bits);
      block.passes_left -= passes;
      block.bytes += length;
      bytes += length;
      if ((block.passes_left < 0 && block.bytes > 0) || block.bytes > UINT16_MAX) return false;
    }
    return true;
  }

 private:
  struct Block {
    bool is_included = false;
    int passes_left = 0;
    int length_bits = 3;
    int bytes = 0;
  };

  std::int64_t width_;
  int bit_planes_;
  TagTree first_layers_;
  TagTree empty_planes_;
  std::vector<Block> blocks_;
};

struct Precinct {
  std::int64_t component;
  std::int64_t resolution;
  Pair corner;  ///< The precinct's first corner, in the full picture's coordinates.
  std::vector<BlockGrid> bands;
};

/// A stretch of samples along one axis.
struct Interval {
  /// Returns the interval after `levels` halvings. With `is_high`, the last one takes the high
  /// band.
  Interval reduced(int levels, bool is_high = false) const {
    const std::int64_t round_up = (1 << levels) - 1 - (is_high ? 1 << (levels - 1) : 0);
    return {(first + round_up) >> levels, (end + round_up) >> levels};
  }
  /// Returns the cells that the interval touches, in a grid whose step is 2 to the power `log2`.
  Interval cells(int log2) const {
    return end > first ? Interval{first >> log2, reduced(log2).end} : Interval{};
  }
  Interval within_cell(std::int64_t cell, int log2) const {
    return {max(first, cell << log2), min(end, (cell + 1) << log2)};
  }
  std::int64_t size() const { return end - first; }

  std::int64_t first = 0;
  std::int64_t end = 0;
};

/// One resolution of one component of a tile.
struct Resolution {
  Interval samples(int axis) const {
    const std::int64_t length = axis == 0 ? stream.format.width : stream.format.height;
    const std::int64_t first = tile[axis] * stream.tile_size[axis];
    return Interval{first, min(first + stream.tile_size[axis], length)}.reduced(shift(axis));
  }
  int shift(int axis) const {
    return component == 0
               ? 0
               : (axis == 0 ? stream.format.chroma_shift_x : stream.format.chroma_shift_y);
  }
  int levels() const { return static_cast<int>(stream.log2_precincts.size()) - 1 - index; }
  Interval precincts(int axis) const {
    return samples(axis).reduced(levels()).cells(stream.log2_precincts[index][axis]);
  }

  /// Sub-band 0 is the lowest resolution's only one. The others are high in x, in y, and in both.
  std::int64_t blocks(int axis, std::int64_t cell, int band) const {
    const int halved = band == 0 ? 0 : 1;
    const int log2 = stream.log2_precincts[index][axis] - halved;
    const Interval all = samples(axis).reduced(levels() + halved, (band >> axis & 1) != 0);
    return all.within_cell(cell, log2).cells(min(stream.log2_block[axis], log2)).size();
  }

  Precinct precinct(Pair cell) const {
    Precinct made{component, index, {}, {}};
    for (int axis = 0; axis < 2; ++axis) {
      made.corner[axis] =
          max(cell[axis] << (stream.log2_precincts[index][axis] + levels() + shift(axis)),
              tile[axis] * stream.tile_size[axis]);
    }
    for (int band = index == 0 ? 0 : 1; band <= (index == 0 ? 0 : 3); ++band) {
      made.bands.emplace_back(Pair{blocks(0, cell[0], band), blocks(1, cell[1], band)},
                              stream.bit_planes[component][3 * max(index - 1, 0) + band]);
    }
    return made;
  }

  const Codestream& stream;
  Pair tile;
  int component;
  int index;
};

/// Returns the tile's precincts, or none if they would have more than `most_packets` packets.
std::vector<Precinct> precincts_of(const Codestream& stream, Pair tile, std::size_t most_packets) {
  std::vector<Precinct> all;
  for (int component = 0; component < stream.format.planes(); ++component) {
    for (int index = 0; index < std::ssize(stream.log2_precincts); ++index) {
      const Resolution resolution{stream, tile, component, index};
      const Interval across = resolution.precincts(0);
      const Interval down = resolution.precincts(1);
      if ((all.size() + across.size() * down.size()) * stream.layers > most_packets) return {};
      for (std::int64_t y = down.first; y < down.end; ++y) {
        for (std::int64_t x = across.first; x < across.end; ++x) {
          all.push_back(resolution.precinct({x, y}));
        }
      }
    }
  }
  return all;
}

struct LayerPacket {
  std::array<std::int64_t, 5> rank(Progression progression) const {
    const auto& [component, resolution, corner, bands] = *precinct;
    const auto [x, y] = corner;
    switch (progression) {
      case Progression::lrcp: return {layer, resolution, component, y, x};
      case Progression::rlcp: return {resolution, layer, component, y, x};
      case Progression::rpcl: return {resolution, y, x, component, layer};
      case Progression::pcrl: return {y, x, component, resolution, layer};
      case Progression::cprl: break;
    }
    return {component, y, x, resolution, layer};
  }

  /// Takes the packet off the front of `rest`.
  bool read(const Codestream& stream, Bytes& rest) const {
    constexpr std::array<std::uint8_t, 4> start_marker = {0xFF, 0x91, 0, 4};
    constexpr std::array<std::uint8_t, 2> end_marker = {0xFF, 0x92};
    const auto skip = [&](Bytes marker, std::size_t size) {
      const bool is_there =
          rest.size() >= size && std::ranges::equal(rest.first(marker.size()), marker);
      if (is_there) rest = rest.subspan(size);
      return is_there;
    };
    if (stream.has_start_markers && !skip(start_marker, 6)) return false;
    HeaderBits bits(rest);
    std::size_t body = 0;
    const auto read_band = [&](BlockGrid& band) { return band.read(bits, layer, body); };
    if (bits.take() != 0 && !std::ranges::all_of(precinct->bands, read_band)) return false;
    const std::size_t header = bits.finish();
    if (!skip({}, header)) return false;
    return (!stream.has_end_markers || skip(end_marker, 2)) && skip({}, body);
  }

  Precinct* precinct;
  int layer;
};

}  // namespace

bool has_valid_packets(const Codestream& codestream, Pair tile, std::span<const Bytes> parts) {
  std::size_t bytes = 0;
  for (const Bytes part : parts) bytes += part.size();
  std::vector<Precinct> precincts = precincts_of(codestream, tile, bytes);
  std::vector<LayerPacket> packets;
  for (Precinct& precinct : precincts) {
    for (int layer = 0; layer < codestream.layers; ++layer) packets.push_back({&precinct, layer});
  }
  std::ranges::sort(packets, {},
                    [&](const LayerPacket& packet) { return packet.rank(codestream.progression); });
  auto next = packets.begin();
  for (Bytes rest : parts) {
    for (; !rest.empty(); ++next) {
      if (next == packets.end() || !next->read(codestream, rest)) return false;
    }
  }
  return !packets.empty() && next == packets.end();
}

}  // namespace headrace::jpeg2000
