// Counts pairs on the GPU. Each warp takes work items by itself, and keeps a tile of the first
// cloud in its registers. Each multiprocessor runs one block, whose warps share one histogram. If
// there is room, that has a copy of each bin for each lane, so that a warp's increments have no
// bank conflicts. Bins that do not fit in shared memory are counted in the totals directly.
#include "points/pairs/tiles.hpp"

#if HEADRACE_ON_CUDA
namespace headrace::points {
namespace {

template <std::size_t D>
constexpr int warps = D == 3 ? 24 : 16;
constexpr int points_per_lane = tile_size / 32;
// This many of the other tile's points are processed between two checks for doubtful pairs.
constexpr int points_per_check = 4;
/// No counter can wrap if each warp empties them all after this many pairs of tiles.
constexpr std::uint32_t tiles_per_flush = 1U << 13U;

/// In three dimensions the spare float holds the square of the length.
template <std::size_t D>
struct alignas(16) FloatPoint {
  float along[D == 3 ? 4 : D];
};

/// The histogram in a block's shared memory holds the first `bins` bins, `copies` times each.
struct SharedBins {
  std::uint32_t bins;
  std::uint32_t copies;
};

/// `all_fit` says that shared memory holds every bin, and the spare one for discarded pairs.
template <std::size_t D, bool all_fit>
struct Warp {
  __device__ void count(std::uint64_t item) {
    const std::size_t tile = job.tile_of(item);
    const PointN<D> middle = job.middle_of(tile);
    FloatPoint<D> own[points_per_lane];
#pragma unroll
    for (int i = 0; i < points_per_lane; ++i) own[i] = to_float(job.own, place_of(tile, i), middle);
    // Squares of less than 2^-30 bins could lose digits in float.
    const double far =
        headrace::max(9 * job.box_of(job.own, tile).squared_max_distance({middle, middle}),
                      0x1p-60 * job.bin_width * job.bin_width);
    job.each_tile(item, [&](std::size_t other) {
      if (D == 3 && job.is_whole(tile, other) &&
          job.box_of(job.own, tile).squared_min_distance(job.box_of(job.other, other)) > far) {
        each_part(tile, other, -2, [&](std::size_t first) { count_far(own, tile, first); });
      } else {
        const Rounding rounding = job.rounding(tile, other);
        each_part(tile, other, 1, [&](std::size_t first) {
          if (rounding.is_whole) return count_staged<true>(own, tile, first, rounding);
          count_staged<false>(own, tile, first, rounding);
        });
      }
      if (++tiles_done % tiles_per_flush == 0) flush(lane, 32);
    });
  }

  /// Stages 32 of the other tile's points at a time, with their coordinates times `factor`, and
  /// gives `visit` the place of the first.
  template <class Visit>
  __device__ void each_part(std::size_t tile, std::size_t other, float factor, Visit visit) const {
#pragma unroll 1
    for (int part = 0; part < points_per_lane; ++part) {
      FloatPoint<D> point = to_float(job.other, place_of(other, part), job.middle_of(tile));
      for (std::size_t axis = 0; axis < D; ++axis) point.along[axis] *= factor;
      __syncwarp();
      staged[lane] = point;
      __syncwarp();
      visit(other * tile_size + part * 32);
    }
  }

  /// Most pairs lie at least three radii of our tile apart. For those, a² + b² - 2ab takes two
  /// instructions fewer than summing squared differences, and its error is a fixed share of the
  /// distance t.
  ///
  /// With u = 2^-24, a ≤ t / 3 and b ≤ 4 t / 3, the square is off by at most 12.2 u t²: 3.8 from a²
  /// + b², 1.8 from conversion to float, and 6.6 from the three sums. So the GPU's root is off
  /// by 8.1 u t.
  __device__ void count_far(const FloatPoint<D> (&own)[points_per_lane], std::size_t tile,
                            std::size_t first) const {
    constexpr float margin = 10 * 0x1p-24F;
    // When a distance is added to this and rounded down, the lowest bits of the sum are its bin.
    constexpr float zero = 0x1p23F;
    const auto bin_at = [](float distance, float factor) {
      return __float_as_uint(__fmaf_rd(distance, factor, zero));
    };
#pragma unroll 1
    for (int start = 0; start < 32; start += points_per_check) {
      float distances[points_per_check * points_per_lane];
      std::uint32_t bins[points_per_check * points_per_lane];
      std::uint32_t doubts = 0;
#pragma unroll
      for (int n = 0; n < points_per_check * points_per_lane; ++n) {
        const FloatPoint<D>& a = own[n % points_per_lane];
        const FloatPoint<D> b = staged[start + n / points_per_lane];
        float squared = a.along[3] + b.along[3];
#pragma unroll
        for (int axis = 0; axis < 3; ++axis) {
          squared = fmaf(a.along[axis], b.along[axis], squared);
        }
        distances[n] = root_of(squared);
        bins[n] = bin_at(distances[n], 1 - margin);
        doubts |= bins[n] ^ bin_at(distances[n], 1 + margin);
      }
      if (doubts != 0) {
        std::uint32_t doubtful = 0;
#pragma unroll
        for (int n = 0; n < points_per_check * points_per_lane; ++n) {
          if (bins[n] == bin_at(distances[n], 1 + margin)) continue;
          doubtful |= 1U << n;
          bins[n] = __float_as_uint(zero) + job.bins;
        }
        count_exactly(doubtful, tile, first + start);
      }
#pragma unroll
      for (const std::uint32_t bin : bins) add(bin, __float_as_uint(zero));
    }
  }

  __device__ void count_exactly(std::uint32_t doubtful, std::size_t tile, std::size_t first) const {
    for (; doubtful != 0; doubtful &= doubtful - 1) {
      const int n = __ffs(static_cast<int>(doubtful)) - 1;
      add(job.exact_bin(place_of(tile, n % points_per_lane), first + n / points_per_lane), 0);
    }
  }

  template <bool is_whole>
  __device__ void count_staged(const FloatPoint<D> (&own)[points_per_lane], std::size_t tile,
                               std::size_t first, const Rounding& rounding) const {
    const std::uint32_t discarded_distance = __float_as_uint(job.discarded_distance() + job.zero());
    const std::uint32_t first_bin = __float_as_uint(job.zero()) >> job.fraction_bits;
    // On the diagonal, our point i pairs with the staged ones after `skipped + 32 i`.
    const bool is_diagonal = job.is_one_cloud && first / tile_size == tile;
    const int skipped = is_diagonal ? lane - static_cast<int>(first % tile_size) : -1024;
#pragma unroll 1
    for (int start = 0; start < 32; start += points_per_check) {
      std::uint32_t fixed[points_per_check * points_per_lane];
      std::uint32_t least_sure = ~0U;
#pragma unroll
      for (int n = 0; n < points_per_check * points_per_lane; ++n) {
        float distance = distance_of(own[n % points_per_lane], staged[start + n / points_per_lane]);
        if constexpr (!is_whole) {
          const bool counts = !(distance > rounding.outer) &&
                              start + n / points_per_lane > skipped + 32 * (n % points_per_lane);
          distance = counts ? (distance < rounding.inner ? distance : 0) : job.discarded_distance();
        }
        fixed[n] = __float_as_uint(distance + rounding.offset);
        least_sure = headrace::min(least_sure, fixed[n] & rounding.sure_bits);
      }
      if (least_sure == 0) {
        std::uint32_t doubtful = 0;
#pragma unroll
        for (int n = 0; n < points_per_check * points_per_lane; ++n) {
          if ((fixed[n] & rounding.sure_bits) != 0) continue;
          doubtful |= 1U << n;
          fixed[n] = discarded_distance;
        }
        count_exactly(doubtful, tile, first + start);
      }
#pragma unroll
      for (const std::uint32_t each : fixed) add(each >> job.fraction_bits, first_bin);
    }
  }

  __device__ static float distance_of(const FloatPoint<D>& a, const FloatPoint<D> b) {
    float squared = 0;
#pragma unroll
    for (std::size_t axis = 0; axis < D; ++axis) {
      const float gap = a.along[axis] - b.along[axis];
      squared = axis == 0 ? gap * gap : fmaf(gap, gap, squared);
    }
    return root_of(squared);
  }

  __device__ static float root_of(float squared) {
    float root;
    asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(squared));
    return root;
  }

  __device__ std::size_t place_of(std::size_t tile, int part) const {
    return tile * tile_size + part * 32 + lane;
  }

  __device__ FloatPoint<D> to_float(const BoxTree<D>& tree, std::size_t place,
                                    const PointN<D>& middle) const {
    FloatPoint<D> point{};
#pragma unroll
    for (std::size_t axis = 0; axis < D; ++axis) {
      point.along[axis] = job.to_float(tree, place, axis, middle);
    }
    if constexpr (D == 3) {
      if (place < tree.rows.size()) {
        point.along[3] = static_cast<float>(squared_length<D>([&](std::size_t axis) {
          return (tree.points[place][axis] - middle[axis]) * job.bins_per_unit;
        }));
      }
    }
    return point;
  }

  /// Increments the bin `biased - bias` through its raw address, which takes one instruction to
  /// compute. An index would take three.
  __device__ void add(std::uint32_t biased, std::uint32_t bias) const {
    if (const std::uint32_t bin = biased - bias; !all_fit && bin >= shared.bins) {
      if (bin < job.bins) atomic_add(job.totals[bin], 1);
      return;
    }
    const auto lanes_copy = static_cast<std::uint32_t>(
        __cvta_generic_to_shared(&histogram[lane & (shared.copies - 1)]));
    std::uint32_t address;
    asm("mad.lo.u32 %0, %1, %2, %3;"
        : "=r"(address)
        : "r"(biased), "r"(4 * shared.copies), "r"(lanes_copy - bias * 4 * shared.copies));
    asm volatile("red.shared.add.u32 [%0], 1;" : : "r"(address) : "memory");
  }

  /// Threads `step` apart empty the histogram into the totals, while others may go on counting.
  __device__ void flush(std::uint32_t thread, std::uint32_t step) const {
    const std::uint32_t copies = shared.copies;
    for (std::uint32_t bin = thread; bin < headrace::min(shared.bins, job.bins); bin += step) {
      std::uint64_t sum = 0;
      for (std::uint32_t copy = 0; copy < copies; ++copy) {
        sum += atomicExch(&histogram[bin * copies + ((copy + lane) & (copies - 1))], 0);
      }
      if (sum > 0) atomic_add(job.totals[bin], sum);
    }
  }

  const PairJob<D>& job;
  std::uint32_t* histogram;
  SharedBins shared;
  FloatPoint<D>* staged;
  int lane;
  std::uint32_t tiles_done = 0;
};

template <std::size_t D, bool all_fit>
__global__ void __launch_bounds__(32 * warps<D>)
    count_turns(const __grid_constant__ PairJob<D> job, unsigned long long* next, std::uint64_t end,
                SharedBins shared) {
  extern __shared__ float4 memory[];
  auto* staged = reinterpret_cast<FloatPoint<D>*>(memory);
  auto* histogram = reinterpret_cast<std::uint32_t*>(staged + 32 * warps<D>);
  for (std::uint32_t i = threadIdx.x; i < shared.bins * shared.copies; i += blockDim.x) {
    histogram[i] = 0;
  }
  __syncthreads();
  const int lane = threadIdx.x % 32;
  Warp<D, all_fit> warp{job, histogram, shared, &staged[threadIdx.x - lane], lane};
  while (true) {
    const std::uint64_t turn = __shfl_sync(~0U, lane == 0 ? atomicAdd(next, 1) : 0, 0);
    if (turn >= end) break;
    if (job.item_at(turn) < job.items()) warp.count(job.item_at(turn));
  }
  __syncthreads();
  warp.flush(threadIdx.x, blockDim.x);
}

}  // namespace

template <std::size_t D>
void count_pairs(Context& context, const PairJob<D>& job, std::uint64_t first, std::uint64_t end) {
  constexpr std::uint32_t staged_bytes = 32 * warps<D> * sizeof(FloatPoint<D>);
  const std::uint32_t counters =
      (gpu_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - staged_bytes) / 4;
  const std::uint32_t bins = min(job.bins + 1, counters);
  const SharedBins shared{bins, min(std::bit_floor(counters / bins), 32U)};
  auto* next = filled<unsigned long long>(context, 1, first).data();
  launch(context, bins > job.bins ? count_turns<D, true> : count_turns<D, false>,
         min<std::uint64_t>(end - first, gpu_attribute(cudaDevAttrMultiProcessorCount)),
         {32 * warps<D>, staged_bytes + 4 * bins * shared.copies}, job, next, end, shared);
  context.read(next);
}

template void count_pairs(Context&, const PairJob<3>&, std::uint64_t, std::uint64_t);
template void count_pairs(Context&, const PairJob<Coordinates::most_dimensions>&, std::uint64_t,
                          std::uint64_t);

}  // namespace headrace::points
#endif
