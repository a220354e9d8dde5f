// Writes a TIFF with one band of floats. It deflates the strips on all threads, which libtiff does
// not.
#pragma once

#include <zlib.h>

#include <bit>
#include <headrace/parallel.hpp>
#include <map>
#include <ostream>

namespace headrace::terrain {

static_assert(std::endian::native == std::endian::little);

class Tiff {
 public:
  /// The file must be smaller than 4 GiB, which the limit on a raster's cells ensures.
  Tiff(Context& context, std::span<const float> pixels, std::size_t columns) {
    constexpr std::size_t pixels_per_strip = 1U << 16U;
    const std::size_t rows = divide_up(pixels_per_strip, columns);
    strips_.resize(divide_up(pixels.size(), rows * columns));
    const auto pack = [&](std::size_t i) {
      context.keep_going();
      const auto rest = pixels.subspan(i * rows * columns);
      strips_[i] = deflated(std::as_bytes(rest.first(std::min(rest.size(), rows * columns))));
    };
    for_each(context, strips_.size(), pack, 1);

    set<std::uint32_t>(image_width, {static_cast<std::uint32_t>(columns)});
    set<std::uint32_t>(image_length, {static_cast<std::uint32_t>(pixels.size() / columns)});
    set<std::uint32_t>(rows_per_strip, {static_cast<std::uint32_t>(rows)});
    set<std::uint16_t>(bits_per_sample, {32});
    set<std::uint16_t>(compression, {8});  // Deflate.
    set<std::uint16_t>(photometric, {1});  // Black is zero.
    set<std::uint16_t>(samples_per_pixel, {1});
    set<std::uint16_t>(sample_format, {3});  // Floating point.
    std::vector<std::uint32_t> offsets;
    std::vector<std::uint32_t> sizes;
    for (const std::string& strip : strips_) {
      offsets.push_back(strips_end_);
      strips_end_ += sizes.emplace_back(strip.size());
    }
    set(strip_offsets, offsets);
    set(strip_byte_counts, sizes);
  }

  /// T is char, std::uint16_t, std::uint32_t or double.
  template <class T>
  void set(std::uint16_t tag, const std::vector<T>& values) {
    constexpr std::uint16_t type = sizeof(T) == 1   ? 2
                                   : sizeof(T) == 2 ? 3
                                   : sizeof(T) == 4 ? 4
                                                    : 12;
    fields_[tag] = {type,
                    static_cast<std::uint32_t>(values.size()),
                    {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)}};
  }
  void set_text(std::uint16_t tag, const std::string& text) {
    set(tag, std::vector(text.c_str(), text.c_str() + text.size() + 1));
  }

  void write(std::ostream& out) const {
    const std::uint32_t directory = strips_end_ + strips_end_ % 2;
    out << "II" << bytes_of<std::uint16_t>(42) << bytes_of(directory);
    for (const std::string& strip : strips_) out << strip;
    out << std::string(strips_end_ % 2, '\0') << bytes_of<std::uint16_t>(fields_.size());
    const std::size_t directory_end = directory + 2 + 12 * fields_.size() + 4;
    std::string long_values;
    for (const auto& [tag, field] : fields_) {
      out << bytes_of(tag) << bytes_of(field.type) << bytes_of(field.count);
      if (field.bytes.size() <= 4) {
        out << field.bytes << std::string(4 - field.bytes.size(), '\0');
      } else {
        out << bytes_of<std::uint32_t>(directory_end + long_values.size());
        long_values.append(field.bytes).append(field.bytes.size() % 2, '\0');
      }
    }
    out << bytes_of<std::uint32_t>(0) << long_values;
  }

 private:
  enum Tag : std::uint16_t {
    image_width = 256,
    image_length = 257,
    bits_per_sample = 258,
    compression = 259,
    photometric = 262,
    strip_offsets = 273,
    samples_per_pixel = 277,
    rows_per_strip = 278,
    strip_byte_counts = 279,
    sample_format = 339
  };

  struct Entry {
    std::uint16_t type = 0;
    std::uint32_t count = 0;
    std::string bytes;
  };

  template <class T>
  static std::string bytes_of(T value) {
    return {reinterpret_cast<const char*>(&value), sizeof(T)};
  }

  static std::string deflated(std::span<const std::byte> bytes) {
    uLongf size = compressBound(bytes.size());
    std::vector<Bytef> packed(size);
    if (compress2(packed.data(), &size, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size(),
                  Z_BEST_SPEED) != Z_OK) {
      throw Error("there is no memory left to compress the raster");
    }
    return {reinterpret_cast<const char*>(packed.data()), size};
  }

  std::vector<std::string> strips_;
  std::uint32_t strips_end_ = 8;
  std::map<std::uint16_t, Entry> fields_;
};

}  // namespace headrace::terrain
