// A packet is a warp, and a block of its own, so that none waits for a slower one.
#include "points/search/walk.hpp"

#if HEADRACE_ON_CUDA
namespace headrace::points::inline HEADRACE_PASS {
namespace {

/// Candidates that a thread puts by before the warp takes them in.
constexpr int most_waiting = 8;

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

  /// Taking a candidate in is dear, and few threads have one in any one leaf. So each puts its own
  /// by, and all take them in together.
  __device__ void take_leaf(const Point<D>* points, const std::uint32_t* /*rows*/) {
    const auto* pairs = reinterpret_cast<const double2*>(points);
    const auto first = static_cast<std::uint32_t>(points - tree.points.data());
#pragma unroll
    for (std::size_t i = 0; i < BoxTree<D>::leaf_size; ++i) {
      const double squared = squared_length<D>([&](std::size_t axis) {
        const double2 two = __ldg(&pairs[(i * D + axis) / 2]);
        return asker.query[axis] - ((i * D + axis) % 2 == 0 ? two.x : two.y);
      });
      if (squared <= asker.horizon.outer) put_by[waiting++] = first + i;
    }
    if (votes(waiting > most_waiting) != 0) take_waiting();
  }

  __device__ void take_waiting() {
    for (int i = 0; i < waiting; ++i) {
      const std::uint32_t place = put_by[i];
      asker.offer(squared_distance(asker.query, tree.points[place]), tree.rows[place]);
    }
    waiting = 0;
  }

  Asker<D, Candidates> asker;
  const BoxTree<D>& tree;
  std::uint32_t* put_by;
  int waiting = 0;
};

/// Left to itself the usual kernel takes 124 registers, and too few warps fit to hide its loads.
#if __CUDA_ARCH__ >= 900 || __CUDA_ARCH__ == 800
constexpr int least_warps = 24;
#else
constexpr int least_warps = 16;  // As many blocks as the others can hold.
#endif

template <std::size_t D, class Candidates>
__global__ void __launch_bounds__(warp_size, D == 3 && std::is_same_v<Candidates, FewCandidates>
                                                 ? least_warps
                                                 : 1)
    search_kernel(const __grid_constant__ Search<D> search) {
  extern __shared__ Neighbour heaps[];
  std::uint32_t put_by[most_waiting + BoxTree<D>::leaf_size];
  const std::size_t first = std::size_t{blockIdx.x} * warp_size;
  WarpPacket<D, Candidates> packet{
      {search, first + threadIdx.x, &heaps[threadIdx.x], warp_size}, search.data, put_by};
  walk(search.data, search.start_of(first), packet);
  packet.take_waiting();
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

}  // namespace headrace::points::inline HEADRACE_PASS
#endif
