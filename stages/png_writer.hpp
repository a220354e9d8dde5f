#pragma once

#include <fmt/core.h>
#include <png.h>

#include <headrace/error.hpp>
#include <memory>
#include <ostream>

namespace headrace {

/// A byte a channel. `format` is PNG_FORMAT_GRAY or PNG_FORMAT_RGB.
inline void write_png(std::ostream& out, const void* pixels, int width, int height,
                      unsigned format) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = width;
  image.height = height;
  image.format = format;
  image.flags = PNG_IMAGE_FLAG_FAST;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  const auto bytes = std::make_unique_for_overwrite<char[]>(size);
  if (png_image_write_to_memory(&image, bytes.get(), &size, 0, pixels, 0, nullptr) == 0) {
    throw Error(fmt::format("cannot make a PNG: {}", image.message));
  }
  out.write(bytes.get(), static_cast<std::streamsize>(size));
}

}  // namespace headrace
