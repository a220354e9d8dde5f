// The exact search on the GPU, where a packet is a warp. Each warp is a block of its own, so that
// none waits for a slower one. Boxes and points are tested in float, and only those that pass are
// measured in double, which most GPUs run at a small part of float's speed.
#include "points/search/walk.hpp"

#if HEADRACE_ON_CUDA
#include "points/search/float_filter.hpp"

namespace headrace::points {
inline namespace HEADRACE_PASS {
namespace {

/// The warp inserts its deferred candidates once a thread has more than this many.
constexpr int most_deferred = 8;

/// Names the points of one leaf that a query may accept, with one bit for each.
struct alignas(8) LeafCandidates {
  std::uint32_t first;
  std::uint32_t bits;
};

template <std::size_t D, class Candidates, bool has_discs>
struct WarpPacket {
  using Node = typename BoxTree<D>::Node;

  __device__ static std::uint32_t votes(bool holds) { return __ballot_sync(~0U, holds); }
  __device__ static int count(std::uint32_t bits) { return __popc(bits); }

  /// A vote too many only costs time, so double is needed only if no query is sure of the node.
  __device__ std::uint32_t votes_at(float squared, const Node& node) const {
    const std::uint32_t possible = votes(filter.may_admit(squared));
    if (possible == 0 || votes(filter.clearly_admits(squared)) != 0) return possible;
    return possible &
           votes(state.bound.admits(node.box.squared_min_distance(state.query), node.least_row));
  }

  /// Widens the gap to a node's box to that to its disc. `nearer` is the least gap at hand.
  __device__ float with_disc(float squared, const Node& node, float nearer) const {
    if constexpr (has_discs) {
      if (!filter.may_admit(squared)) return squared;
      if (const Disc* disc = bounds.for_node(node, state.squared_range(nearer))) {
        return headrace::max(squared, __double2float_rd(disc->squared_min_distance(state.query)));
      }
    }
    return squared;
  }

  __device__ std::uint32_t votes_for(const Node& node) const {
    filter.template stage_boxes<1>(&node);
    const float squared = filter.squared_to_box(0);
    return votes_at(with_disc(squared, node, squared), node);
  }

  __device__ std::array<std::uint32_t, 3> votes_for_children(const Node* two) const {
    filter.template stage_boxes<2>(two);
    const float to_left = filter.squared_to_box(0);
    const float to_right = filter.squared_to_box(1);
    const float left = with_disc(to_left, two[0], fminf(to_left, to_right));
    const float right = with_disc(to_right, two[1], fminf(to_left, to_right));
    return {votes_at(left, two[0]), votes_at(right, two[1]), votes(right < left)};
  }

  /// Inserting a candidate is slow, and few threads find one in any given leaf. So each thread
  /// defers its candidates, and all insert them together.
  __device__ void visit_leaf(const PointN<D>* points, const std::uint32_t* /*rows*/) {
    filter.stage_leaf(points);
    std::uint32_t bits = 0;
#pragma unroll
    for (std::size_t i = 0; i < BoxTree<D>::leaf_size; ++i) {
      if (filter.may_admit(filter.squared_to_point(i))) bits |= 1U << i;
    }
    if (bits != 0) {
      deferred[deferred_leaves++] = {static_cast<std::uint32_t>(points - tree.points.data()), bits};
    }
    deferred_points += count(bits);
    if (votes(deferred_points > most_deferred) != 0) offer_deferred();
  }

  __device__ void offer_deferred() {
    LeafCandidates leaf{};
    deferred_leaves = 0;
    const LeafCandidates* next = deferred;
    for (; deferred_points > 0; --deferred_points, leaf.bits &= leaf.bits - 1) {
      if (leaf.bits == 0) leaf = *next++;
      const std::uint32_t place = leaf.first + lowest_bit(leaf.bits);
      const double squared = squared_distance(state.query, tree.points[place]);
      // The points that pad the last leaf have no rows, and never pass this test.
      if (squared <= state.bound.outer) state.offer(squared, tree.rows[place]);
    }
    filter.narrow_to(state.bound.outer);
  }

  QueryState<D, Candidates> state;
  const BoxTree<D>& tree;
  const DiscBounds& bounds;
  LeafCandidates* deferred;
  typename FloatFilter<D>::Staged& staged;
  const PointN<D>& origin;
  FloatFilter<D> filter{staged, origin, state.query, state.bound.outer};
  int deferred_leaves = 0;
  int deferred_points = 0;
};

/// Without launch bounds the 3D kernel for small k takes 124 registers, and too few warps fit to
/// hide the latency of its loads.
#if __CUDA_ARCH__ >= 900 || __CUDA_ARCH__ == 800
constexpr int least_warps = 24;
#else
constexpr int least_warps = 16;  // Other GPUs hold only this many blocks.
#endif

template <std::size_t D, class Candidates, bool has_discs = false>
__global__ void __launch_bounds__(warp_size, D == 3 && std::is_same_v<Candidates, CandidateList>
                                                 ? least_warps
                                                 : 1)
    search_kernel(const __grid_constant__ SearchChunk<D> search, bool is_shared) {
  extern __shared__ float4 memory[];
  auto& staged = *reinterpret_cast<typename FloatFilter<D>::Staged*>(memory);
  auto* heaps = reinterpret_cast<Neighbour*>(&staged + 1);
  LeafCandidates deferred[most_deferred + 1];
  const std::size_t first = std::size_t{blockIdx.x} * warp_size;
  WarpPacket<D, Candidates, has_discs> packet{
      {search, first + threadIdx.x, is_shared ? &heaps[threadIdx.x] : nullptr,
       is_shared ? static_cast<int>(warp_size) : 1},
      search.data,
      search.bounds,
      deferred,
      staged,
      search.queries[search.first + first]};
  walk(search.data, search.start_of(first), packet);
  packet.offer_deferred();
  packet.state.finish();
}

}  // namespace

template <std::size_t D>
void search_chunk(Context& context, const SearchChunk<D>& search) {
  const auto packets = static_cast<unsigned>(divide_up(search.results.rows.size(), warp_size));
  constexpr std::size_t staged_bytes = sizeof(typename FloatFilter<D>::Staged);
  if (search.fits_list()) {
    const auto kernel = search.bounds.discs.empty() ? search_kernel<D, CandidateList>
                                                    : search_kernel<D, CandidateList, D == 3>;
    return launch(context, kernel, packets, {warp_size, staged_bytes}, search, false);
  }
  // Heaps that do not fit in shared memory stay in the answers' memory.
  const std::size_t bytes = staged_bytes + search.results.k * warp_size * sizeof(Neighbour);
  const bool is_shared =
      std::cmp_less_equal(bytes, gpu_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin));
  launch(context, search_kernel<D, CandidateHeap>, packets,
         {warp_size, is_shared ? bytes : staged_bytes}, search, is_shared);
}

template void search_chunk(Context&, const SearchChunk<3>&);
template void search_chunk(Context&, const SearchChunk<Coordinates::most_dimensions>&);

}  // namespace HEADRACE_PASS
}  // namespace headrace::points
#endif
