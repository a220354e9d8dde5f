// Joins the runs that touch into components, with a union-find forest that many threads share.
#include <bit>
#include <headrace/parallel.hpp>

#include "volume/segmentation/labelling.hpp"

#if HEADRACE_ON_CUDA
#include <cuda/atomic>
#else
#include <atomic>
#endif

namespace headrace::volume {
namespace {

#if HEADRACE_ON_CUDA
using SharedIndex = cuda::atomic_ref<std::uint32_t, cuda::thread_scope_device>;
constexpr auto relaxed = cuda::memory_order_relaxed;
#else
using SharedIndex = std::atomic_ref<std::uint32_t>;
constexpr auto relaxed = std::memory_order_relaxed;
#endif

/// A run's parent is never a later run, so each tree's root is its first run, in whatever order the
/// threads have worked.
struct Forest {
  /// Returns the root. On the way it points each run at its grandparent, which is safe since only
  /// roots are ever given a parent outside their tree.
  HEADRACE_ANYWHERE std::uint32_t root_of(std::uint32_t run) const {
    std::uint32_t parent = SharedIndex(parents[run]).load(relaxed);
    while (true) {
      const std::uint32_t grandparent = SharedIndex(parents[parent]).load(relaxed);
      if (grandparent == parent) return parent;
      SharedIndex(parents[run]).store(grandparent, relaxed);
      run = parent;
      parent = grandparent;
    }
  }

  HEADRACE_ANYWHERE void join(std::uint32_t a, std::uint32_t b) const {
    while (true) {
      a = root_of(a);
      b = root_of(b);
      if (a == b) return;
      std::uint32_t later = headrace::max(a, b);
      if (SharedIndex(parents[later])
              .compare_exchange_strong(later, headrace::min(a, b), relaxed)) {
        return;
      }
    }
  }

  std::uint32_t* parents;
};

/// Joins each word's runs to those that touch them in the words before it along x, y and z.
void join_neighbours(Context& context, const MaskRuns runs, const Forest forest) {
  const auto join_word = [=] HEADRACE_ANYWHERE(std::size_t i) {
    const MaskWord word = runs.words[i];
    if (word == 0) return;
    const auto join_with = [&](std::size_t other) {
      for (MaskWord both = run_starts(word & runs.words[other]); both != 0; both &= both - 1) {
        forest.join(runs.run_at(i, lowest_bit(both)), runs.run_at(other, lowest_bit(both)));
      }
    };
    const std::size_t row = i / runs.words_per_row;
    if (i % runs.words_per_row > 0 && (word & (runs.words[i - 1] >> (word_bits - 1))) != 0) {
      forest.join(runs.first_runs[i], runs.first_runs[i] - 1);
    }
    if (row % runs.height > 0) join_with(i - runs.words_per_row);
    if (row / runs.height % runs.depth > 0) join_with(i - runs.words_per_row * runs.height);
  };
  for_each(context, runs.rows * runs.words_per_row, join_word, 4096);
}

/// Sets each run's component, and returns the number of components. They are numbered in the order
/// of their first runs.
std::size_t find_components(Context& context, const MaskRuns& runs,
                            std::span<std::uint32_t> components) {
  const std::size_t count = components.size();
  Buffer parents_buffer = context.buffer<std::uint32_t>(count);
  const Forest forest{parents_buffer.as<std::uint32_t>().data()};
  for_each(context, count, [=] HEADRACE_ANYWHERE(std::size_t i) {
    forest.parents[i] = static_cast<std::uint32_t>(i);
  });
  join_neighbours(context, runs, forest);
  for_each(context, count, [=] HEADRACE_ANYWHERE(std::size_t i) {
    components[i] = forest.root_of(static_cast<std::uint32_t>(i));
  });
  const Buffer roots_buffer = indices_where(
      context, count, [=] HEADRACE_ANYWHERE(std::size_t i) { return components[i] == i; });
  const auto roots = roots_buffer.as<std::uint32_t>();
  // The forest is no longer needed, so its memory holds the roots' numbers.
  std::uint32_t* numbers = forest.parents;
  for_each(context, roots.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    numbers[roots[i]] = static_cast<std::uint32_t>(i);
  });
  for_each(context, count,
           [=] HEADRACE_ANYWHERE(std::size_t i) { components[i] = numbers[components[i]]; });
  return roots.size();
}

void count_voxels(Context& context, const MaskRuns runs, const std::uint32_t* components,
                  std::span<std::uint64_t> sizes) {
  fill(context, sizes, std::uint64_t{0});
  const auto count_row = [=] HEADRACE_ANYWHERE(std::size_t row) {
    BatchedAdder adder;
    runs.each_in_row(row, [&](std::uint32_t run, std::uint32_t /*x*/, int length) {
      adder.add(&sizes[components[run]], length);
    });
    adder.flush();
  };
  for_each(context, runs.rows, count_row, 1024);
}

}  // namespace

RunLabels label_runs(Context& context, const CollectedMask& mask, std::uint64_t smallest) {
  RunLabels labels{context.buffer<std::uint32_t>(mask.run_count), {}};
  const auto of_runs = labels.of_runs.as<std::uint32_t>();
  const auto sizes = context.scratch<std::uint64_t>(find_components(context, mask.runs, of_runs));
  count_voxels(context, mask.runs, of_runs.data(), sizes);

  Buffer order_buffer = indices_where(
      context, sizes.size(), [=] HEADRACE_ANYWHERE(std::size_t i) { return sizes[i] >= smallest; });
  const auto order = order_buffer.as<std::uint32_t>();
  labels.count = order.size();
  labels.sizes = context.buffer<std::uint64_t>(labels.count);
  const auto keys = labels.sizes.as<std::uint64_t>();
  const std::uint64_t most = mask.run_count * word_bits;
  for_each(context, order.size(),
           [=] HEADRACE_ANYWHERE(std::size_t i) { keys[i] = most - sizes[order[i]]; });
  if (order.size() > 1) sort(context, keys, order, static_cast<int>(std::bit_width(most)));

  const auto of_components = filled<std::uint32_t>(context, sizes.size(), 0);
  for_each(context, order.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    of_components[order[i]] = static_cast<std::uint32_t>(i + 1);
    keys[i] = most - keys[i];
  });
  for_each(context, of_runs.size(),
           [=] HEADRACE_ANYWHERE(std::size_t i) { of_runs[i] = of_components[of_runs[i]]; });
  return labels;
}

}  // namespace headrace::volume
