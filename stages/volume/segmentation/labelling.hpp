// Labels the connected components of a mask. It keeps a bit for each voxel and a few numbers for
// each run, and never the volume itself.
#pragma once

#include <cstdint>
#include <headrace/parallel.hpp>
#include <headrace/table.hpp>
#include <headrace/volume/slab.hpp>
#include <span>
#include <vector>

#include "volume/segmentation/runs.hpp"

namespace headrace::volume {

/// Collects a mask slab by slab.
struct CollectedMask {
  CollectedMask(Context& context, const VolumeLayout& layout);

  /// Adds the next slab, in which voxels other than 0 and NaN are marked. If `values` has slices,
  /// they are summed over each run.
  void add(Context& context, const Slab& mask, const Slab& values);

  Buffer words;
  Buffer first_runs;
  MaskRuns runs{};
  std::size_t run_count = 0;
  /// Each buffer holds one slab's sums, as a double for each run.
  std::vector<Buffer> sums;
};

struct RunLabels {
  Buffer of_runs;  ///< Each run has a `std::uint32_t`, which is 0 if its component is too small.
  Buffer sizes;    ///< Each label from 1 on has its number of voxels, as a `std::uint64_t`.
  std::size_t count = 0;
};

/// Labels the components whose voxels touch by their faces, largest first. Components of one size
/// come in the order of their first voxels. Those with fewer than `smallest` voxels get no label.
RunLabels label_runs(Context& context, const CollectedMask& mask, std::uint64_t smallest);

/// Writes the labels of the slab's voxels. Its type is uint8, uint16 or uint32.
void draw_labels(Context& context, const MaskRuns& runs, const RunLabels& labels, Slab& slab);

/// Returns each label's size, mean value and bounding box.
Item measure_labels(Context& context, const CollectedMask& mask, const RunLabels& labels,
                    const VolumeLayout& layout);

/// Adds up a thread's consecutive amounts for one total, since one large component would otherwise
/// make all threads wait for each other.
class BatchedAdder {
 public:
  HEADRACE_ANYWHERE void add(std::uint64_t* total, std::uint64_t amount) {
    if (total != total_) flush();
    total_ = total;
    amount_ += amount;
  }
  HEADRACE_ANYWHERE void flush() {
    if (amount_ != 0) atomic_add(*total_, amount_);
    amount_ = 0;
  }

 private:
  std::uint64_t* total_ = nullptr;
  std::uint64_t amount_ = 0;
};

}  // namespace headrace::volume
