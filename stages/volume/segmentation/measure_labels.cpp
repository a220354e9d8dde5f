// Measures each label. Only integers are added atomically, so the figures do not depend on the
// order in which the threads work.
#include <cmath>
#include <headrace/parallel.hpp>

#include "volume/geometry/affine.hpp"
#include "volume/segmentation/labelling.hpp"

namespace headrace::volume {
namespace {

/// A table of no labels still gives a file its heading.
struct LabelTable : Table {
  using Table::Table;
  bool matters_when_empty() const override { return true; }
};

/// Greatest values are held with their bits inverted, so that `atomic_min` finds them too.
struct LabelTotals {
  std::array<std::uint32_t, 4> least{~0U, ~0U, ~0U,
                                     ~0U};  ///< These are along x, y, z and the fourth axis.
  std::array<std::uint32_t, 3> inverted_most{~0U, ~0U, ~0U};
  /// These are the bits of the greatest absolute sum of a run, which are ordered as the doubles
  /// are.
  std::uint64_t inverted_largest = ~std::uint64_t{0};
  std::uint64_t sum = 0;  ///< This is a signed number of units of 2^`unit_exponent`.

  HEADRACE_ANYWHERE double largest() const {
    const std::uint64_t bits = ~inverted_largest;
    return load_unaligned<double>(reinterpret_cast<const std::byte*>(&bits));
  }
  /// Returns the finest unit in which the sum over a label of that size cannot overflow.
  HEADRACE_ANYWHERE int unit_exponent(std::uint64_t voxels) const {
    int of_largest = 0;
    int of_count = 0;
    frexp(largest(), &of_largest);
    frexp(static_cast<double>(voxels), &of_count);
    return of_largest + of_count - 62;
  }
};

void find_boxes(Context& context, const MaskRuns runs, const std::uint32_t* labels,
                LabelTotals* totals) {
  const auto add_row = [=] HEADRACE_ANYWHERE(std::size_t row) {
    const auto y = static_cast<std::uint32_t>(row % runs.height);
    const auto z = static_cast<std::uint32_t>(row / runs.height % runs.depth);
    const auto t = static_cast<std::uint32_t>(row / runs.height / runs.depth);
    runs.each_in_row(row, [&](std::uint32_t run, std::uint32_t x, int length) {
      if (labels[run] == 0) return;
      LabelTotals& own = totals[labels[run] - 1];
      const std::uint32_t least[] = {x, y, z, t};
      const std::uint32_t most[] = {x + length - 1, y, z};
      for (int axis = 0; axis < 4; ++axis) atomic_min(own.least[axis], least[axis]);
      for (int axis = 0; axis < 3; ++axis) atomic_min(own.inverted_most[axis], ~most[axis]);
    });
  };
  for_each(context, runs.rows, add_row, 1024);
}

void find_largest_sums(Context& context, std::span<const double> sums, const std::uint32_t* labels,
                       LabelTotals* totals) {
  for_each(context, sums.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    if (labels[i] == 0) return;
    const double size = fabs(sums[i]);
    atomic_min(totals[labels[i] - 1].inverted_largest,
               ~load_unaligned<std::uint64_t>(reinterpret_cast<const std::byte*>(&size)));
  });
}

void add_sums(Context& context, std::span<const double> sums, const std::uint32_t* labels,
              const std::uint64_t* sizes, LabelTotals* totals) {
  constexpr std::size_t group = 32;
  const auto add_group = [=] HEADRACE_ANYWHERE(std::size_t index) {
    BatchedAdder adder;
    for (std::size_t i = index * group; i < headrace::min(sums.size(), (index + 1) * group); ++i) {
      if (labels[i] == 0) continue;
      LabelTotals& own = totals[labels[i] - 1];
      if (!(own.largest() < HUGE_VAL)) continue;
      adder.add(&own.sum, llrint(ldexp(sums[i], -own.unit_exponent(sizes[labels[i] - 1]))));
    }
    adder.flush();
  };
  for_each(context, divide_up(sums.size(), group), add_group, 1024);
}

void fill_table(Context& context, const LabelTotals* totals, const std::uint64_t* sizes,
                double millilitres_per_voxel, bool has_values, Table& table) {
  std::uint32_t* labels = table.view<std::uint32_t>(0).data();
  std::uint64_t* voxels = table.view<std::uint64_t>(1).data();
  double* millilitres = table.view<double>(2).data();
  double* means = table.view<double>(3).data();
  std::array<std::uint32_t*, 7> box{};
  for (std::size_t i = 4; i < table.columns.size(); ++i) {
    box.at(i - 4) = table.view<std::uint32_t>(i).data();
  }
  for_each(context, table.count, [=] HEADRACE_ANYWHERE(std::size_t i) {
    const LabelTotals& own = totals[i];
    const auto size = static_cast<double>(sizes[i]);
    labels[i] = static_cast<std::uint32_t>(i + 1);
    voxels[i] = sizes[i];
    millilitres[i] = size * millilitres_per_voxel;
    const auto units = static_cast<double>(static_cast<std::int64_t>(own.sum));
    means[i] = has_values && own.largest() < HUGE_VAL
                   ? ldexp(units / size, own.unit_exponent(sizes[i]))
                   : NAN;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      box[2 * axis][i] = own.least[axis];
      box[2 * axis + 1][i] = ~own.inverted_most[axis];
    }
    if (box[6] != nullptr) box[6][i] = own.least[3];
  });
}

}  // namespace

Item measure_labels(Context& context, const CollectedMask& mask, const RunLabels& labels,
                    const VolumeLayout& layout) {
  const std::uint32_t* of_runs = labels.of_runs.as<std::uint32_t>().data();
  const std::uint64_t* sizes = labels.sizes.as<std::uint64_t>().data();
  LabelTotals* totals = filled(context, labels.count, LabelTotals()).data();
  find_boxes(context, mask.runs, of_runs, totals);
  const auto for_each_slab = [&](auto work) {
    const std::uint32_t* of_slab = of_runs;
    for (const Buffer& sums : mask.sums) {
      work(sums.as<double>(), of_slab);
      of_slab += sums.as<double>().size();
    }
  };
  for_each_slab(
      [&](auto sums, auto* of_slab) { find_largest_sums(context, sums, of_slab, totals); });
  for_each_slab([&](auto sums, auto* of_slab) { add_sums(context, sums, of_slab, sizes, totals); });

  std::vector<Column> columns = {
      {"label", Scalar::uint32}, {"voxels", Scalar::uint64}, {"millilitres"}, {"mean"}};
  for (const char* name : {"x_min", "x_max", "y_min", "y_max", "z_min", "z_max"}) {
    columns.push_back({name, Scalar::uint32});
  }
  if (layout.has_fourth_axis) columns.push_back({"t", Scalar::uint32});
  auto table = context.allocate<LabelTable>(labels.count, "", columns);
  const double millilitres =
      layout.has_spacing ? std::abs(Affine::of(layout).determinant()) / 1000 : NAN;
  fill_table(context, totals, sizes, millilitres, !mask.sums.empty(), table);
  return Item::of(std::move(table));
}

}  // namespace headrace::volume
