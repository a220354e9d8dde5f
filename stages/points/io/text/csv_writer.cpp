// Writes points as CSV, with a header row.
#include <fmt/format.h>

#include <optional>

#include "points/io/plain_fields.hpp"

namespace headrace::points {
namespace {

/// Returns a column's name, quoted if necessary, and escaped so that no spreadsheet runs it as a
/// formula.
std::string csv_name(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char letter) { return letter < ' ' || letter == '"'; }, '_');
  if (name.find_first_of("=+-@") == 0) name.insert(0, 1, '\'');
  return name.find(',') != std::string::npos ? fmt::format("\"{}\"", name) : name;
}

/// Returns the decimals of a scaled integer's values, such as 2 for a scale of 0.01. Returns
/// nothing for a float, or if 9 decimals are too few.
std::optional<int> grid_decimals(const Slot& slot) {
  FieldStatistics values;
  for (const double value : {slot.scale, slot.add}) values.add(value, Scalar::float64);
  return values.decimals <= 9 && !slot.is_real() ? std::optional(values.decimals) : std::nullopt;
}

class CsvWriter final : public PointWriter {
 public:
  CsvWriter(std::ostream& out, const PointLayout& layout) : out_(out), stride_(layout.stride) {
    std::vector<std::string> names = stored_names(layout);
    if (layout.units == "degree") std::tie(names[0], names[1]) = std::pair("longitude", "latitude");
    for (const Field& field : layout.fields) {
      out << (columns_.empty() ? "" : ",") << csv_name(names[columns_.size()]);
      columns_.emplace_back(field.slot, grid_decimals(field.slot));
    }
    out << '\n';
  }

  void write(std::span<const std::byte> records) override {
    fmt::memory_buffer text;
    for (std::size_t at = 0; at < records.size(); at += stride_) {
      for (const auto& [slot, decimals] : columns_) append(text, slot, decimals, &records[at]);
      text[text.size() - 1] = '\n';
    }
    out_.write(text.data(), static_cast<std::streamsize>(text.size()));
  }

 private:
  static void append(fmt::memory_buffer& text, const Slot& slot, std::optional<int> decimals,
                     const std::byte* record) {
    const fmt::appender end(text);
    if (slot.is_scaled() && decimals) {
      fmt::format_to(end, "{:.{}f},", slot.read(record), *decimals);
    } else if (slot.is_scaled() || slot.bits != 0) {
      fmt::format_to(end, "{},", slot.read(record));
    } else {
      visit(slot.scalar, [&](auto zero) {
        fmt::format_to(end, "{},", load_unaligned<decltype(zero)>(record + slot.offset));
      });
    }
  }

  std::ostream& out_;
  std::size_t stride_;
  std::vector<std::pair<Slot, std::optional<int>>> columns_;
};

std::unique_ptr<PointWriter> write_csv(Context& context, std::ostream& out,
                                       const PointLayout& layout) {
  warn_not_kept(context, "CSV", lost_georeferencing(layout, 0, true));
  return std::make_unique<CsvWriter>(out, layout);
}

struct CsvOutput : PointOutputFormat {
  std::unique_ptr<PointWriter> open(const PointOutput& output) const override {
    return write_csv(output.context, output.out, output.layout);
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) { registry.extend<CsvOutput>("csv", {"csv"}); }

}  // namespace headrace::points
