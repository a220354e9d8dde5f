// Reads NumPy arrays of points: N rows of three or more numbers, or N records with named fields.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <headrace/table/npy.hpp>

#include "points/io/binary_records.hpp"
#include "points/io/plain_tables.hpp"
#include "points/io/text/text_lines.hpp"

namespace headrace::points {
namespace {

std::vector<std::string_view> quoted_words(std::string_view text) {
  const auto parts = Dialect{'\''}.split(text);
  std::vector<std::string_view> words;
  for (std::size_t i = 1; i < parts.size(); i += 2) words.push_back(parts[i]);
  return words;
}

class NpyReader final : public PointReader {
 public:
  NpyReader(const std::filesystem::path& path, bool salvage, bool is_plain = false) : file_(path) {
    const NpyHeader header(file_);
    start_ = header.start;
    const std::vector<std::int64_t>& shape = header.shape;
    const std::string_view type = header.type;
    const auto words = quoted_words(type);
    if (type.starts_with('[') && shape.size() == 1 &&
        std::ranges::count(type, '(') * 2 == std::ssize(words)) {
      for (std::size_t i = 0; i < words.size(); i += 2) add(std::string(words[i]), words[i + 1]);
    } else if (words.size() == 1 && shape.size() == 2 && shape[1] >= (is_plain ? 2 : 3) &&
               shape[1] <= 256) {
      for (std::int64_t i = 0; i < shape[1]; ++i) add(column_name(i, shape[1]), words[0]);
      layout.columns_guessed = true;
      by_columns_ = header.is_fortran;
    } else {
      throw Error(fmt::format(
          "the array's shape is ({}); points are N x {}, or N records of single numbers",
          fmt::join(shape, ", "),
          is_plain ? "2 to N x 8 numbers" : "3 numbers, with further columns"));
    }
    if (!is_plain) settle_names();
    settle_count(shape[0], (file_.size() - start_) / layout.stride, salvage && !by_columns_);
  }

  std::size_t pieces() const override { return count_pieces(layout); }

  void read(std::size_t piece, PointSink& sink) const override {
    if (!by_columns_) return read_piece(file_, start_, big_endian_, layout, piece, sink);
    fill_piece(layout, piece, sink,
               [&](std::uint64_t first, std::size_t count, std::span<std::byte> records) {
                 for (const Field& field : layout.fields) {
                   const std::size_t width = size_of(field.slot.scalar);
                   std::vector<std::byte> column(count * width);
                   file_.read(start_ + field.slot.offset * layout.most_points + first * width,
                              column);
                   interleave(column.data(), width, field.slot.offset, layout.stride, records);
                 }
                 if (big_endian_) swap_bytes(layout, records);
               });
  }

 private:
  static std::string column_name(std::size_t index, std::size_t columns) {
    if (index < 3) return std::array{"x", "y", "z"}[index];
    return columns == 4 ? "intensity" : fmt::format("column_{}", index + 1);
  }

  void add(std::string name, std::string_view type) {
    // NumPy lists the padding of aligned records as fields without a name, such as |V6.
    if (name.empty() && type.starts_with("|V")) {
      if (const std::size_t size = parse_exactly<std::uint16_t>(type.substr(2)).value_or(0)) {
        layout.stride += size;
        return;
      }
    }
    const Scalar scalar = npy_scalar(type);
    if (type[0] != '|') {
      if (has_order_ && big_endian_ != (type[0] == '>')) {
        throw Error("the fields differ in byte order");
      }
      big_endian_ = type[0] == '>';
      has_order_ = true;
    }
    layout.add(std::move(name), scalar);
  }

  RandomFile file_;
  std::uint64_t start_ = 0;
  bool big_endian_ = false;
  bool has_order_ = false;
  bool by_columns_ = false;
};

}  // namespace

std::unique_ptr<PointReader> open_npy_table(const std::filesystem::path& file, bool salvage) {
  return std::make_unique<NpyReader>(file, salvage, true);
}

}  // namespace headrace::points

HEADRACE_PLUGIN(points, registry) {
  registry.add(headrace::point_format<headrace::points::NpyReader>("npy", {".npy"}));
}
