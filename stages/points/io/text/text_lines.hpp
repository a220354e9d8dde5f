// Reads lines and numbers, for all formats that are text or have a text header.
#pragma once

#include <functional>
#include <headrace/parse_number.hpp>
#include <headrace/point_reader.hpp>
#include <optional>

namespace headrace::points {

/// Refers to the bytes of a file, or to its text in memory.
class TextSource {
 public:
  TextSource(const RandomFile& file) : file_(&file) {}
  explicit TextSource(std::string_view text) : text_(text) {}

  std::uint64_t size() const { return file_ != nullptr ? file_->size() : text_.size(); }
  /// Returns `most` bytes from `offset` on, or fewer at the end.
  std::string text(std::uint64_t offset, std::uint64_t most) const;

 private:
  const RandomFile* file_ = nullptr;
  std::string_view text_;
};

/// Reads a file's lines in turn. LF, CRLF and CR each end a line. What it returns is valid until
/// the next call.
class Lines {
 public:
  static constexpr char any_separator = '\0';

  explicit Lines(TextSource source, std::uint64_t offset = 0, std::uint64_t lines_before = 0);

  /// Returns the next line, trimmed.
  std::optional<std::string_view> next();
  /// Does what `next` does, but skips blank lines and comments.
  std::optional<std::string_view> next_data_line();
  /// Returns the next line untrimmed, along with the lines that a quoted cell continues on. Throws
  /// an `Error` if a quote is never closed, except under `any_separator`.
  std::optional<std::string_view> next_record(char separator);

  std::uint64_t offset() const { return buffer_start_ + at_; }
  /// Returns how many lines have been read.
  std::uint64_t number() const { return number_; }
  /// Returns whether the last line ran up to the file's end, and so may have been cut short.
  bool lacks_line_break() const { return lacks_line_break_; }
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  bool start_line();
  std::size_t find(char letter, std::size_t& known) const;
  std::size_t line_end();
  std::size_t record_end(std::size_t end, char separator);
  std::string_view take(std::size_t end);

  TextSource source_;
  std::string buffer_;
  std::uint64_t buffer_start_;
  std::size_t at_ = 0;
  /// The buffer has no LF, CR or quote between `at_` and these places.
  std::size_t feed_ = 0;
  std::size_t return_ = 0;
  std::size_t quote_ = 0;
  std::uint64_t number_;
  std::uint64_t first_line_ = 0;  ///< The last record started on this line.
  bool lacks_line_break_ = false;
};

struct Dialect {
  /// Fills `cells`, without padding but with their quotes.
  void split_raw(std::string_view line, std::vector<std::string_view>& cells) const;
  /// Fills `cells`, without quotes or padding.
  void split(std::string_view line, std::vector<std::string_view>& cells) const;
  std::vector<std::string_view> split(std::string_view line) const;
  std::optional<double> number(std::string_view cell) const;

  char separator = ' ';  ///< A space stands for any run of spaces and tabs.
  bool decimal_comma = false;
};

std::string_view trimmed(std::string_view text);
bool is_comment(std::string_view line);

/// Returns what is between a cell's quotes, where quotes are still doubled, or else the whole cell.
std::string_view unquoted(std::string_view cell);

/// Returns whether a cell is empty, or holds a mark for a missing value such as NA, or a
/// spreadsheet's error such as #REF!.
bool is_missing(std::string_view cell);

/// Parses a count in a header. Throws an `Error` with the line's number if it is not one.
std::uint64_t whole_number(std::string_view text, const Lines& where);

/// Records where the rows below a header lie, so that several threads can parse them.
class TextRows {
 public:
  using Look = std::function<void(std::string_view line)>;
  using Parse = std::function<void(std::span<const std::string_view> cells, std::byte* record,
                                   const Lines& where)>;

  /// Notes the next rows, up to `most`, shows each to `look`, and returns how many there were. If
  /// the file ends before the last of `most` rows, a row without a line break is cut short and is
  /// left out. UINT64_MAX stands for all rows, however many.
  std::uint64_t index_rows(Lines& lines, std::uint64_t most, const Look& look = nullptr);

  std::size_t pieces() const { return pieces_.size(); }
  void read(const RandomFile& file, std::size_t piece, const Dialect& dialect, std::size_t stride,
            PointSink& sink, const Parse& parse) const;

 private:
  struct Piece {
    std::uint64_t offset;
    std::uint64_t lines_before;
    std::size_t rows;
  };
  std::vector<Piece> pieces_;
};

/// Parses a cell as the slot's type. A missing one is NaN.
void parse_into(const Slot& slot, std::string_view cell, const Dialect& dialect, std::byte* record,
                const Lines& where);

}  // namespace headrace::points
