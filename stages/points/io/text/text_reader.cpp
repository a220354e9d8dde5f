// Reads tables of points from text: XYZ, CSV and PTS.
#include <fmt/format.h>
#include <strings.h>

#include "points/io/plain_tables.hpp"
#include "points/io/text/text_table.hpp"

namespace headrace::points {
namespace {

class TextReader final : public PointReader {
 public:
  TextReader(const std::filesystem::path& path, bool salvage, bool is_plain = false)
      : file_(path), table_(find_table(file_, is_plain)) {
    if (strcasecmp(path.extension().c_str(), ".csv") == 0) layout.format = "csv";
    layout.columns_guessed = table_.guessed;
    for (const TextColumn& column : table_.columns) {
      if (column.is_text) {
        layout.left_out.push_back(fmt::format("the text of \"{}\"", column.name));
        slots_.emplace_back();
        continue;
      }
      Field& field = layout.add(column.name, Scalar::float64);
      field.untyped = true;
      slots_.emplace_back(field.slot);
      // Editors trim a line's last tabs, so there an empty cell looks like a missing one.
      needed_ =
          table_.dialect.separator == '\t' ? min<std::size_t>(3, slots_.size()) : slots_.size();
    }
    if (!is_plain) settle_names();

    const bool has_cells = is_plain && table_.dialect.separator != ' ';
    Lines lines(file_, table_.offset, table_.lines_before,
                has_cells ? Lines::Keep::empty_rows : Lines::Keep::tabs);
    std::uint64_t promised = table_.first_count.value_or(0);
    const std::uint64_t rows = rows_.index_rows(lines, UINT64_MAX, [&](std::string_view line) {
      if (!is_row(line)) promised += whole_number(trimmed(line), lines);
      return is_row(line);
    });
    settle_count(max(promised, rows), rows, salvage);
  }

  std::size_t pieces() const override { return rows_.pieces(); }

  void read(std::size_t piece, PointSink& sink) const override {
    const auto parse = [&](std::span<const std::string_view> cells, std::byte* record,
                           const Lines& where) {
      while (cells.size() > slots_.size() && cells.back().empty()) {
        cells = cells.first(cells.size() - 1);
      }
      // A remark at the end may have spaces in it, or be missing.
      if (cells.size() < needed_ || (cells.size() > slots_.size() && slots_.back())) {
        where.fail(fmt::format("it has {} values, and the table has {} columns", cells.size(),
                               slots_.size()));
      }
      for (std::size_t i = 0; i < slots_.size(); ++i) {
        if (const auto& slot = slots_[i]) {
          parse_into(*slot, i < cells.size() ? cells[i] : "", table_.dialect, record, where);
        }
      }
    };
    rows_.read(file_, piece, table_.dialect, layout.stride, sink, parse,
               [&](std::string_view line) { return is_row(line); });
  }

 private:
  bool is_row(std::string_view line) const { return !table_.first_count || !is_count(line); }

  RandomFile file_;
  TextTable table_;
  TextRows rows_;
  /// There is one for each column, and a column of text has no slot.
  std::vector<std::optional<Slot>> slots_;
  std::size_t needed_ = 0;
};

}  // namespace

std::unique_ptr<PointReader> open_text_table(const std::filesystem::path& file, bool salvage) {
  return std::make_unique<TextReader>(file, salvage, true);
}

}  // namespace headrace::points

HEADRACE_PLUGIN(points, registry) {
  registry.add(headrace::point_format<headrace::points::TextReader>(
      "text", {".asc", ".csv", ".pts", ".tsv", ".txt", ".xyz"}));
}
