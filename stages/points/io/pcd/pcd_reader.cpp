// Reads the Point Cloud Library's PCD format: ascii, binary and binary_compressed.
#include <fmt/format.h>
#include <lzf.h>

#include <cmath>
#include <map>

#include "points/io/binary_records.hpp"
#include "points/io/counting.hpp"
#include "points/io/pcd/pcd_header.hpp"
#include "points/io/text/text_lines.hpp"

namespace headrace::points {
namespace {

using Header = std::map<std::string, std::vector<std::string>>;

/// Fills `texts` with the texts of each text attribute.
Header read_header(Lines& lines, Header& texts) {
  Header header;
  for (std::uint64_t most_lines = 1000; !header.contains("DATA");) {
    const auto line = lines.next();
    if (!line || lines.number() > most_lines) {
      throw Error("not a PCD file: its header has no DATA line");
    }
    const auto words = Dialect().split(*line);
    if (line->starts_with(pcd::text_comment) && line->ends_with('"') && words.size() == 4) {
      texts.try_emplace(std::string(words[2]), 1)
          .first->second.push_back(pcd::unescape_text(words[3]));
      ++most_lines;
    }
    if (words.empty() || is_comment(*line)) continue;
    header[words[0] == "COLUMNS" ? "FIELDS" : std::string(words[0])].assign(words.begin() + 1,
                                                                            words.end());
  }
  return header;
}

Scalar scalar_of(const std::string& type, const std::string& size) {
  static const std::map<std::string, Scalar> types = {
      {"U1", Scalar::uint8},  {"I1", Scalar::int8},   {"U2", Scalar::uint16},
      {"I2", Scalar::int16},  {"U4", Scalar::uint32}, {"I4", Scalar::int32},
      {"U8", Scalar::uint64}, {"I8", Scalar::int64},  {"F4", Scalar::float32},
      {"F8", Scalar::float64}};
  if (!types.contains(type + size)) {
    throw Error(fmt::format("PCD has no type {:.8} of size {:.8}", type, size));
  }
  return types.at(type + size);
}

/// Passes records on, once it has checked that each index of a text has its text.
class TextChecker final : public PointSink {
 public:
  TextChecker(const PointLayout& layout, PointSink& next) : layout_(layout), next_(next) {}

  std::byte* room(std::size_t records) override { return records_ = next_.room(records); }

  void commit(std::size_t records) override {
    for (const Field& field : layout_.fields) {
      for (std::size_t i = 0; field.texts && i < records; ++i) {
        const std::byte* index = records_ + i * layout_.stride + field.slot.offset;
        if (load_unaligned<std::uint32_t>(index) >= field.texts->size()) {
          throw Error(fmt::format("a point's {:.40} is not among the header's texts", field.name));
        }
      }
    }
    next_.commit(records);
  }

 private:
  const PointLayout& layout_;
  PointSink& next_;
  std::byte* records_ = nullptr;
};

class PcdReader final : public PointReader {
 public:
  PcdReader(const std::filesystem::path& path, bool salvage) : file_(path) {
    layout.format = "pcd";
    Lines lines(file_);
    Header texts;
    Header header = read_header(lines, texts);
    const auto word = [&](const char* key, std::size_t index, const char* fallback) {
      return index < header[key].size() ? header[key][index] : fallback;
    };
    encoding_ = word("DATA", 0, "");
    for (std::size_t i = 0; i < header["FIELDS"].size(); ++i) {
      add_column(header["FIELDS"][i], scalar_of(word("TYPE", i, "F"), word("SIZE", i, "4")),
                 whole_number(word("COUNT", i, "1"), lines));
    }
    attach_texts(texts);
    prefer_unpacked_colour();
    settle_names();
    read_viewpoint(header["VIEWPOINT"]);
    std::uint64_t promised = 0;
    if (header.contains("POINTS")) {
      promised = whole_number(word("POINTS", 0, ""), lines);
    } else if (__builtin_mul_overflow(whole_number(word("WIDTH", 0, ""), lines),
                                      whole_number(word("HEIGHT", 0, "1"), lines), &promised)) {
      throw Error("the header's WIDTH times HEIGHT is more points than a file can hold");
    }
    start_ = lines.offset();
    if (encoding_ == "ascii") {
      settle_last_rows(*this, file_, lines, rows_, promised, salvage);
    } else if (encoding_ == "binary") {
      settle_last_records(*this, file_, start_, promised, salvage);
      // An organised cloud has a record for each pixel, whether it saw anything or not.
      if (word("HEIGHT", 0, "1") == "1") settle_zeroed_end(*this, file_, start_, salvage);
    } else if (encoding_ == "binary_compressed") {
      check_compressed(promised);
    } else {
      throw Error(fmt::format("PCD has no encoding \"{:.40}\"", encoding_));
    }
  }

  std::size_t pieces() const override {
    return encoding_ == "ascii" ? rows_.pieces()
                                : min(count_pieces(layout), encoding_ == "binary" ? SIZE_MAX : 1);
  }

  void read(std::size_t piece, PointSink& sink) const override {
    TextChecker checker(layout, sink);
    read_records(piece, checker);
  }

 private:
  struct Column {
    std::size_t offset;
    std::size_t width;
  };

  void read_records(std::size_t piece, PointSink& sink) const {
    if (encoding_ == "binary") return read_piece(file_, start_, false, layout, piece, sink);
    if (encoding_ == "binary_compressed") return read_compressed(sink);
    rows_.read(file_, piece, {}, layout.stride, sink,
               [&](auto cells, std::byte* record, const Lines& where) {
                 if (cells.size() != cells_.size()) {
                   where.fail(fmt::format("it has {} values, and the header has {}", cells.size(),
                                          cells_.size()));
                 }
                 for (std::size_t i = 0; i < cells.size(); ++i) {
                   Slot slot = cells_[i];
                   if (slot.offset == packed_) slot.scalar = packed_scalar(cells[i]);
                   parse_into(slot, cells[i], {}, record, where);
                 }
               });
  }

  /// Packed colour is written as a whole number, or by old versions as the float with its bits.
  /// Under an integer TYPE, a whole number may have a sign or decimals, as in 255.000000.
  Scalar packed_scalar(std::string_view cell) const {
    if (is_packed_integer_) {
      const double number = Dialect().number(cell).value_or(NAN);
      if (number == std::floor(number) && number >= INT32_MIN && number <= UINT32_MAX) {
        return number < 0 ? Scalar::int32 : Scalar::uint32;
      }
    }
    return cell.find_first_of(".en") == std::string_view::npos ? Scalar::uint32 : Scalar::float32;
  }

  void attach_texts(Header& texts) {
    for (Field& field : layout.fields) {
      auto found = texts.extract(field.name);
      if (found && field.slot.scalar == Scalar::uint32) {
        field.texts = std::make_shared<std::vector<std::string>>(std::move(found.mapped()));
      }
    }
  }

  /// Colour of more than 8 bits is written both packed, for PCL, and in fields of its own.
  void prefer_unpacked_colour() {
    for (const char* name : {"red", "green", "blue"}) {
      if (!packed_ || std::ranges::count(layout.fields, name, &Field::name) < 2) continue;
      std::erase_if(layout.fields, [&](const Field& field) {
        return field.name == name && field.slot.offset - *packed_ < 4;
      });
    }
  }

  void add_column(const std::string& name, Scalar scalar, std::uint64_t count) {
    require_short_record(count);  // Else the product could wrap.
    require_short_record(layout.stride + count * size_of(scalar));
    const auto offset = static_cast<std::uint32_t>(layout.stride);
    if ((name == "rgb" || name == "rgba") && size_of(scalar) == 4 && count == 1) {
      for (const char* channel : {"blue", "green", "red", "alpha"}) {
        layout.add(channel, Scalar::uint8);
      }
      std::swap(layout.fields.end()[-4], layout.fields.end()[-2]);
      if (name == "rgb") layout.fields.pop_back();
      cells_.push_back({Scalar::uint32, offset});
      packed_ = offset;
      is_packed_integer_ = scalar != Scalar::float32;
    } else {
      if (encoding_ == "ascii" && scalar == Scalar::float32) {
        scalar = Scalar::float64;  // A double keeps every digit of the text.
        if (name == "x") layout.extras = std::make_shared<pcd::DeclaresFloats>();
      }
      for (std::uint64_t i = 0; i < count; ++i) {
        cells_.push_back(
            layout.add(count == 1 ? name : fmt::format("{}_{}", name, i), scalar).slot);
        if (name == "_") layout.fields.pop_back();  // PCL gives padding this name.
      }
    }
    if (name != "_" || encoding_ != "binary_compressed") {
      columns_.push_back({offset, layout.stride - offset});
    }
  }

  /// Every file has a viewpoint, so the default of 0 0 0 is not taken as a station.
  void read_viewpoint(const std::vector<std::string>& words) {
    if (words.size() != 7) return;
    std::array<double, 7> numbers{};
    for (std::size_t i = 0; i < 7; ++i) numbers[i] = Dialect().number(words[i]).value_or(0);
    const Vector eye{numbers[0], numbers[1], numbers[2]};
    if (eye == Vector{} || !std::isfinite(eye[0] + eye[1] + eye[2])) return;
    const auto axes = axes_of_quaternion(numbers[3], numbers[4], numbers[5], numbers[6]);
    layout.stations.push_back({eye, angles_of(axes[0], axes[1], axes[2])});
  }

  std::size_t stored_stride() const {
    std::size_t stride = 0;
    for (const Column& column : columns_) stride += column.width;
    return stride;
  }

  void check_compressed(std::uint64_t promised) {
    constexpr std::uint64_t best_ratio = 88;  // LZF's longest match is 264 bytes for 3.
    if (promised == 0) return;
    const std::string sizes = file_.text(start_, 8);
    packed_size_ = number_at<std::uint32_t>(sizes, 0);
    if (packed_size_ > file_.size() - start_ - 8) {
      throw Error("the file ends before its compressed points do");
    }
    settle_count(promised,
                 min<std::uint64_t>(number_at<std::uint32_t>(sizes, 4), best_ratio * packed_size_) /
                     stored_stride(),
                 false);
  }

  /// The data is one block, with each field's values together.
  void read_compressed(PointSink& sink) const {
    std::vector<std::byte> block(layout.most_points * stored_stride());
    const std::string packed = file_.text(start_ + 8, packed_size_);
    if (lzf_decompress(packed.data(), packed.size(), block.data(), block.size()) != block.size()) {
      throw Error("the compressed points are broken");
    }
    for (std::size_t part = 0; part < count_pieces(layout); ++part) {
      fill_piece(layout, part, sink,
                 [&](std::uint64_t first, std::size_t, std::span<std::byte> records) {
                   const std::byte* values = block.data();
                   for (const Column& column : columns_) {
                     interleave(values + first * column.width, column.width, column.offset,
                                layout.stride, records);
                     values += layout.most_points * column.width;
                   }
                 });
    }
  }

  RandomFile file_;
  std::string encoding_;
  std::vector<Column> columns_;
  std::vector<Slot> cells_;
  std::optional<std::uint32_t> packed_;  ///< This is the offset of packed colour in a record.
  bool is_packed_integer_ = false;
  std::uint64_t start_ = 0;
  std::uint32_t packed_size_ = 0;
  TextRows rows_;
};

}  // namespace
}  // namespace headrace::points

HEADRACE_PLUGIN(points, registry) {
  using namespace headrace;
  registry.add(point_format<points::PcdReader>(
      "pcd", {".pcd"}, [](const auto& file) { return starts_with(file, "# .PCD"); }));
}
