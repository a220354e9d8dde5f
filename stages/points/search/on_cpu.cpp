// The exact search on the CPU, where a packet has one query in each SIMD lane.
#include <bit>

#include "points/search/walk.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "points/search/on_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::points::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::CappedTag<double, 4>;
using Squares = hn::Vec<Doubles>;
constexpr std::size_t packet_size = hn::MaxLanes(Doubles());

template <std::size_t D, class Candidates>
class VectorPacket {
 public:
  using Node = typename BoxTree<D>::Node;

  template <std::size_t... lanes>
  VectorPacket(const SearchChunk<D>& search, std::size_t first,
               std::index_sequence<lanes...> /*all*/)
      : states_{{{search, first + lanes}...}}, bounds_(search.bounds) {
    for (std::size_t lane = 0; lane < packet_size; ++lane) {
      for (std::size_t axis = 0; axis < D; ++axis) queries_[axis][lane] = states_[lane].query[axis];
      copy_bound(lane);
    }
  }

  static int count(std::uint32_t bits) { return static_cast<int>(hwy::PopCount(bits)); }

  std::uint32_t votes_for(const Node& node) const {
    const Squares gaps = gaps_to(node);
    const std::uint32_t votes = admitting(gaps, node);
    return votes != 0 && has_discs() ? admitting(with_disc(gaps, node, range(gaps)), node) : votes;
  }

  std::array<std::uint32_t, 3> votes_for_children(const Node* two) const {
    Squares left = gaps_to(two[0]);
    Squares right = gaps_to(two[1]);
    if (has_discs()) {
      const double squared_range = range(hn::Min(left, right));
      left = with_disc(left, two[0], squared_range);
      right = with_disc(right, two[1], squared_range);
    }
    return {admitting(left, two[0]), admitting(right, two[1]), bits_of(hn::Lt(right, left))};
  }

  void visit_leaf(const PointN<D>* points, const std::uint32_t* rows) {
    HWY_ALIGN std::array<double, BoxTree<D>::leaf_size * packet_size> squares;
    std::uint64_t near = 0;
    for (std::size_t i = 0; i < BoxTree<D>::leaf_size; ++i) {
      const Squares own = squared_from(points[i], points[i], false);
      hn::Store(own, Doubles(), &squares[i * packet_size]);
      near |= std::uint64_t{bits_of(hn::Le(own, load(outer_)))} << i * packet_size;
    }
    if (near == 0) return;
    for (; near != 0; near &= near - 1) {
      const std::size_t at = std::countr_zero(near);
      states_[at % packet_size].offer(squares[at], rows[at / packet_size]);
    }
    for (std::size_t lane = 0; lane < packet_size; ++lane) copy_bound(lane);
  }

  void finish() {
    for (auto& state : states_) state.finish();
  }

 private:
  using Each = std::array<double, packet_size>;

  static Squares load(const Each& values) { return hn::LoadU(Doubles(), values.data()); }

  static std::uint32_t bits_of(hn::Mask<Doubles> mask) {
    std::array<std::uint8_t, 8> bits{};
    hn::StoreMaskBits(Doubles(), mask, bits.data());
    return bits[0];
  }

  void copy_bound(std::size_t lane) {
    outer_[lane] = states_[lane].bound.outer;
    inner_[lane] = states_[lane].bound.inner;
  }

  /// Returns each query's squared distance from a box or a point, summed in the order of
  /// `squared_length`.
  Squares squared_from(const PointN<D>& low, const PointN<D>& high, bool is_box) const {
    Squares sum = hn::Zero(Doubles());
    for (std::size_t axis = 0; axis < D; ++axis) {
      const Squares query = load(queries_[axis]);
      Squares nearest = hn::Set(Doubles(), low[axis]);
      if (is_box) nearest = hn::Min(hn::Max(query, nearest), hn::Set(Doubles(), high[axis]));
      const Squares gap = hn::Sub(query, nearest);
      sum = axis == 0 ? hn::Mul(gap, gap) : hn::Add(sum, hn::Mul(gap, gap));
    }
    return sum;
  }
  Squares gaps_to(const Node& node) const {
    return squared_from(node.box.low, node.box.high, true);
  }

  bool has_discs() const { return D == 3 && !bounds_.discs.empty(); }

  /// The first query stands for the packet.
  double range(Squares gaps) const { return states_[0].squared_range(hn::GetLane(gaps)); }

  /// Widens the gaps to a node's box to those to its disc.
  Squares with_disc(Squares gaps, const Node& node, double squared_range) const {
    if constexpr (D == 3) {
      if (const Disc* disc = bounds_.for_node(node, squared_range)) {
        Each each{};
        hn::StoreU(gaps, Doubles(), each.data());
        for (std::size_t lane = 0; lane < packet_size; ++lane) {
          each[lane] = max(each[lane], disc->squared_min_distance(states_[lane].query));
        }
        return load(each);
      }
    }
    return gaps;
  }

  std::uint32_t admitting(Squares gaps, const Node& node) const {
    std::uint32_t lanes = bits_of(hn::Le(gaps, load(outer_)));
    if (HWY_LIKELY((lanes & bits_of(hn::Ge(gaps, load(inner_)))) == 0)) return lanes;
    Each each{};
    hn::StoreU(gaps, Doubles(), each.data());
    for (std::size_t lane = 0; lane < packet_size; ++lane) {
      if (!states_[lane].bound.admits(each[lane], node.least_row)) lanes &= ~(1U << lane);
    }
    return lanes;
  }

  std::array<QueryState<D, Candidates>, packet_size> states_;
  DiscBounds bounds_;
  std::array<Each, D> queries_{};
  Each outer_{};
  Each inner_{};
};

template <class Candidates, std::size_t D>
HWY_FLATTEN void search_packets(const SearchChunk<D>& search, std::size_t first) {
  const std::size_t end = min(first + warp_size, search.results.rows.size());
  for (; first < end; first += packet_size) {
    VectorPacket<D, Candidates> packet(search, first, std::make_index_sequence<packet_size>());
    walk(search.data, search.start_of(first), packet);
    packet.finish();
  }
}

// Highway dispatches only to plain functions. Each of these searches for `warp_size` queries.
void search_3d(const SearchChunk<3>& search, std::size_t first) {
  search.fits_list() ? search_packets<CandidateList>(search, first)
                     : search_packets<CandidateHeap>(search, first);
}
void search_8d(const SearchChunk<Coordinates::most_dimensions>& search, std::size_t first) {
  search.fits_list() ? search_packets<CandidateList>(search, first)
                     : search_packets<CandidateHeap>(search, first);
}

}  // namespace headrace::points::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::points {
inline namespace HEADRACE_PASS {

HWY_EXPORT(search_3d);
HWY_EXPORT(search_8d);

template <std::size_t D>
void search_chunk(Context& context, const SearchChunk<D>& search) {
  const auto answer = [&](std::size_t i) {
    if constexpr (D == 3) {
      HWY_DYNAMIC_DISPATCH(search_3d)(search, i * warp_size);
    } else {
      HWY_DYNAMIC_DISPATCH(search_8d)(search, i * warp_size);
    }
  };
  for_each(context, divide_up(search.results.rows.size(), warp_size), answer, 8);
}

template void search_chunk(Context&, const SearchChunk<3>&);
template void search_chunk(Context&, const SearchChunk<Coordinates::most_dimensions>&);

}  // namespace HEADRACE_PASS
}  // namespace headrace::points
#endif
