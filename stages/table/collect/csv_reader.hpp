// Reads a CSV file with a header line, one record at a time, as RFC 4180 describes it.
#pragma once

#include <filesystem>
#include <fstream>
#include <headrace/error.hpp>
#include <headrace/parse_number.hpp>
#include <headrace/portable.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::table {

struct CsvCell {
  /// Returns the cell's text, without the apostrophe that `cell_of_text` puts before a formula.
  std::string_view unguarded() const;
  /// Returns the text without the spaces around it, unless they are inside quotes.
  std::string_view trimmed() const {
    if (is_quoted || (!text.starts_with(' ') && !text.ends_with(' '))) return text;
    const std::string_view left = text.substr(0, text.find_last_not_of(' ') + 1);
    return left.substr(min(left.find_first_not_of(' '), left.size()));
  }

  std::string_view text;  ///< The quotes are gone. It is valid until the next record is read.
  bool is_quoted = false;
};

/// Lines may end in any of the usual ways, and blank ones are skipped. Every error names the file
/// and the line.
class CsvReader {
 public:
  /// Opens the file and reads its header. A file with no lines has no columns.
  explicit CsvReader(std::filesystem::path file);

  const std::vector<std::string>& header() const { return header_; }

  /// Returns the next record, which has a cell for each column, or no cells at the file's end.
  std::span<const CsvCell> next();

  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  static constexpr int end_of_file = -1;

  int peek() {
    return at_ < end_ || refill() ? static_cast<unsigned char>(chunk_[at_]) : end_of_file;
  }
  bool refill();
  bool read_record();
  /// Reads the next record that is not just spaces.
  bool read_filled_record();
  /// Appends the bytes before the next one for which `stops` is true to the record.
  template <class Stops>
  void copy_until(Stops stops);
  void read_quoted();

  std::filesystem::path file_;
  std::ifstream in_;
  std::string chunk_;
  std::size_t at_ = 0;
  std::size_t end_ = 0;
  std::uint64_t line_ = 1;         ///< The reader is on this line.
  std::uint64_t record_line_ = 1;  ///< The last record began on this line.
  std::string record_;             ///< This holds the cells' texts, end to end.
  std::vector<std::size_t> ends_;
  std::vector<CsvCell> cells_;
  std::vector<std::string> header_;
};

/// A table may have this many columns, which is also the limit of spreadsheets.
inline constexpr std::size_t most_csv_columns = 16'384;

}  // namespace headrace::table
