// The exact search on the GPU, where a packet is a warp. Each warp is a block of its own, so that
// none waits for a slower one.
#include "points/search/walk.hpp"

#if HEADRACE_ON_CUDA
namespace headrace::points {
inline namespace HEADRACE_PASS {
namespace {

/// The warp inserts its deferred candidates once a thread has more than this many.
constexpr int most_deferred = 8;

template <std::size_t D, class Candidates>
struct WarpPacket {
  using Node = typename BoxTree<D>::Node;

  __device__ static std::uint32_t votes(bool holds) { return __ballot_sync(~0U, holds); }
  __device__ static int count(std::uint32_t bits) { return __popc(bits); }

  __device__ std::uint32_t votes_for(const Node& node) const {
    return votes(state.bound.admits(node.box.squared_min_distance(state.query), node.least_row));
  }

  __device__ std::array<std::uint32_t, 3> votes_for_children(const Node* two) const {
    const double left = two[0].box.squared_min_distance(state.query);
    const double right = two[1].box.squared_min_distance(state.query);
    return {votes(state.bound.admits(left, two[0].least_row)),
            votes(state.bound.admits(right, two[1].least_row)), votes(right < left)};
  }

  /// Inserting a candidate is slow, and few threads find one in any given leaf. So each thread
  /// defers its candidates, and all insert them together.
  __device__ void visit_leaf(const PointN<D>* points, const std::uint32_t* /*rows*/) {
    const auto* pairs = reinterpret_cast<const double2*>(points);
    const auto first = static_cast<std::uint32_t>(points - tree.points.data());
#pragma unroll
    for (std::size_t i = 0; i < BoxTree<D>::leaf_size; ++i) {
      const double squared = squared_length<D>([&](std::size_t axis) {
        const double2 two = __ldg(&pairs[(i * D + axis) / 2]);
        return state.query[axis] - ((i * D + axis) % 2 == 0 ? two.x : two.y);
      });
      if (squared <= state.bound.outer) deferred[deferred_count++] = first + i;
    }
    if (votes(deferred_count > most_deferred) != 0) offer_deferred();
  }

  __device__ void offer_deferred() {
    for (int i = 0; i < deferred_count; ++i) {
      const std::uint32_t place = deferred[i];
      state.offer(squared_distance(state.query, tree.points[place]), tree.rows[place]);
    }
    deferred_count = 0;
  }

  QueryState<D, Candidates> state;
  const BoxTree<D>& tree;
  std::uint32_t* deferred;
  int deferred_count = 0;
};

/// Without launch bounds the 3D kernel for small k takes 124 registers, and too few warps fit to
/// hide the latency of its loads.
#if __CUDA_ARCH__ >= 900 || __CUDA_ARCH__ == 800
constexpr int least_warps = 24;
#else
constexpr int least_warps = 16;  // Other GPUs hold only this many blocks.
#endif

template <std::size_t D, class Candidates>
__global__ void __launch_bounds__(warp_size, D == 3 && std::is_same_v<Candidates, CandidateList>
                                                 ? least_warps
                                                 : 1)
    search_kernel(const __grid_constant__ SearchChunk<D> search) {
  extern __shared__ Neighbour heaps[];
  std::uint32_t deferred[most_deferred + BoxTree<D>::leaf_size];
  const std::size_t first = std::size_t{blockIdx.x} * warp_size;
  WarpPacket<D, Candidates> packet{
      {search, first + threadIdx.x, &heaps[threadIdx.x], warp_size}, search.data, deferred};
  walk(search.data, search.start_of(first), packet);
  packet.offer_deferred();
  packet.state.finish();
}

}  // namespace

template <std::size_t D>
void search_chunk(Context& context, const SearchChunk<D>& search) {
  const auto packets = static_cast<unsigned>(divide_up(search.results.rows.size(), warp_size));
  if (search.fits_list()) {
    return launch(context, search_kernel<D, CandidateList>, packets, warp_size, search);
  }
  launch(context, search_kernel<D, CandidateHeap>, packets,
         {warp_size, search.results.k * warp_size * sizeof(Neighbour)}, search);
}

template void search_chunk(Context&, const SearchChunk<3>&);
template void search_chunk(Context&, const SearchChunk<Coordinates::most_dimensions>&);

}  // namespace HEADRACE_PASS
}  // namespace headrace::points
#endif
