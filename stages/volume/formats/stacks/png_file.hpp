// Reads the grey pixels of one PNG file through libpng.
#pragma once

#include <png.h>

#include <algorithm>
#include <csetjmp>
#include <cstring>
#include <filesystem>
#include <headrace/random_file.hpp>
#include <memory>
#include <vector>

#include "volume/formats/byte_order.hpp"

namespace headrace::volume {

struct PngFormat {
  bool operator==(const PngFormat&) const = default;

  std::uint32_t width;
  std::uint32_t height;
  Scalar scalar;
};

class PngFile {
 public:
  explicit PngFile(const std::filesystem::path& file) : file_(file) {
    png_set_read_fn(library_.png, this, supply);
    guarded("not a PNG file, or one that is cut short", [&] {
      // Text and colour profiles can inflate to any size, and say nothing about the values.
      png_set_keep_unknown_chunks(library_.png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
      png_read_info(library_.png, library_.info);
    });
    format = {
        png_get_image_width(library_.png, library_.info),
        png_get_image_height(library_.png, library_.info),
        png_get_bit_depth(library_.png, library_.info) == 16 ? Scalar::uint16 : Scalar::uint8};
    constexpr std::uint64_t max_ratio = 1032;  // Deflate compresses no further.
    if (png_get_rowbytes(library_.png, library_.info) * format.height > max_ratio * file_.size()) {
      throw Error("the file is too short for the size of picture that it claims");
    }
  }

  /// Returns whether the file stores colours, which may still all be grey.
  bool has_colour_type() const {
    return (png_get_color_type(library_.png, library_.info) & PNG_COLOR_MASK_COLOR) != 0;
  }

  /// Reads the pixels without their alpha, and returns false if one is not grey. Grey of fewer than
  /// 8 bits is scaled to 8. Call it only once.
  bool read(std::vector<std::byte>& to) {
    constexpr const char* damaged = "the file is cut short, or its data is damaged";
    const std::size_t size = size_of(format.scalar);
    const std::size_t channels = has_colour_type() ? 3 : 1;
    const std::size_t row_bytes = format.width * channels * size;
    to.resize(row_bytes * format.height);
    guarded(damaged, [&] {
      png_set_expand(library_.png);
      png_set_strip_alpha(library_.png);
      const int passes = png_set_interlace_handling(library_.png);
      png_read_update_info(library_.png, library_.info);
      if (png_get_rowbytes(library_.png, library_.info) != row_bytes) png_error(library_.png, "");
      for (std::size_t row = 0; row < std::size_t{format.height} * passes; ++row) {
        png_read_row(library_.png,
                     reinterpret_cast<png_bytep>(&to[row % format.height * row_bytes]), nullptr);
      }
      png_read_end(library_.png, nullptr);
    });
    if (channels == 3 && !(size == 1 ? keep_one_channel<1>(to) : keep_one_channel<2>(to))) {
      return false;
    }
    swap_bytes(to, format.scalar);
    return true;
  }

  PngFormat format{};

 private:
  /// Owns libpng's state.
  struct Library {
    Library()
        : png(png_create_read_struct(
              PNG_LIBPNG_VER_STRING, nullptr,
              [](png_structp own, png_const_charp) { png_longjmp(own, 1); },
              [](png_structp, png_const_charp) {})),
          info(png_create_info_struct(png)) {
      if (info == nullptr) throw std::bad_alloc();
    }
    Library(const Library&) = delete;
    Library& operator=(const Library&) = delete;
    ~Library() { png_destroy_read_struct(&png, &info, nullptr); }

    png_structp png;
    png_infop info;
  };

  /// libpng reports an error by a long jump, so `work` must hold nothing that has a destructor.
  template <class Work>
  void guarded(const char* message, Work work) {
    if (setjmp(png_jmpbuf(library_.png)) != 0) throw Error(message);
    work();
  }

  static void supply(png_structp png, png_bytep to, std::size_t size) {
    auto& own = *static_cast<PngFile*>(png_get_io_ptr(png));
    try {
      own.file_.read(std::exchange(own.offset_, own.offset_ + size),
                     std::as_writable_bytes(std::span(to, size)));
      return;
    } catch (const Error&) {
      // An exception must not pass through libpng.
    }
    png_error(png, "");
  }

  /// Replaces each pixel of three equal channels by one. Returns false if some pixel's differ.
  template <std::size_t size>
  static bool keep_one_channel(std::vector<std::byte>& pixels) {
    for (std::size_t at = 0; at < pixels.size(); at += 3 * size) {
      if (std::memcmp(&pixels[at], &pixels[at + size], 2 * size) != 0) return false;
      std::memmove(&pixels[at / 3], &pixels[at], size);
    }
    pixels.resize(pixels.size() / 3);
    return true;
  }

  RandomFile file_;
  std::uint64_t offset_ = 0;
  Library library_;
};

}  // namespace headrace::volume
