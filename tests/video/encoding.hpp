// Encodes small, seeded films with libavcodec, in this process.
#pragma once

#include <random>

#include "support/coded_film.hpp"

namespace headrace::test {

struct Encoding {
  std::string encoder;
  std::string pixel_format;
  std::string options;  ///< For example "level=3:slices=4". "passes=2" encodes twice.
  int width = 0;
  int height = 0;
  int frames = 3;
};

/// The pictures have flat patches, slopes, fine and coarse grain, and samples at both ends of their
/// range.
CodedFilm encode(const Encoding& encoding, std::mt19937& random);

}  // namespace headrace::test
