#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <headrace/table/npy.hpp>

namespace headrace {
namespace {

/// Returns a type's name without its byte order, such as "f4".
std::string npy_name_of(Scalar scalar) {
  return visit(scalar, [](auto zero) {
    using T = decltype(zero);
    return fmt::format(
        "{}{}", std::is_floating_point_v<T> ? 'f' : (std::is_signed_v<T> ? 'i' : 'u'), sizeof(T));
  });
}

/// Returns the value of `key` in the header's dictionary. A list ends at its closing bracket, and
/// any other value at the first of the `terminators`. Throws if the key is missing.
std::string_view dictionary_value(std::string_view header, std::string_view key,
                                  std::string_view terminators) {
  const std::size_t at = header.find(key);
  if (at == std::string_view::npos) throw Error(fmt::format("the NumPy header has no {}", key));
  header.remove_prefix(min(header.find_first_not_of(": ", at + key.size()), header.size()));
  return header.substr(0, header.find_first_of(header.starts_with('[') ? "]" : terminators));
}

}  // namespace

Scalar npy_scalar(std::string_view type) {
  if (type == "|b1") return Scalar::uint8;
  for (int i = 0; !type.empty() && i <= static_cast<int>(Scalar::float64); ++i) {
    if (type.substr(1) == npy_name_of(static_cast<Scalar>(i))) return static_cast<Scalar>(i);
  }
  throw Error(fmt::format("the NumPy type {:.20} is not supported", type));
}

NpyHeader::NpyHeader(const RandomFile& file) {
  const std::string opening = file.opening(12);
  if (!opening.starts_with("\x93NUMPY")) throw Error("not a NumPy file");
  const bool is_first_version = number_at<std::uint8_t>(opening, 6) == 1;
  const std::uint64_t size = is_first_version ? number_at<std::uint16_t>(opening, 8)
                                              : number_at<std::uint32_t>(opening, 8);
  start = (is_first_version ? 10 : 12) + size;
  const std::string header = file.text(start - size, size);
  type = dictionary_value(header, "'descr'", ",");
  is_fortran = dictionary_value(header, "'fortran_order'", ",") == "True";
  std::string_view sides = dictionary_value(header, "'shape'", ")");
  while (sides.find_first_not_of("(, L") != std::string_view::npos) {
    sides.remove_prefix(sides.find_first_not_of("(, L"));
    const auto [end, error] = std::from_chars(sides.begin(), sides.end(), shape.emplace_back());
    if (error != std::errc() || shape.back() < 0) {
      throw Error("the NumPy header's shape is broken");
    }
    sides = {end, sides.end()};
  }
}

std::string npy_header(Scalar scalar, const std::vector<std::size_t>& shape) {
  const std::string entries =
      fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}), }}",
                  npy_name_of(scalar), fmt::join(shape, ", "));
  // The dictionary is padded so that the whole header takes 128 bytes.
  return fmt::format("{}{:117}\n", std::string_view("\x93NUMPY\x01\x00\x76\x00", 10), entries);
}

}  // namespace headrace
