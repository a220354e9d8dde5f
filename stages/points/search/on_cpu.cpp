// A packet is the lanes of a vector.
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
  VectorPacket(const Search<D>& search, std::size_t first, std::index_sequence<lanes...> /*all*/)
      : askers_{{{search, first + lanes}...}} {
    for (std::size_t lane = 0; lane < packet_size; ++lane) {
      for (std::size_t axis = 0; axis < D; ++axis) queries_[axis][lane] = askers_[lane].query[axis];
      note_horizon(lane);
    }
  }

  static int count(std::uint32_t bits) { return static_cast<int>(hwy::PopCount(bits)); }

  std::uint32_t wanting(const Node& node) const { return admitting(gaps_to(node), node); }

  std::array<std::uint32_t, 3> wanting_either(const Node* two) const {
    const Squares left = gaps_to(two[0]);
    const Squares right = gaps_to(two[1]);
    return {admitting(left, two[0]), admitting(right, two[1]), bits_of(hn::Lt(right, left))};
  }

  void take_leaf(const Point<D>* points, const std::uint32_t* rows) {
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
      askers_[at % packet_size].offer(squares[at], rows[at / packet_size]);
    }
    for (std::size_t lane = 0; lane < packet_size; ++lane) note_horizon(lane);
  }

  void finish() {
    for (auto& asker : askers_) asker.finish();
  }

 private:
  using Each = std::array<double, packet_size>;

  static Squares load(const Each& values) { return hn::LoadU(Doubles(), values.data()); }

  static std::uint32_t bits_of(hn::Mask<Doubles> mask) {
    std::array<std::uint8_t, 8> bits{};
    hn::StoreMaskBits(Doubles(), mask, bits.data());
    return bits[0];
  }

  void note_horizon(std::size_t lane) {
    outer_[lane] = askers_[lane].horizon.outer;
    inner_[lane] = askers_[lane].horizon.inner;
  }

  /// Summed as `squared_length` does.
  Squares squared_from(const Point<D>& low, const Point<D>& high, bool is_box) const {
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

  std::uint32_t admitting(Squares gaps, const Node& node) const {
    std::uint32_t lanes = bits_of(hn::Le(gaps, load(outer_)));
    if (HWY_LIKELY((lanes & bits_of(hn::Ge(gaps, load(inner_)))) == 0)) return lanes;
    Each each{};
    hn::StoreU(gaps, Doubles(), each.data());
    for (std::size_t lane = 0; lane < packet_size; ++lane) {
      if (!askers_[lane].horizon.admits(each[lane], node.least_row)) lanes &= ~(1U << lane);
    }
    return lanes;
  }

  std::array<Asker<D, Candidates>, packet_size> askers_;
  std::array<Each, D> queries_{};
  Each outer_{};
  Each inner_{};
};

template <class Candidates, std::size_t D>
HWY_FLATTEN void answer_with(const Search<D>& search, std::size_t first) {
  const std::size_t end = min(first + warp_size, search.answers.rows.size());
  for (; first < end; first += packet_size) {
    VectorPacket<D, Candidates> packet(search, first, std::make_index_sequence<packet_size>());
    walk(search.data, search.start_of(first), packet);
    packet.finish();
  }
}

// Highway dispatches only to plain functions. These answer `warp_size` queries.
void answer_narrow(const Search<3>& search, std::size_t first) {
  search.is_few() ? answer_with<FewCandidates>(search, first)
                  : answer_with<ManyCandidates>(search, first);
}
void answer_wide(const Search<Coordinates::most_dimensions>& search, std::size_t first) {
  search.is_few() ? answer_with<FewCandidates>(search, first)
                  : answer_with<ManyCandidates>(search, first);
}

}  // namespace headrace::points::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::points::inline HEADRACE_PASS {

HWY_EXPORT(answer_narrow);
HWY_EXPORT(answer_wide);

template <std::size_t D>
void run(Context& context, const Search<D>& search) {
  const auto answer = [&](std::size_t i) {
    if constexpr (D == 3) {
      HWY_DYNAMIC_DISPATCH(answer_narrow)(search, i * warp_size);
    } else {
      HWY_DYNAMIC_DISPATCH(answer_wide)(search, i * warp_size);
    }
  };
  for_each(context, divide_up(search.answers.rows.size(), warp_size), answer, 8);
}

template void run(Context&, const Search<3>&);
template void run(Context&, const Search<Coordinates::most_dimensions>&);

}  // namespace headrace::points::inline HEADRACE_PASS
#endif
