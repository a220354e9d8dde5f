// Reads Leica's PTX format. Each scan has its grid's size, its pose, and a line for each cell.

#include <cmath>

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

class PtxReader final : public PointReader {
 public:
  PtxReader(const std::filesystem::path& path, bool salvage) : file_(path) {
    Lines lines(file_);
    std::uint64_t promised = 0;
    std::uint64_t held = 0;
    std::size_t widest = 0;
    while (const auto line = lines.next_data_line()) {
      const std::uint64_t columns = whole_number(*line, lines);
      const std::uint64_t rows = whole_number(lines.next_data_line().value_or(""), lines);
      if (max(columns, rows) > INT32_MAX) lines.fail("a scan cannot be so large");
      for (int line_of_pose = 0; line_of_pose < 4; ++line_of_pose) {
        read_vector(lines);  // The matrix below repeats this pose.
      }
      const PoseMatrix transform = {read_vector(lines), read_vector(lines), read_vector(lines),
                                    read_vector(lines)};
      layout.stations.push_back(
          {transform[3], angles_of(transform[0], transform[1], transform[2])});
      promised += columns * rows;
      held += rows_.index_rows(lines, columns * rows, [&](std::string_view row) {
        if (widest < 7) widest = max(widest, Dialect().split(row).size());
        return true;
      });
      transforms_.resize(rows_.pieces(), transform);
    }
    for (const char* name : {"x", "y", "z", "intensity"}) {
      layout.add(name, Scalar::float64).untyped = true;
    }
    for (const char* name : {"red", "green", "blue"}) {
      if (widest >= 7) layout.add(name, Scalar::uint8);
    }
    layout.units = "metre";
    settle_count(promised, held, salvage);
  }

  std::size_t pieces() const override { return rows_.pieces(); }

  void read(std::size_t piece, PointSink& sink) const override {
    const Dialect dialect{' ', true};
    const PoseMatrix& pose = transforms_[piece];
    rows_.read(file_, piece, dialect, layout.stride, sink,
               [&](auto cells, std::byte* record, const Lines& where) {
                 if (cells.size() < 3) where.fail("a point needs three coordinates");
                 for (std::size_t i = 0; i < layout.fields.size(); ++i) {
                   parse_into(layout.fields[i].slot, i < cells.size() ? cells[i] : "0", dialect,
                              record, where);
                 }
                 const Vector own = position_of(layout.position(), record);
                 for (int axis = 0; axis < 3; ++axis) {
                   layout.fields[axis].slot.write(own[0] * pose[0][axis] + own[1] * pose[1][axis] +
                                                      own[2] * pose[2][axis] + pose[3][axis],
                                                  record);
                 }
                 // A cell at 0 0 0 had no return, and NaN has it skipped.
                 if (own == Vector{}) layout.fields[0].slot.write(NAN, record);
               });
  }

 private:
  RandomFile file_;
  TextRows rows_;
  std::vector<PoseMatrix> transforms_;  ///< There is one for each piece.
};

}  // namespace
}  // namespace headrace::points

HEADRACE_PLUGIN(points, registry) {
  registry.add(headrace::point_format<headrace::points::PtxReader>("ptx", {".ptx"}));
}
