// Lines and numbers, for all the formats that are text or have a header that is.
#pragma once

#include <functional>
#include <headrace/point_reader.hpp>
#include <optional>

namespace headrace::points {

/// A file's lines in turn. LF, CRLF and CR each end one.
class Lines {
 public:
  enum class Keep : std::uint8_t {
    nothing,
    tabs,        ///< At a line's ends, where they may stand for empty cells.
    empty_rows,  ///< Also lines of bare separators, which are rows with no values.
  };

  explicit Lines(const RandomFile& file, std::uint64_t offset = 0, std::uint64_t lines_before = 0,
                 Keep keep = Keep::nothing);

  /// Trimmed, and valid until the next call.
  std::optional<std::string_view> next();
  /// The same, but passing over blank lines and comments.
  std::optional<std::string_view> next_filled();

  std::uint64_t offset() const { return buffer_start_ + at_; }
  std::uint64_t number() const { return number_; }
  Keep keep() const { return keep_; }
  const RandomFile& file() const { return *file_; }
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  const RandomFile* file_;
  std::string buffer_;
  std::uint64_t buffer_start_;
  std::size_t at_ = 0;
  std::uint64_t number_;
  Keep keep_;
};

struct Dialect {
  /// Fills `cells`, without quotes or padding.
  void split(std::string_view line, std::vector<std::string_view>& cells) const;
  std::vector<std::string_view> split(std::string_view line) const;
  std::optional<double> number(std::string_view cell) const;

  char separator = ' ';  ///< A space stands for any run of spaces and tabs.
  bool decimal_comma = false;
};

std::string_view trimmed(std::string_view text);
bool is_comment(std::string_view line);

/// Whether a cell is empty, or says as spreadsheets do that it has no value.
bool is_missing(std::string_view cell);

/// A count in a header.
std::uint64_t whole_number(std::string_view text, const Lines& where);

/// Where the rows of a text table lie, so that threads can share them out.
class TextRows {
 public:
  using IsRow = std::function<bool(std::string_view line)>;
  using Parse = std::function<void(std::span<const std::string_view> cells, std::byte* record,
                                   const Lines& where)>;

  /// Notes the next rows, up to `most`, and returns how many there were.
  std::uint64_t survey(Lines& lines, std::uint64_t most, const IsRow& is_row = nullptr);

  std::size_t pieces() const { return pieces_.size(); }
  void read(const RandomFile& file, std::size_t piece, const Dialect& dialect, std::size_t stride,
            PointSink& sink, const Parse& parse, const IsRow& is_row = nullptr) const;

 private:
  struct Piece {
    std::uint64_t offset;
    std::uint64_t lines_before;
    std::size_t rows;
  };
  std::vector<Piece> pieces_;
  Lines::Keep keep_ = Lines::Keep::nothing;
};

/// Parses a cell as the slot's type. A missing one is NaN.
void parse_into(const Slot& slot, std::string_view cell, const Dialect& dialect, std::byte* record,
                const Lines& where);

}  // namespace headrace::points
