#include <png.h>

#include <array>
#include <headrace/error.hpp>
#include <headrace/image/png.hpp>
#include <memory>
#include <ostream>
#include <string>

namespace headrace::image {

void write_png(std::ostream& out, const void* pixels, int width, int height, Channels channels) {
  constexpr std::array<png_uint_32, 3> formats = {PNG_FORMAT_GRAY, PNG_FORMAT_RGB, PNG_FORMAT_RGBA};
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = width;
  image.height = height;
  image.format = formats.at(static_cast<std::size_t>(channels));
  image.flags = PNG_IMAGE_FLAG_FAST;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  const auto bytes = std::make_unique_for_overwrite<char[]>(size);
  if (png_image_write_to_memory(&image, bytes.get(), &size, 0, pixels, 0, nullptr) == 0) {
    throw Error(std::string("cannot make a PNG: ") + image.message);
  }
  out.write(bytes.get(), static_cast<std::streamsize>(size));
}

}  // namespace headrace::image
