// Keeps the nearest neighbours that one query has seen so far.
#pragma once

#include <headrace/points/search.hpp>

namespace headrace::points {

/// The distance that a candidate must beat. Two squares can have the same root, and ties are judged
/// by the root, which is what the user sees. The root is only taken between `inner` and `outer`,
/// where the squares are too close to decide.
struct SearchBound {
  HEADRACE_ANYWHERE void narrow_to(const Neighbour& its_last) {
    last = its_last;
    const double squared = last.distance * last.distance;
    inner = squared * (1 - 0x1p-50);
    outer = headrace::min(outer, squared * (1 + 0x1p-50));
  }

  HEADRACE_ANYWHERE bool admits(double squared, std::uint32_t row) const {
    return squared <= outer && (squared < inner || Neighbour{sqrt(squared), row}.precedes(last));
  }

  double outer;
  double inner = HUGE_VAL;
  Neighbour last{};
};

/// A sorted list that fits in a GPU thread's registers, since every index is a constant.
class CandidateList {
 public:
  static constexpr int capacity = 8;

  HEADRACE_ANYWHERE CandidateList(std::span<Neighbour> answer, Neighbour* /*heap*/, int /*stride*/)
      : answer_(answer) {}

  HEADRACE_ANYWHERE void clear() {
    for (int i = 0; i < capacity; ++i) list_[i].distance = i < unused() ? -1 : HUGE_VAL;
  }

  HEADRACE_ANYWHERE const Neighbour& last() const { return list_[capacity - 1]; }

  HEADRACE_ANYWHERE void replace_last(const Neighbour& next) {
#ifdef __CUDA_ARCH__
    // The bits of distances sort as the distances do. Comparing them needs no branch and no double
    // precision.
    const auto precedes = [&](const Neighbour& other) {
      return __double_as_longlong(next.distance) <
             __double_as_longlong(other.distance) + (next.row < other.row ? 1 : 0);
    };
    bool passes = true;
#pragma unroll
    for (int i = capacity - 1; i >= 0; --i) {
      const bool goes_on = i > 0 && precedes(list_[i - 1]);
      const Neighbour& before = list_[i > 0 ? i - 1 : 0];
      list_[i].distance = goes_on ? before.distance : (passes ? next.distance : list_[i].distance);
      list_[i].row = goes_on ? before.row : (passes ? next.row : list_[i].row);
      passes = goes_on;
    }
#else
    int i = capacity - 1;
    for (; i > 0 && next.precedes(list_[i - 1]); --i) list_[i] = list_[i - 1];
    list_[i] = next;
#endif
  }

  HEADRACE_ANYWHERE void finish() {
    for (int i = 0; i < capacity; ++i) {
      if (i >= unused()) answer_[i - unused()] = list_[i];
    }
  }

 private:
  HEADRACE_ANYWHERE int unused() const { return capacity - static_cast<int>(answer_.size()); }

  std::span<Neighbour> answer_;
  Neighbour list_[capacity];
};

/// A heap with the furthest neighbour on top. Its entries lie `stride` apart in `heap`, or in the
/// answer's own memory if `heap` is null.
class CandidateHeap {
 public:
  /// The memory is not cleared, so a heap that is already there can be continued.
  HEADRACE_ANYWHERE CandidateHeap(std::span<Neighbour> answer, Neighbour* heap = nullptr,
                                  int stride = 1)
      : answer_(answer), heap_(heap != nullptr ? heap : answer.data()), stride_(stride) {}

  HEADRACE_ANYWHERE void clear() {
    for (int i = 0; i < size(); ++i) at(i) = Neighbour();
  }
  HEADRACE_ANYWHERE const Neighbour& last() const { return *heap_; }
  HEADRACE_ANYWHERE void replace_last(const Neighbour& next) { sink(next, size()); }

  HEADRACE_ANYWHERE void finish() {
    for (int left = size() - 1; left >= 0; --left) {
      const Neighbour furthest = last();
      sink(at(left), left);
      answer_[left] = furthest;
    }
  }

 private:
  HEADRACE_ANYWHERE int size() const { return static_cast<int>(answer_.size()); }
  HEADRACE_ANYWHERE Neighbour& at(int i) const { return heap_[i * stride_]; }

  HEADRACE_ANYWHERE void sink(const Neighbour next, int end) {
    int hole = 0;
    for (int child = 1; child < end; child = 2 * hole + 1) {
      if (child + 1 < end && at(child).precedes(at(child + 1))) ++child;
      if (!next.precedes(at(child))) break;
      at(hole) = at(child);
      hole = child;
    }
    at(hole) = next;
  }

  std::span<Neighbour> answer_;
  Neighbour* heap_;
  int stride_;
};

}  // namespace headrace::points
