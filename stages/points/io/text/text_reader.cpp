// Reads tables of points from text: XYZ, CSV and PTS.
#include <fmt/format.h>
#include <strings.h>

#include "points/io/plain_tables.hpp"
#include "points/io/text/esri_grid.hpp"
#include "points/io/text/leica_intensity.hpp"
#include "points/io/text/text_cells.hpp"
#include "points/io/text/text_columns.hpp"
#include "points/io/text/text_index.hpp"
#include "points/io/usual_names.hpp"

namespace headrace::points::delimited {
namespace {

bool has_extension(const std::filesystem::path& file, const char* extension) {
  return strcasecmp(file.extension().c_str(), extension) == 0;
}

TableRequest request_for(const std::filesystem::path& file, const TextSettings& settings) {
  return {settings.columns, settings.is_plain, settings.is_plain && is_spreadsheet(file),
          has_extension(file, ".pts")};
}

class TextReader final : public PointReader {
 public:
  TextReader(std::unique_ptr<TextFile> file, const std::filesystem::path& path,
             const TextSettings& settings)
      : file_(std::move(file)), table_(find_table(file_->source(), request_for(path, settings))) {
    require_short_record(table_.columns.size() * sizeof(double));
    if (has_extension(path, ".csv")) layout.format = "csv";
    layout.columns_guessed = table_.guessed;
    if (!table_.units.empty()) layout.units = table_.units;
    layout.height_units = table_.height_units;

    const std::size_t intensity = has_extension(path, ".pts") ? pts_intensity() : SIZE_MAX;
    const bool starts_with_integers = intensity != SIZE_MAX && has_leica_integers(intensity);
    std::vector<std::size_t> examined;
    for (std::size_t i = 0; i < table_.columns.size(); ++i) {
      const TextColumn& column = table_.columns[i];
      if ((column.may_be_text() && column.role != Role::skipped) ||
          (i == intensity && !starts_with_integers)) {
        examined.push_back(i);
      }
    }
    index_ = index_table(file_->source(), table_, examined, settings.threads);
    add_fields(settings);
    for (Target& target : targets_) {
      if (target.column != intensity) continue;
      const bool are_fractions =
          !starts_with_integers && index_.columns[intensity].has(CellKinds::real);
      target.add = are_fractions ? 0 : leica_intensity_offset;
    }
    if (!settings.is_plain) settle_names();
    leave_out_cut_row(settings.salvage);
    settle_count(max(index_.promised, index_.rows), index_.rows, settings.salvage);
  }

  std::size_t pieces() const override { return index_.pieces.size(); }

  void read(std::size_t piece, PointSink& sink) const override {
    TableRows rows(file_->source(), table_, index_.pieces[piece]);
    std::string storage;
    for (std::size_t left = index_.pieces[piece].rows; left > 0;) {
      const std::size_t count = clamp<std::size_t>((8U << 20U) / layout.stride, 1, left);
      std::byte* records = sink.room(count);
      for (std::size_t i = 0; i < count; ++i) {
        if (!rows.next()) throw Error("the file changed while it was being read");
        read_row(rows, records + i * layout.stride, storage);
      }
      sink.commit(count);
      left -= count;
    }
  }

 private:
  /// Says where a column's values go.
  struct Target {
    std::size_t column;
    Slot slot;
    const TextDictionary* texts = nullptr;
    double add = 0;
  };

  /// Without a count, a cut shows only if it leaves the last row short of cells.
  void leave_out_cut_row(bool salvage) {
    if (index_.cells_in_open_row.value_or(needed_) >= needed_ || index_.rows < 2) return;
    --index_.rows;
    if (--index_.pieces.back().rows == 0) index_.pieces.pop_back();
    damage = fmt::format("the file ends within its last row, which has {} of {} values",
                         *index_.cells_in_open_row, table_.columns.size());
    if (!salvage) throw Error(damage + "; --set salvage=true reads the rows before it");
  }

  /// Returns the column of intensities, or SIZE_MAX if there is none or a header shows that the
  /// file is not Leica's PTS.
  std::size_t pts_intensity() const {
    const auto found = std::ranges::find(table_.columns, "intensity", &TextColumn::name);
    if (found == table_.columns.end() || (!table_.header.empty() && !table_.first_count)) {
      return SIZE_MAX;
    }
    return found - table_.columns.begin();
  }

  bool has_leica_integers(std::size_t column) const {
    constexpr std::uint64_t bytes_to_judge = 256U << 10U;
    TableRows rows(file_->source(), table_,
                   {table_.offset, table_.offset + bytes_to_judge, table_.lines_before});
    while (rows.next()) {
      const auto cells = rows.cells();
      if (column < cells.size() && is_leica_integer(table_.style.read(cells[column]).value_or(0))) {
        return true;
      }
    }
    return false;
  }

  void add_fields(const TextSettings& settings) {
    std::vector<std::size_t> text_columns;
    std::vector<std::size_t> text_targets;
    for (std::size_t i = 0; i < table_.columns.size(); ++i) {
      const TextColumn& column = table_.columns[i];
      const CellKinds kinds = index_.columns[i];
      const bool is_absent =
          column.may_be_text() && kinds.is_empty() && (column.name.empty() || column.is_optional);
      if (column.role == Role::skipped || is_absent) continue;
      const auto scalar = column.may_be_text() ? kinds.scalar(column.role) : Scalar::float64;
      const std::string name =
          !scalar && table_.guessed ? fmt::format("column_{}", i + 1) : column.name;
      if (!scalar && settings.is_plain) {
        layout.left_out.push_back(fmt::format("the text of \"{}\"", name));
        continue;
      }
      Field& field = layout.add(name, scalar.value_or(Scalar::uint32));
      field.untyped = scalar == Scalar::float64;
      if (!scalar) {
        text_columns.push_back(i);
        text_targets.push_back(targets_.size());
      } else if (column.role != Role::label && !column.is_optional) {
        needed_ = i + 1;
      }
      targets_.push_back({i, field.slot});
    }
    // Editors trim a line's last tabs, so there an empty cell looks like a missing one.
    if (table_.dialect.separator == '\t') needed_ = min<std::size_t>(3, needed_);
    dictionaries_ =
        collect_texts(file_->source(), table_, index_.pieces, text_columns, settings.threads);
    for (std::size_t i = 0; i < dictionaries_.size(); ++i) {
      targets_[text_targets[i]].texts = &dictionaries_[i];
      auto texts = std::make_shared<std::vector<std::string>>(dictionaries_[i].texts());
      convert_to_utf8(*texts);
      layout.fields[text_targets[i]].texts = std::move(texts);
    }
  }

  void read_row(TableRows& rows, std::byte* record, std::string& storage) const {
    const auto cells = rows.cells();
    if (cells.size() < needed_ || cells.size() > table_.columns.size()) {
      rows.lines().fail(fmt::format(
          "it has {} values, and the table has {} columns{}", cells.size(), table_.columns.size(),
          cells.size() < needed_ ? ""
                                 : "; quote any text that holds a separator, or name all the "
                                   "columns with --set columns=NAME,NAME"));
    }
    for (const Target& target : targets_) {
      std::string_view cell = target.column < cells.size() ? cells[target.column] : "";
      if (target.texts != nullptr) {
        const std::uint32_t index = target.texts->index_of(text_of_cell(cell, storage));
        std::memcpy(record + target.slot.offset, &index, sizeof(index));
        continue;
      }
      if (cell.starts_with('"')) cell = trimmed(unquoted(cell));
      if (target.slot.scalar != Scalar::float64) {
        parse_into(target.slot, cell, {}, record, rows.lines());
        continue;
      }
      const auto number = table_.style.read(cell);
      if (!number && !is_missing(cell)) {
        const bool may_be_text = table_.guessed && !read_numeral(cell);
        rows.lines().fail(why_no_number(cell) +
                          (may_be_text ? "; if that column holds names or codes, give the columns' "
                                         "order, such as --set columns=name,y,x,z,code"
                                       : ""));
      }
      const double value = number.value_or(NAN) + target.add;
      std::memcpy(record + target.slot.offset, &value, sizeof(value));
    }
  }

  std::unique_ptr<TextFile> file_;
  TextTable table_;
  TableIndex index_;
  std::vector<TextDictionary> dictionaries_;
  std::vector<Target> targets_;
  std::size_t needed_ = 0;  ///< Each row must have this many cells.
};

}  // namespace
}  // namespace headrace::points::delimited

namespace headrace::points {

std::unique_ptr<PointReader> open_text(const std::filesystem::path& file,
                                       const TextSettings& settings) {
  auto text = std::make_unique<delimited::TextFile>(file);
  if (delimited::is_esri_grid(text->source())) return open_esri_grid(std::move(text), settings);
  return std::make_unique<delimited::TextReader>(std::move(text), file, settings);
}

bool is_spreadsheet(const std::filesystem::path& file) {
  return delimited::has_extension(file, ".csv") || delimited::has_extension(file, ".tsv");
}

bool lists_more_than_axes(const std::string& columns) {
  const delimited::Names names = delimited::split_names(columns, ',');
  return find_axes(names).count() > 0 && (std::ranges::any_of(names, delimited::is_label_name) ||
                                          std::ranges::any_of(names, delimited::is_skip_mark));
}

bool text_needs_names(const std::filesystem::path& file, const std::string& columns) {
  const delimited::Names names = delimited::split_names(columns, ',');
  if (find_axes(names).count() < 3) return false;
  try {
    const delimited::TextFile text(file);
    if (delimited::is_esri_grid(text.source())) return false;
    const auto table = find_table(text.source(), delimited::request_for(file, {.is_plain = true}));
    return table.header.empty() && std::ranges::any_of(names, [&](const std::string& name) {
             return std::ranges::count(table.columns, name, &delimited::TextColumn::name) == 0;
           });
  } catch (const Error&) {
    return true;  // If the names do not help either, opening the file reports the fault.
  }
}

}  // namespace headrace::points

HEADRACE_PLUGIN(points, registry) {
  using namespace headrace;
  registry.add(
      Format{"text",
             "points",
             {".asc", ".csv", ".pts", ".tsv", ".txt", ".xyz"},
             nullptr,
             [](const std::filesystem::path& file) {
               return describe_points(*points::open_text(file, {}));
             },
             [](const std::filesystem::path& file, bool salvage) -> std::unique_ptr<Reader> {
               return points::open_text(file, {.salvage = salvage});
             }});
}
