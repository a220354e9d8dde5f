// A packet is a warp, and a block of its own, so that none waits for a slower one.
#include "points/search/walk.hpp"

#if HEADRACE_ON_CUDA
namespace headrace::points {
namespace {

template <std::size_t D, class Candidates>
struct WarpPacket {
  using Node = typename BoxTree<D>::Node;

  __device__ static std::uint32_t votes(bool holds) { return __ballot_sync(~0U, holds); }
  __device__ static int count(std::uint32_t bits) { return __popc(bits); }

  __device__ std::uint32_t wanting(const Node& node) const {
    return votes(asker.horizon.admits(node.box.squared_gap(asker.query), node.least_row));
  }

  __device__ std::array<std::uint32_t, 3> wanting_either(const Node* two) const {
    const double left = two[0].box.squared_gap(asker.query);
    const double right = two[1].box.squared_gap(asker.query);
    return {votes(asker.horizon.admits(left, two[0].least_row)),
            votes(asker.horizon.admits(right, two[1].least_row)), votes(right < left)};
  }

  /// Each thread first notes its own near points, so the warp then takes as few turns as it can.
  __device__ void take_leaf(const Point<D>* points, const std::uint32_t* rows) {
    std::uint32_t near = 0;
    for (std::size_t i = 0; i < BoxTree<D>::leaf_size; ++i) {
      near |= (squared_distance(asker.query, points[i]) <= asker.horizon.outer ? 1U : 0U) << i;
    }
    for (; near != 0; near &= near - 1) {
      asker.offer(squared_distance(asker.query, points[lowest_bit(near)]), rows[lowest_bit(near)]);
    }
  }

  Asker<D, Candidates> asker;
};

template <std::size_t D, class Candidates>
__global__ void search_kernel(const __grid_constant__ Search<D> search) {
  extern __shared__ Neighbour heaps[];
  const std::size_t first = std::size_t{blockIdx.x} * warp_size;
  WarpPacket<D, Candidates> packet{{search, first + threadIdx.x, &heaps[threadIdx.x], warp_size}};
  walk(search.data, search.start_of(first), packet);
  packet.asker.finish();
}

}  // namespace

template <std::size_t D>
void run(Context& context, const Search<D>& search) {
  const auto packets = static_cast<unsigned>(divide_up(search.answers.rows.size(), warp_size));
  if (search.is_few()) {
    return launch(context, search_kernel<D, FewCandidates>, packets, warp_size, search);
  }
  launch(context, search_kernel<D, ManyCandidates>, packets,
         {warp_size, search.answers.k * warp_size * sizeof(Neighbour)}, search);
}

template void run(Context&, const Search<3>&);
template void run(Context&, const Search<Coordinates::most_dimensions>&);

}  // namespace headrace::points
#endif
