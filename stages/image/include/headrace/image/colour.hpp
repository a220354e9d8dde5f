// This header says what the samples of a picture mean where its file does not.
#pragma once

#include <headrace/image/frames.hpp>
#include <optional>

namespace headrace::image {

constexpr bool is_hdr(const PictureFormat& format) {
  return format.transfer == Transfer::pq || format.transfer == Transfer::hlg;
}

/// These are the shares of red and blue in luma. Green has the rest.
struct LumaShares {
  double red;
  double blue;
};

inline constexpr LumaShares bt601_luma = {0.299, 0.114};
inline constexpr LumaShares bt709_luma = {0.2126, 0.0722};

/// Returns nothing for a matrix that is not defined by such shares, such as YCgCo.
constexpr std::optional<LumaShares> luma_shares(Matrix matrix) {
  switch (matrix) {
    case Matrix::bt709: return bt709_luma;
    case Matrix::fcc: return LumaShares{0.30, 0.11};
    case Matrix::bt470bg:
    case Matrix::bt601: return bt601_luma;
    case Matrix::smpte240: return LumaShares{0.212, 0.087};
    case Matrix::bt2020: return LumaShares{0.2627, 0.0593};
    default: return std::nullopt;
  }
}

/// Returns the matrix that players assume for Y'CbCr pictures that name none.
constexpr Matrix usual_matrix(const PictureFormat& format) {
  if (is_hdr(format) || format.primaries == Primaries::bt2020) return Matrix::bt2020;
  return format.width >= 1280 || format.height > 576 ? Matrix::bt709 : Matrix::bt601;
}

/// Fills in the matrix, range and siting that a format leaves open, as players do. The guess
/// depends on the size, so a stage that changes the size must make it first.
constexpr PictureFormat with_guesses(PictureFormat format) {
  const bool is_ycbcr = format.model == ColourModel::ycbcr;
  if (is_ycbcr && (format.matrix == Matrix::unspecified || format.matrix == Matrix::identity)) {
    format.matrix = usual_matrix(format);
  }
  if (format.range == ColourRange::unspecified) {
    format.range = is_ycbcr ? ColourRange::limited : ColourRange::full;
  }
  if (is_ycbcr && format.siting == ChromaSiting::unspecified) format.siting = ChromaSiting::left;
  return format;
}

/// Returns whether two formats store their colour planes in the same way.
constexpr bool have_same_layout(const PictureFormat& a, const PictureFormat& b) {
  return a.width == b.width && a.height == b.height && a.model == b.model && a.bits == b.bits &&
         a.chroma_shift_x == b.chroma_shift_x && a.chroma_shift_y == b.chroma_shift_y;
}

}  // namespace headrace::image
