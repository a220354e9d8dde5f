// Reads lines and numbers, for all formats that are text or have a text header.
#pragma once

#include <functional>
#include <headrace/point_reader.hpp>
#include <optional>

namespace headrace::points {

/// Reads a file's lines in turn. LF, CRLF and CR each end a line.
class Lines {
 public:
  enum class Keep : std::uint8_t {
    nothing,
    tabs,        ///< Tabs at a line's ends are kept, since they may stand for empty cells.
    empty_rows,  ///< So are lines of bare separators, which are rows with no values.
  };

  explicit Lines(const RandomFile& file, std::uint64_t offset = 0, std::uint64_t lines_before = 0,
                 Keep keep = Keep::nothing);

  /// Returns the next line, which is valid until the next call. It is trimmed under
  /// `Keep::nothing`.
  std::optional<std::string_view> next();
  /// Does what `next` does, but skips blank lines and comments.
  std::optional<std::string_view> next_data_line();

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

/// Returns whether a cell is empty, or holds a mark for a missing value, such as NA.
bool is_missing(std::string_view cell);

/// Parses a count in a header. Throws an `Error` with the line's number if it is not one.
std::uint64_t whole_number(std::string_view text, const Lines& where);

/// Records where the rows of a text table lie, so that several threads can parse them.
class TextRows {
 public:
  using IsRow = std::function<bool(std::string_view line)>;
  using Parse = std::function<void(std::span<const std::string_view> cells, std::byte* record,
                                   const Lines& where)>;

  /// Notes the next rows, up to `most`, and returns how many there were.
  std::uint64_t index_rows(Lines& lines, std::uint64_t most, const IsRow& is_row = nullptr);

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
