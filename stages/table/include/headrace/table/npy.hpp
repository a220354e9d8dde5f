// Reads and writes the headers of NumPy's .npy files.
#pragma once

#include <cstdint>
#include <headrace/random_file.hpp>
#include <headrace/scalar.hpp>
#include <ostream>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace headrace {

/// Returns the scalar that a NumPy type such as "<f4" names, whatever its byte order. Throws an
/// `Error` for any other type.
HEADRACE_API Scalar npy_scalar(std::string_view type);

/// Describes the array in an .npy file.
struct HEADRACE_API NpyHeader {
  /// Reads the header. Throws an `Error` if the file has none, or a broken one.
  explicit NpyHeader(const RandomFile& file);

  std::uint64_t start = 0;  ///< The array starts at this byte of the file.
  /// The type is spelt as in the header: a string with its quotes, or a list of fields.
  std::string type;
  bool is_fortran = false;  ///< It is true if the first axis varies fastest.
  std::vector<std::int64_t> shape;
};

/// Returns the header for a little-endian array of two to four axes, of which the last varies
/// fastest.
HEADRACE_API std::string npy_header(Scalar scalar, const std::vector<std::size_t>& shape);

/// Writes a whole .npy file that holds `values` as a two-dimensional array with `columns` columns.
/// `scalar` must name the type `T`.
template <class T>
void write_npy(std::ostream& out, Scalar scalar, std::span<const T> values, std::size_t columns) {
  out << npy_header(scalar, {values.size() / columns, columns});
  out.write(reinterpret_cast<const char*>(values.data()),
            static_cast<std::streamsize>(values.size_bytes()));
}

}  // namespace headrace
