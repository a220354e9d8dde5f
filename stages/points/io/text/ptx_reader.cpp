// Reads Leica's PTX format. Each scan has its grid's size, its pose, and a line for each cell.

#include <fmt/format.h>

#include <cmath>

#include "points/io/text/leica_intensity.hpp"
#include "points/io/text/text_lines.hpp"

namespace headrace::points {
namespace {

/// The rows are the scanner's three axes and its position.
using PoseMatrix = std::array<Vector, 4>;

Vector read_vector(Lines& lines) {
  const auto cells = Dialect().split(lines.next_data_line().value_or(""));
  Vector vector{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto number = axis < cells.size() ? Dialect{' ', true}.number(cells[axis]) : std::nullopt;
    if (!number || !std::isfinite(*number)) lines.fail("a scan's header needs three numbers here");
    vector[axis] = *number;
  }
  return vector;
}

PoseMatrix read_pose(Lines& lines) {
  for (int line_of_pose = 0; line_of_pose < 4; ++line_of_pose) {
    read_vector(lines);  // The matrix below repeats this pose.
  }
  return {read_vector(lines), read_vector(lines), read_vector(lines), read_vector(lines)};
}

class PtxReader final : public PointReader {
 public:
  PtxReader(const std::filesystem::path& path, bool salvage) : file_(path) {
    Lines lines(file_);
    std::uint64_t promised = 0;
    std::uint64_t held = 0;
    while (const auto line = lines.next_data_line()) {
      const std::uint64_t columns = whole_number(*line, lines);
      std::uint64_t rows = 0;
      PoseMatrix transform{};
      try {
        rows = whole_number(lines.next_data_line().value_or(""), lines);
        if (max(columns, rows) > INT32_MAX) lines.fail("a scan cannot be so large");
        transform = read_pose(lines);
      } catch (const Error&) {
        if (layout.stations.empty() || lines.next_data_line()) throw;
        damage =
            fmt::format("the file ends within the header of scan {}", layout.stations.size() + 1);
        if (!salvage) throw Error(damage + "; --set salvage=true reads the scans before it");
        break;
      }
      layout.stations.push_back(
          {transform[3], angles_of(transform[0], transform[1], transform[2])});
      promised += columns * rows;
      held += rows_.index_rows(lines, columns * rows, [&](std::string_view row) { judge(row); });
      transforms_.resize(rows_.pieces(), transform);
      scans_.resize(rows_.pieces(), layout.stations.size() - 1);
    }
    for (const char* name : {"x", "y", "z", "intensity"}) {
      layout.add(name, Scalar::float64).untyped = true;
    }
    for (const char* name : {"red", "green", "blue"}) {
      if (widest_ >= 7) layout.add(name, Scalar::uint8);
    }
    columns_ = layout.fields.size();
    if (layout.stations.size() > 1) layout.add("scan", Scalar::uint32);
    layout.units = "metre";
    settle_count(promised, held, salvage);
  }

  std::size_t pieces() const override { return rows_.pieces(); }

  void read(std::size_t piece, PointSink& sink) const override {
    rows_.read(file_, piece, dialect_, layout.stride, sink,
               [&](auto cells, std::byte* record, const Lines& where) {
                 parse(cells, piece, record, where);
               });
  }

 private:
  void parse(std::span<const std::string_view> cells, std::size_t piece, std::byte* record,
             const Lines& where) const {
    if (cells.size() < 3) where.fail("a point needs three coordinates");
    for (std::size_t i = 0; i < columns_; ++i) {
      parse_into(layout.fields[i].slot, i < cells.size() ? cells[i] : "0", dialect_, record, where);
    }
    if (columns_ < layout.fields.size()) layout.fields.back().slot.write(scans_[piece], record);
    const Slot& intensity = layout.fields[3].slot;
    if (has_integers_) intensity.write(intensity.read(record) + leica_intensity_offset, record);
    const PoseMatrix& pose = transforms_[piece];
    const Vector own = position_of(layout.position(), record);
    for (int axis = 0; axis < 3; ++axis) {
      layout.fields[axis].slot.write(
          own[0] * pose[0][axis] + own[1] * pose[1][axis] + own[2] * pose[2][axis] + pose[3][axis],
          record);
    }
    // A cell at 0 0 0 had no return, and NaN has it skipped.
    if (own == Vector{}) layout.fields[0].slot.write(NAN, record);
  }

  /// Notes whether there is colour, and how the intensities are written.
  void judge(std::string_view row) {
    constexpr std::size_t returns_to_judge = 10'000;
    if (widest_ >= 7 && returns_ >= returns_to_judge) return;
    dialect_.split(row, cells_);
    widest_ = max(widest_, cells_.size());
    if (cells_.size() < 4 || returns_ >= returns_to_judge || dialect_.number(cells_[0]) == 0) {
      return;
    }
    ++returns_;
    has_integers_ = has_integers_ || is_leica_integer(dialect_.number(cells_[3]).value_or(0));
  }

  Dialect dialect_{' ', true};
  RandomFile file_;
  std::vector<std::string_view> cells_;
  std::size_t widest_ = 0;
  std::size_t returns_ = 0;
  bool has_integers_ = false;
  TextRows rows_;
  std::vector<PoseMatrix> transforms_;  ///< There is one for each piece.
  std::vector<std::uint32_t> scans_;    ///< These are the pieces' indices into the stations.
  std::size_t columns_ = 0;
};

}  // namespace
}  // namespace headrace::points

HEADRACE_PLUGIN(points, registry) {
  registry.add(headrace::point_format<headrace::points::PtxReader>("ptx", {".ptx"}));
}
