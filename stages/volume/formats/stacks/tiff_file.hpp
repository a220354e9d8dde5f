// Reads the grey pages of one TIFF file through libtiff.
#pragma once

#include <fmt/format.h>
#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <headrace/random_file.hpp>
#include <memory>
#include <vector>

#include "volume/formats/byte_order.hpp"
#include "volume/formats/header_fields.hpp"
#include "volume/formats/stacks/zlib_check.hpp"

namespace headrace::volume {

struct TiffPageFormat {
  bool operator==(const TiffPageFormat&) const = default;

  std::uint32_t width;
  std::uint32_t height;
  Scalar scalar;
};

class TiffFile {
 public:
  explicit TiffFile(const std::filesystem::path& file) : file_(file) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    const auto set_flag = [](TIFF*, void* flag, const char*, const char*, va_list) {
      if (flag != nullptr) *static_cast<bool*>(flag) = true;
      return 1;
    };
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), set_flag, &has_failed_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), set_flag, nullptr);
    tiff_.reset(TIFFOpenExt(file.c_str(), "rm", options.get()));
    if (!tiff_) throw Error("not a TIFF file, or one that is cut short");
  }
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;

  template <class T>
  T field(std::uint32_t tag, T fallback = {}) const {
    TIFFGetFieldDefaulted(tiff_.get(), tag, &fallback);
    return fallback;
  }

  bool is_last() const { return TIFFLastDirectory(tiff_.get()) != 0; }

  /// Moves to the next page that is not a thumbnail. Returns false if there is none.
  bool next_page() {
    do {
      if (is_last()) return false;
      if (TIFFReadDirectory(tiff_.get()) == 0) {
        throw Error("the file is cut short, or a page is damaged");
      }
    } while ((field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0);
    return true;
  }

  TiffPageFormat page_format() const {
    if (field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) != 1) {
      throw Error("it is in colour, and a voxel must be one number");
    }
    if (field<std::uint32_t>(TIFFTAG_IMAGEDEPTH, 1) != 1) {
      throw Error(
          "it has several slices in one page (ImageDepth); save it with a page for each slice");
    }
    constexpr std::array<std::pair<int, int>, 10> types = {{{SAMPLEFORMAT_UINT, 8},
                                                            {SAMPLEFORMAT_INT, 8},
                                                            {SAMPLEFORMAT_UINT, 16},
                                                            {SAMPLEFORMAT_INT, 16},
                                                            {SAMPLEFORMAT_UINT, 32},
                                                            {SAMPLEFORMAT_INT, 32},
                                                            {SAMPLEFORMAT_UINT, 64},
                                                            {SAMPLEFORMAT_INT, 64},
                                                            {SAMPLEFORMAT_IEEEFP, 32},
                                                            {SAMPLEFORMAT_IEEEFP, 64}}};
    const std::pair<int, int> sample_type(field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT),
                                          field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE));
    if (sample_type.second % 8 != 0) {
      throw Error(
          fmt::format("its pixels are {}-bit; save it with 8 or 16 bits", sample_type.second));
    }
    if (sample_type.first == SAMPLEFORMAT_IEEEFP && sample_type.second < 32) {
      throw Error(fmt::format("its pixels are {}-bit floats; save it with 32-bit floats",
                              sample_type.second));
    }
    return {field<std::uint32_t>(TIFFTAG_IMAGEWIDTH), field<std::uint32_t>(TIFFTAG_IMAGELENGTH),
            scalar_in(types, [&](const auto& type) { return type == sample_type; })};
  }

  void read(const TiffPageFormat& page, std::vector<std::byte>& to) {
    const std::size_t size = size_of(page.scalar);
    to.resize(checked_size(std::size_t{page.width} * page.height * size, "page"));
    has_failed_ = false;
    if (TIFFIsTiled(tiff_.get()) != 0) {
      read_tiles(page, to);
    } else if (is_deflate()) {
      read_strips(to);
    } else {
      for (std::uint32_t y = 0; y < page.height && !has_failed_; ++y) {
        has_failed_ =
            TIFFReadScanline(tiff_.get(), &to[y * size * page.width], y) < 0 || has_failed_;
      }
    }
    if (has_failed_) throw Error("the file is cut short, or a page's data is damaged");
    verify_deflate();
  }

  /// Returns how many slices fit between the start of this page's data and the end of the file. It
  /// is 0 unless the page is uncompressed and its strips follow one another.
  std::uint64_t room_for_slices(const TiffPageFormat& page) const {
    TIFF* const tiff = tiff_.get();
    if (field<std::uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_NONE || TIFFIsTiled(tiff) != 0 ||
        page.width == 0 || page.height == 0) {
      return 0;
    }
    const std::uint64_t first = TIFFGetStrileOffset(tiff, 0);
    for (std::uint32_t i = 1; i < TIFFNumberOfStrips(tiff); ++i) {
      if (TIFFGetStrileOffset(tiff, i) != first + i * TIFFStripSize64(tiff)) return 0;
    }
    return (file_.size() - min(first, file_.size())) / size_of(page.scalar) / page.width /
           page.height;
  }

  /// Reads one of the slices that `room_for_slices` counts.
  void read_contiguous(const TiffPageFormat& page, std::uint64_t index,
                       std::vector<std::byte>& to) const {
    const std::size_t size = size_of(page.scalar);
    to.resize(checked_size(std::size_t{page.width} * page.height * size, "page"));
    file_.read(TIFFGetStrileOffset(tiff_.get(), 0) + index * to.size(), to);
    if (TIFFIsByteSwapped(tiff_.get()) != 0) swap_bytes(to, page.scalar);
  }

 private:
  /// Throws unless each strip or tile of a Deflate page matches its checksum. libtiff stops once it
  /// has enough pixels, so it misses damage that makes a stream longer or cuts off its end.
  void verify_deflate() {
    if (!is_deflate()) return;
    TIFF* const tiff = tiff_.get();
    const bool is_tiled = TIFFIsTiled(tiff) != 0;
    // Some writers pad a strip with rows beyond the page. The limit only bounds the work.
    const std::uint64_t max_size =
        4 * (is_tiled ? TIFFTileSize64(tiff) : TIFFStripSize64(tiff)) + 65'536;
    const std::uint32_t count = is_tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    std::vector<std::uint8_t> bytes;
    for (std::uint32_t i = 0; i < count; ++i) {
      bytes.resize(std::min<std::uint64_t>(
          {TIFFGetStrileByteCount(tiff, i), file_.size(), 2 * max_size, UINT32_MAX}));
      const tmsize_t got =
          (is_tiled ? TIFFReadRawTile : TIFFReadRawStrip)(tiff, i, bytes.data(), std::ssize(bytes));
      if (field<std::uint16_t>(TIFFTAG_FILLORDER) == FILLORDER_LSB2MSB) {
        TIFFReverseBits(bytes.data(), std::ssize(bytes));
      }
      if (got != std::ssize(bytes) || !is_intact_zlib(bytes, max_size)) {
        throw Error("a page's data is damaged: its Deflate checksum is wrong or missing");
      }
    }
  }

  /// Returns `bytes`, or throws if the file is too short to decompress to that many.
  std::size_t checked_size(std::size_t bytes, const char* what) const {
    constexpr std::uint64_t max_ratio = 32'768;  // Zstandard reaches this ratio.
    constexpr std::uint64_t always_allowed = 64U
                                             << 20U;  // LERC stores a blank page in a few bytes.
    const bool is_uncompressed = field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE;
    const std::uint64_t size = file_.size();
    if (bytes <= (is_uncompressed ? size : max(max_ratio * size, always_allowed))) return bytes;
    throw Error(fmt::format("the file is too short for the size of {} that it claims", what));
  }

  bool is_deflate() const {
    const auto compression = field<std::uint16_t>(TIFFTAG_COMPRESSION);
    return compression == COMPRESSION_ADOBE_DEFLATE || compression == COMPRESSION_DEFLATE;
  }

  /// Reads whole strips, which libtiff inflates much faster than single rows.
  void read_strips(std::vector<std::byte>& to) {
    std::size_t filled = 0;
    for (std::uint32_t strip = 0; filled < to.size() && !has_failed_; ++strip) {
      const tmsize_t got = TIFFReadEncodedStrip(tiff_.get(), strip, &to[filled],
                                                static_cast<tmsize_t>(to.size() - filled));
      has_failed_ = got <= 0 || has_failed_;
      filled += got;
    }
  }

  void read_tiles(const TiffPageFormat& page, std::vector<std::byte>& to) {
    const std::size_t size = size_of(page.scalar);
    const std::size_t width = field<std::uint32_t>(TIFFTAG_TILEWIDTH);
    const std::size_t height = field<std::uint32_t>(TIFFTAG_TILELENGTH);
    if (field<std::uint32_t>(TIFFTAG_TILEDEPTH, 1) != 1 || width * height > 1U << 28U) {
      throw Error("its tiles are too deep or too large");
    }
    std::vector<std::byte> tile(checked_size(width * height * size, "tile"));
    for (std::size_t top = 0; top < page.height; top += height) {
      for (std::size_t left = 0; left < page.width && !has_failed_; left += width) {
        has_failed_ = TIFFReadTile(tiff_.get(), tile.data(), left, top, 0, 0) < 0 || has_failed_;
        for (std::size_t y = top; y < min<std::size_t>(top + height, page.height); ++y) {
          std::memcpy(&to[(y * page.width + left) * size], &tile[(y - top) * width * size],
                      min(width, page.width - left) * size);
        }
      }
    }
  }

  RandomFile file_;
  bool has_failed_ = false;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
};

}  // namespace headrace::volume
