// Rules out boxes and points in float for a warp's queries, and never rules out one that double
// precision would accept.
#pragma once

#include "points/search/box_tree.hpp"

#if HEADRACE_ON_CUDA
namespace headrace::points {
inline namespace HEADRACE_PASS {

/// Coordinates are taken relative to an origin near the queries, so they keep their precision in
/// a cloud of any extent. The warp converts each coordinate once, and stages it in shared memory.
template <std::size_t D>
class FloatFilter {
 public:
  struct alignas(16) Staged {
    float values[BoxTree<D>::leaf_size * D];
  };

  /// All lanes must give the same `staged` and `origin`.
  __device__ FloatFilter(Staged& staged, const PointN<D>& origin, const PointN<D>& query,
                         double squared_bound)
      : staged_(staged.values), lanes_origin_(origin[threadIdx.x % D]) {
#pragma unroll
    for (std::size_t axis = 0; axis < D; ++axis) {
      query_[axis] = static_cast<float>(query[axis] - origin[axis]);
    }
    narrow_to(squared_bound);
  }

  /// With u = 2^-24, a query at q from the origin is off by at most u q in float, and a point at
  /// the distance t from it by u (q + t). Computing t adds at most u t (2 + D / 2).
  __device__ void narrow_to(double squared_bound) {
    float slack = 0;
#pragma unroll
    for (const float coordinate : query_) slack += 0x1p-22F * fabsf(coordinate);
    const float bound = sqrtf(__double2float_ru(squared_bound));
    const float far = (bound + slack) * (1 + 0x1p-19F);
    const float near = fmaxf(bound - slack, 0) * (1 - 0x1p-19F);
    outer_ = squared_bound < 0 ? -1 : far * far + 0x1p-120F;
    inner_ = near * near;
  }

  /// Coordinates beyond float's range give NaN, which is not ruled out.
  __device__ bool may_admit(float squared) const { return !(squared > outer_); }
  __device__ bool clearly_admits(float squared) const { return squared < inner_; }

  __device__ void stage_leaf(const PointN<D>* points) const {
    stage<BoxTree<D>::leaf_size * D>([&](unsigned i) { return points->data() + i; });
  }

  template <unsigned count>
  __device__ void stage_boxes(const typename BoxTree<D>::Node* nodes) const {
    stage<count * 2 * D>(
        [&](unsigned i) { return nodes[i / (2 * D)].box.low.data() + i % (2 * D); });
  }

  __device__ float squared_to_point(std::size_t i) const {
    return squared_to([&](std::size_t axis) { return staged_[i * D + axis]; });
  }

  __device__ float squared_to_box(std::size_t i) const {
    const float* low = &staged_[i * 2 * D];
    return squared_to(
        [&](std::size_t axis) { return fminf(fmaxf(query_[axis], low[axis]), low[D + axis]); });
  }

 private:
  /// The step is a multiple of D, so that a lane always converts the same axis.
  template <unsigned count, class AddressOf>
  __device__ void stage(AddressOf address_of) const {
    constexpr unsigned step = 32 / D * D;
    __syncwarp();
#pragma unroll
    for (unsigned first = 0; first < count; first += step) {
      const unsigned i = first + threadIdx.x;
      if (i < headrace::min(first + step, count)) {
        staged_[i] = static_cast<float>(__ldg(address_of(i)) - lanes_origin_);
      }
    }
    __syncwarp();
  }

  template <class Coordinate>
  __device__ float squared_to(Coordinate coordinate) const {
    float sum = 0;
#pragma unroll
    for (std::size_t axis = 0; axis < D; ++axis) {
      const float gap = query_[axis] - coordinate(axis);
      sum = fmaf(gap, gap, sum);
    }
    return sum;
  }

  float* staged_;
  double lanes_origin_;
  float query_[D];
  float outer_;
  float inner_;
};

}  // namespace HEADRACE_PASS
}  // namespace headrace::points
#endif
