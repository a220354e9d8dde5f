#include "points/io/text/esri_grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "points/io/parallel_pieces.hpp"
#include "points/io/usual_names.hpp"

namespace headrace::points::delimited {
namespace {

bool is_grid_space(char letter) { return static_cast<unsigned char>(letter) <= ' '; }

/// Removes the next word from `text` and returns it. It is empty at the end.
std::string_view take_word(std::string_view& text) {
  const char* start = std::find_if_not(text.begin(), text.end(), is_grid_space);
  const char* end = std::find_if(start, text.end(), is_grid_space);
  text = {end, text.end()};
  return {start, end};
}

struct GridHeader {
  explicit GridHeader(TextSource source) {
    const std::string opening = source.text(0, 4096);
    std::string_view rest = std::string_view(opening).substr(Lines(source).offset());
    for (;;) {
      const std::string key = normalised_name(take_word(rest));
      const auto is_key = [&](std::string_view known) { return key == known; };
      if (std::ranges::none_of(keys, is_key)) return;
      std::string& value = values[key] = take_word(rest);
      std::ranges::replace(value, ',', '.');  // ArcGIS follows the system's language.
      end = opening.size() - rest.size();
    }
  }

  /// The extra digits make the centre of a cell the double nearest to its decimal value.
  long double number(const std::string& key) const {
    if (!values.contains(key)) throw Error("the grid's header has no " + key);
    const auto value = parse_exactly<long double>(values.at(key));
    if (!value || !std::isfinite(*value)) throw Error("the grid's " + key + " is not a number");
    return *value;
  }

  std::uint64_t count(const std::string& key) const {
    const long double value = number(key);
    if (value < 1 || value > INT32_MAX || value != std::floor(value)) {
      throw Error("the grid's " + key + " is not a count");
    }
    return static_cast<std::uint64_t>(value);
  }

  /// GDAL writes dx and dy for cells that are not square.
  long double step(const std::string& axis) const {
    const long double value = number(values.contains("d" + axis) ? "d" + axis : "cellsize");
    if (value <= 0) throw Error("the grid's cellsize is not above 0");
    return value;
  }

  long double first_centre(const std::string& axis) const {
    for (const char* key : {"llcenter", "llcentre"}) {
      if (values.contains(axis + key)) return number(axis + key);
    }
    return number(axis + "llcorner") + step(axis) / 2;
  }

  static constexpr std::array<std::string_view, 14> keys = {
      "ncols",     "nrows",    "xllcorner", "yllcorner", "xllcenter",   "yllcenter", "xllcentre",
      "yllcentre", "cellsize", "dx",        "dy",        "nodatavalue", "nodata",    "byteorder"};
  std::map<std::string, std::string> values;
  std::uint64_t end = 0;
};

class EsriGridReader final : public PointReader {
 public:
  EsriGridReader(std::unique_ptr<TextFile> file, const TextSettings& settings)
      : file_(std::move(file)) {
    const GridHeader header(file_->source());
    start_ = header.end;
    columns_ = header.count("ncols");
    rows_ = header.count("nrows");
    step_ = {header.step("x"), header.step("y")};
    origin_ = {header.first_centre("x"), header.first_centre("y")};
    for (const char* key : {"nodatavalue", "nodata"}) {
      if (header.values.contains(key)) no_data_ = height_of(header.values.at(key));
    }
    for (const char* name : {"x", "y", "z"}) layout.add(name, Scalar::float64).untyped = true;

    firsts_.resize(divide_up(file_->source().size() - start_, grid_piece_bytes) + 1);
    for_each_piece(pieces(), settings.threads, [&](std::size_t piece) {
      std::uint64_t count = 0;
      each_value(piece, [&](std::string_view) { ++count; });
      firsts_[piece + 1] = count;
    });
    std::partial_sum(firsts_.begin(), firsts_.end(), firsts_.begin());
    if (firsts_.back() > columns_ * rows_) {
      throw Error(fmt::format("the grid has {} by {} cells, and the file holds {} values", columns_,
                              rows_, fmt::group_digits(firsts_.back())));
    }
    settle_count(columns_ * rows_, firsts_.back(), settings.salvage);
  }

  std::size_t pieces() const override { return firsts_.size() - 1; }

  void read(std::size_t piece, PointSink& sink) const override {
    const std::size_t count = firsts_[piece + 1] - firsts_[piece];
    if (count == 0) return;
    std::byte* records = sink.room(count);
    std::size_t filled = 0;
    each_value(piece, [&](std::string_view value) {
      if (filled == count) throw Error("the file changed while it was being read");
      const std::uint64_t row = (firsts_[piece] + filled) / columns_;  // The first is in the north.
      const std::uint64_t column = (firsts_[piece] + filled) % columns_;
      const double height = height_of(value);
      const Vector point = {static_cast<double>(origin_[0] + column * step_[0]),
                            static_cast<double>(origin_[1] + (rows_ - 1 - row) * step_[1]),
                            is_no_data(height) ? NAN : height};
      std::memcpy(records + filled++ * layout.stride, point.data(), sizeof(point));
    });
    sink.commit(filled);
  }

 private:
  static constexpr std::uint64_t grid_piece_bytes = 1U << 20U;

  static double height_of(std::string_view value) {
    if (const auto number = Dialect{' ', true}.number(value)) return *number;
    if (is_missing(value)) return NAN;
    throw Error(fmt::format("the grid's value \"{:.40}\" is not a number", value));
  }

  /// The lowest float is a usual mark, and header and cells may round it differently.
  bool is_no_data(double height) const {
    return height == no_data_ ||
           (std::abs(no_data_) > 1e30 && std::abs(height / no_data_ - 1) < 1e-5);
  }

  /// Visits the values that start in a piece. Line breaks mean nothing in this format.
  template <class Visit>
  void each_value(std::size_t piece, Visit visit) const {
    constexpr std::size_t longest_value = 512;
    const std::string text =
        file_->source().text(start_ + piece * grid_piece_bytes, grid_piece_bytes + longest_value);
    // A value that touches the piece's first byte belongs to the piece before.
    std::string_view rest(std::ranges::find_if(text, is_grid_space), text.end());
    for (auto value = take_word(rest); !value.empty(); value = take_word(rest)) {
      if (static_cast<std::size_t>(value.data() - text.data()) > grid_piece_bytes) break;
      visit(value);
    }
  }

  std::unique_ptr<TextFile> file_;
  std::uint64_t start_ = 0;
  std::uint64_t columns_ = 0;
  std::uint64_t rows_ = 0;
  std::array<long double, 2> step_{};
  std::array<long double, 2> origin_{};  ///< This is the centre of the south-western cell.
  double no_data_ = -9999;               ///< This is the format's default.
  /// This has the number of each piece's first cell, and then the count of all.
  std::vector<std::uint64_t> firsts_;
};

}  // namespace

bool is_esri_grid(TextSource source) {
  const std::string opening = source.text(0, 512);
  const auto has_line = [&](const char* start) { return opening.find(start) < opening.size(); };
  if (has_line("\nsouth:") && has_line("\nrows:") && has_line("\ncols:")) {
    throw Error("it is a GRASS grid; convert it to an Esri grid with gdal_translate -of AAIGrid");
  }
  const GridHeader header(source);
  return header.values.contains("ncols") || header.values.contains("nrows");
}

std::unique_ptr<PointReader> open_esri_grid(std::unique_ptr<TextFile> file,
                                            const TextSettings& settings) {
  return std::make_unique<EsriGridReader>(std::move(file), settings);
}

}  // namespace headrace::points::delimited
