// NumPy's .npy file format.
#pragma once

#include <headrace/random_file.hpp>
#include <ostream>

namespace headrace {

/// Returns the scalar that a NumPy type such as "<f4" names, whatever its byte order. Throws an
/// `Error` for any other type.
HEADRACE_API Scalar npy_scalar(std::string_view type);

struct HEADRACE_API NpyHeader {
  /// Reads the header. Throws an `Error` if the file has none, or a broken one.
  explicit NpyHeader(const RandomFile& file);

  std::uint64_t start = 0;  ///< The offset of the array's first byte in the file.
  std::string type;         ///< The type as the header spells it: in quotes, or a list of fields.
  bool is_fortran = false;  ///< Whether the first axis runs fastest.
  std::vector<std::int64_t> shape;
};

/// Returns the header for a little-endian array of two to four axes, of which the last runs
/// fastest.
HEADRACE_API std::string npy_header(Scalar scalar, const std::vector<std::size_t>& shape);

/// Writes `values` as a whole file: a table with that many `columns`.
template <class T>
void write_npy(std::ostream& out, Scalar scalar, std::span<const T> values, std::size_t columns) {
  out << npy_header(scalar, {values.size() / columns, columns});
  out.write(reinterpret_cast<const char*>(values.data()),
            static_cast<std::streamsize>(values.size_bytes()));
}

}  // namespace headrace
