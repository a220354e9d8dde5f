// Computes the affine map between the samples of two formats, as ITU-T H.273 defines them.
#pragma once

#include <array>
#include <headrace/error.hpp>
#include <headrace/image/colour.hpp>
#include <headrace/image/frames.hpp>
#include <string>

namespace headrace::image {

/// Each row gives a plane from three others and a constant.
using ColourMap = std::array<std::array<double, 4>, 3>;

inline constexpr ColourMap same_colours{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};

inline ColourMap then(const ColourMap& first, const ColourMap& second) {
  ColourMap both{};
  for (int row = 0; row < 3; ++row) {
    both[row][3] = second[row][3];
    for (int column = 0; column < 4; ++column) {
      for (int k = 0; k < 3; ++k) both[row][column] += second[row][k] * first[k][column];
    }
  }
  return both;
}

inline ColourMap inverse(const ColourMap& map) {
  const auto cofactor = [&](int row, int column) {
    const auto at = [&](int down, int across) {
      return map[(row + down) % 3][(column + across) % 3];
    };
    return at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1);
  };
  double determinant = 0;
  for (int k = 0; k < 3; ++k) determinant += map[0][k] * cofactor(0, k);
  ColourMap back{};
  for (int row = 0; row < 3; ++row) {
    for (int k = 0; k < 3; ++k) {
      back[row][k] = cofactor(k, row) / determinant;
      back[row][3] -= back[row][k] * map[k][3];
    }
  }
  return back;
}

/// Takes R'G'B' to Y' from 0 to 1, and Cb and Cr from -0.5 to 0.5.
inline ColourMap map_of(Matrix matrix) {
  if (matrix == Matrix::ycgco) {
    return {{{0.25, 0.5, 0.25, 0}, {-0.25, 0.5, -0.25, 0}, {0.5, 0, -0.5, 0}}};
  }
  const std::optional<LumaShares> shares = luma_shares(matrix);
  if (!shares) {
    throw Error("the frames have the colour matrix " + std::to_string(static_cast<int>(matrix)) +
                " of ITU-T H.273, which is not supported");
  }
  const auto [red, blue] = *shares;
  const double green = 1 - red - blue;
  return {{{red, green, blue, 0},
           {red / (2 * blue - 2), green / (2 * blue - 2), 0.5, 0},
           {0.5, green / (2 * red - 2), blue / (2 * red - 2), 0}}};
}

/// Takes R'G'B' from 0 to 1 to a format's samples. Grey counts as three equal planes.
inline ColourMap samples_from_rgb(const PictureFormat& format) {
  const bool is_ycbcr = format.model == ColourModel::ycbcr;
  const bool is_full = format.range == ColourRange::full;
  const double step = 1 << (format.bits - 8);
  ColourMap levels{};
  for (int plane = 0; plane < 3; ++plane) {
    const bool is_chroma = is_ycbcr && plane > 0;
    // YCgCo scales its chroma as it does its luma.
    const double span = is_chroma && format.matrix != Matrix::ycgco ? 224 : 219;
    levels[plane][plane] = is_full ? 256 * step - 1 : span * step;
    levels[plane][3] = step * (is_chroma ? 128 : (is_full ? 0 : 16));
  }
  return then(is_ycbcr ? map_of(format.matrix) : same_colours, levels);
}

/// Both formats must have their guesses made.
inline ColourMap map_between(const PictureFormat& from, const PictureFormat& to) {
  const ColourMap map = then(inverse(samples_from_rgb(from)), samples_from_rgb(to));
  constexpr ColourMap from_gray{{{1, 0, 0, 0}, {1, 0, 0, 0}, {1, 0, 0, 0}}};
  return from.model == ColourModel::gray ? then(from_gray, map) : map;
}

}  // namespace headrace::image
