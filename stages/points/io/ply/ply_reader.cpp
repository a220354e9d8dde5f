// Reads the vertices of a PLY file, as text or in either byte order.
#include <fmt/format.h>

#include <map>

#include "points/io/binary_records.hpp"
#include "points/io/counting.hpp"
#include "points/io/text/text_lines.hpp"
#include "points/io/text_lists.hpp"

namespace headrace::points {
namespace {

struct Property {
  Slot slot;
  std::optional<Scalar> length;  ///< For a list, this is the type of its length.
};

struct Element {
  std::string name;
  std::uint64_t count;
  std::vector<Property> properties;

  bool has_lists() const {
    return std::ranges::any_of(
        properties, [](const Property& property) { return property.length.has_value(); });
  }
};

Scalar scalar_named(std::string_view name, const Lines& where) {
  static const std::map<std::string_view, Scalar> types = {
      {"char", Scalar::int8},       {"int8", Scalar::int8},      {"uchar", Scalar::uint8},
      {"uint8", Scalar::uint8},     {"short", Scalar::int16},    {"int16", Scalar::int16},
      {"ushort", Scalar::uint16},   {"uint16", Scalar::uint16},  {"int", Scalar::int32},
      {"int32", Scalar::int32},     {"uint", Scalar::uint32},    {"uint32", Scalar::uint32},
      {"int64", Scalar::int64},     {"uint64", Scalar::uint64},  {"float", Scalar::float32},
      {"float32", Scalar::float32}, {"double", Scalar::float64}, {"float64", Scalar::float64}};
  if (!types.contains(name)) where.fail(fmt::format("PLY has no type \"{:.40}\"", name));
  return types.at(name);
}

/// Steps through binary rows whose sizes vary.
class RowWalker {
 public:
  RowWalker(const RandomFile& file, std::uint64_t offset, bool big_endian)
      : file_(file), offset_(offset), big_endian_(big_endian) {}

  std::uint64_t offset() const { return offset_; }

  /// Copies the row's single values to `record`, if there is one.
  void pass(const Element& element, std::byte* record) {
    for (const Property& property : element.properties) {
      if (property.length) {
        const double length = Slot{*property.length}.stored(take(*property.length).data());
        if (!(length >= 0 && length <= static_cast<double>(file_.size()))) {
          throw Error("a list has an impossible length");
        }
        offset_ += static_cast<std::uint64_t>(length) * size_of(property.slot.scalar);
      } else {
        const auto bytes = take(property.slot.scalar);
        if (record != nullptr) {
          std::memcpy(record + property.slot.offset, bytes.data(), size_of(property.slot.scalar));
        }
      }
    }
  }

 private:
  std::array<std::byte, 8> take(Scalar scalar) {
    const std::size_t size = size_of(scalar);
    if (offset_ + size > window_start_ + window_.size()) {
      window_start_ = offset_;
      window_ =
          file_.text(offset_, clamp<std::uint64_t>(file_.size() - offset_, size, piece_bytes));
    }
    std::array<std::byte, 8> bytes{};
    std::memcpy(bytes.data(), &window_[offset_ - window_start_], size);
    if (big_endian_) std::ranges::reverse(std::span(bytes).first(size));
    offset_ += size;
    return bytes;
  }

  const RandomFile& file_;
  std::uint64_t offset_;
  bool big_endian_;
  std::uint64_t window_start_ = 0;
  std::string window_;
};

class PlyReader final : public PointReader {
 public:
  PlyReader(const std::filesystem::path& path, bool salvage) : file_(path) {
    layout.format = "ply";
    Lines lines(file_);
    read_header(lines);
    if (text_bytes_ > 0) read_text_lists(lines.offset(), salvage);
    settle_names();
    if (is_text_) {
      for (const Element& element : before_) TextRows().index_rows(lines, element.count);
      if (ends_with_vertices_) {
        settle_last_rows(*this, file_, lines, rows_, vertices_.count, salvage);
        return;
      }
      settle_count(vertices_.count, rows_.index_rows(lines, vertices_.count), salvage);
      return;
    }
    RowWalker walker(file_, lines.offset(), big_endian_);
    for (const Element& element : before_) {
      for (std::uint64_t row = 0; row < element.count && !element.properties.empty(); ++row) {
        walker.pass(element, nullptr);
      }
    }
    start_ = min(walker.offset(), file_.size());
    if (ends_with_vertices_ && !vertices_.has_lists()) {
      settle_last_records(*this, file_, start_, vertices_.count, salvage);
      settle_zeroed_end(*this, file_, start_, salvage);
    } else {
      settle_count(vertices_.count, (file_.size() - start_) / layout.stride, salvage);
    }
  }

  std::size_t pieces() const override {
    return is_text_ ? rows_.pieces() : (vertices_.has_lists() ? 1 : count_pieces(layout));
  }

  void read(std::size_t piece, PointSink& sink) const override {
    if (is_text_) {
      rows_.read(file_, piece, {}, layout.stride, sink,
                 [&](auto cells, std::byte* record, const Lines& where) {
                   return parse(cells, record, where);
                 });
    } else if (!vertices_.has_lists()) {
      read_piece(file_, start_, big_endian_, layout, piece, sink);
    } else {
      RowWalker walker(file_, start_, big_endian_);
      for (std::size_t part = 0; part < count_pieces(layout); ++part) {
        fill_piece(layout, part, sink,
                   [&](std::uint64_t, std::size_t count, std::span<std::byte> records) {
                     for (std::size_t i = 0; i < count; ++i) {
                       walker.pass(vertices_, &records[i * layout.stride]);
                     }
                   });
      }
    }
  }

 private:
  void parse(std::span<const std::string_view> cells, std::byte* record, const Lines& where) const {
    std::size_t at = 0;
    for (const Property& property : vertices_.properties) {
      if (at >= cells.size()) where.fail("a vertex has too few values");
      if (property.length) {
        at += min<std::uint64_t>(whole_number(cells[at], where), cells.size());
      } else {
        parse_into(property.slot, cells[at], {' ', true}, record, where);
      }
      ++at;
    }
    // A spare number means that the header lacks a property, which may shift all the others.
    if (at < cells.size() && Dialect{' ', true}.number(cells[at])) {
      where.fail("a vertex has more values than the header has properties");
    }
  }

  /// The lists follow the vertices, so a file that is cut short loses them first.
  void read_text_lists(std::uint64_t start, bool salvage) {
    const std::uint64_t rest = file_.size() - min(start, file_.size());
    if (layout.stride == 0 || vertices_.count > rest / layout.stride) return;
    const std::uint64_t vertex_bytes = vertices_.count * layout.stride;
    if (text_bytes_ <= rest - vertex_bytes) {
      return decode_text_lists(file_.text(start + vertex_bytes, text_bytes_), layout.fields);
    }
    damage = "the file ends within the lists of its text attributes";
    if (!salvage) throw Error(damage + "; --set salvage=true reads those as numbers");
  }

  void read_clock(const std::vector<std::string_view>& words) {
    if (words[2] == "week") layout.clock = {GpsClock::Kind::week};
    if (words[2] != "standard" || words[3] != "minus") return;
    const auto offset = Dialect().number(words[4]);
    if (offset && std::isfinite(*offset)) layout.clock = {GpsClock::Kind::standard, *offset};
  }

  void read_header(Lines& lines) {
    if (lines.next() != "ply") throw Error("not a PLY file");
    std::vector<Element> elements;
    for (;;) {
      const auto line = lines.next();
      if (!line || lines.number() > 10'000) throw Error("the PLY header has no end");
      if (*line == "end_header") break;
      auto words = Dialect().split(*line);
      words.resize(max<std::size_t>(words.size(), 5));
      if (words[0] == "format") {
        is_text_ = words[1] == "ascii";
        big_endian_ = words[1] == "binary_big_endian";
        if (!is_text_ && !big_endian_ && words[1] != "binary_little_endian") {
          lines.fail("unknown PLY format");
        }
      } else if (words[0] == "element") {
        elements.push_back({std::string(words[1]), whole_number(words[2], lines), {}});
      } else if (words[0] == "property" && !elements.empty()) {
        add_property(elements.back(), words, lines);
      } else if (words[0] == "comment" && words[1] == "gps_time") {
        read_clock(words);
      } else if (line->starts_with("comment crs ")) {
        layout.coordinate_system = line->substr(12);
        layout.units = units_of_wkt(layout.coordinate_system);
      }
    }
    if (std::ranges::count(elements, "vertex", &Element::name) != 1) {
      throw Error("a PLY file of points has one vertex element");
    }
    const auto vertices = std::ranges::find(elements, "vertex", &Element::name);
    before_.assign(elements.begin(), vertices);
    vertices_ = *vertices;
    ends_with_vertices_ = std::all_of(vertices + 1, elements.end(),
                                      [](const Element& element) { return element.count == 0; });
    const bool is_plain = !is_text_ && !big_endian_ && !vertices_.has_lists();
    if (is_plain && elements.size() == 2 && elements[1].name == "headrace_texts") {
      text_bytes_ = elements[1].count;
      elements.pop_back();
    }
    for (const Element& element : elements) {
      if (element.name != "vertex" && element.count > 0) {
        layout.left_out.push_back("the element " + element.name);
      }
    }
  }

  void add_property(Element& element, const std::vector<std::string_view>& words,
                    const Lines& where) {
    if (words[1] == "list") {
      element.properties.push_back(
          {{scalar_named(words[3], where)}, scalar_named(words[2], where)});
      if (element.name == "vertex") layout.left_out.push_back(fmt::format("the list {}", words[4]));
      return;
    }
    Scalar scalar = scalar_named(words[1], where);
    if (element.name != "vertex") return element.properties.push_back({{scalar}, std::nullopt});
    // Text often has more digits than the float that it claims to be.
    if (is_text_ && scalar == Scalar::float32) scalar = Scalar::float64;
    element.properties.push_back({layout.add(std::string(words[2]), scalar).slot, std::nullopt});
  }

  RandomFile file_;
  bool is_text_ = false;
  bool big_endian_ = false;
  bool ends_with_vertices_ = false;
  std::vector<Element> before_;
  Element vertices_{};
  std::uint64_t start_ = 0;
  std::uint64_t text_bytes_ = 0;
  TextRows rows_;
};

}  // namespace
}  // namespace headrace::points

HEADRACE_PLUGIN(points, registry) {
  using namespace headrace;
  registry.add(point_format<points::PlyReader>(
      "ply", {".ply"}, [](const auto& file) { return starts_with(file, "ply"); }));
}
