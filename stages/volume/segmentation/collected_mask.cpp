// Converts between slabs and the bits and runs of a mask.
#include <headrace/parallel.hpp>

#include "volume/growing_memory.hpp"
#include "volume/segmentation/labelling.hpp"
#include "volume/segmentation/masks.hpp"

namespace headrace::volume {
namespace {

struct IsMarked {
  HEADRACE_ANYWHERE bool operator()(double value) const { return value < 0 || value > 0; }
};

/// Returns a bit for each of `count` bytes, which is set if the byte is not 0.
HEADRACE_ANYWHERE MaskWord bits_of(const std::byte* bytes, int count) {
  constexpr MaskWord low_bits = 0x7f7f7f7f7f7f7f7f;
  MaskWord word = 0;
  int i = 0;
  for (; i + 8 <= count; i += 8) {
    const auto eight = load_unaligned<MaskWord>(bytes + i);
    const MaskWord high_bits = (((eight & low_bits) + low_bits) | eight) & ~low_bits;
    // The product gathers the eight bytes' high bits in its top byte.
    word |= ((high_bits >> 7U) * 0x0102040810204080 >> 56U) << i;
  }
  for (; i < count; ++i) word |= MaskWord{bytes[i] != std::byte()} << i;
  return word;
}

/// Stores a slab's words, and returns how many runs they have. The first is run number `before`.
std::uint32_t store_words(Context& context, const Slab& mask, const MaskRuns runs,
                          std::uint32_t before) {
  const std::byte* bytes = mask.numbers<std::byte>().data();
  const std::size_t pitch = mask.pitch;
  const std::size_t width = mask.layout->width();
  const std::size_t first = mask.first * runs.height * runs.words_per_row;
  const std::size_t count = mask.count * runs.height * runs.words_per_row;
  Buffer counts_buffer = context.buffer<std::uint32_t>(count + 1);
  const auto counts = counts_buffer.as<std::uint32_t>();
  const auto pack = [=] HEADRACE_ANYWHERE(std::size_t i) {
    const std::size_t x = i % runs.words_per_row * word_bits;
    const MaskWord word =
        bits_of(bytes + i / runs.words_per_row * pitch + x,
                static_cast<int>(headrace::min<std::size_t>(width - x, word_bits)));
    runs.words[first + i] = word;
    counts[i] = count_bits(run_starts(word));
  };
  for_each(context, count, pack, 4096);
  fill(context, counts.last(1), 0U);
  scan(context, counts);
  for_each(context, count, [=] HEADRACE_ANYWHERE(std::size_t i) {
    runs.first_runs[first + i] = before + counts[i];
  });
  return context.read(&counts[count]);
}

template <class T>
void sum_runs(Context& context, const Slab& values, const MaskRuns runs, std::uint32_t before,
              double* sums) {
  const T* numbers = values.numbers<T>().data();
  const VoxelType type = values.voxel_type;
  const std::size_t pitch = values.pitch;
  const std::size_t first_row = values.first * runs.height;
  const auto sum_row = [=] HEADRACE_ANYWHERE(std::size_t row) {
    runs.each_in_row(first_row + row, [&](std::uint32_t run, std::uint32_t x, int length) {
      std::conditional_t<sizeof(T) <= 2, int, double> sum = 0;
      for (int i = 0; i < length; ++i) sum += numbers[row * pitch + x + i];
      sums[run - before] = sum * type.slope + length * type.intercept;
    });
  };
  for_each(context, values.count * runs.height, sum_row, 256);
}

template <class T>
HEADRACE_ANYWHERE void draw_row(Team team, const MaskRuns& runs, const std::uint32_t* labels,
                                std::size_t row, int width, T* to) {
#ifdef __CUDA_ARCH__
  team.each(width, [&](int x) {
    const std::size_t word = row * runs.words_per_row + x / word_bits;
    const bool is_marked = (runs.words[word] >> (x % word_bits) & 1U) != 0;
    to[x] = is_marked ? static_cast<T>(labels[runs.run_at(word, x % word_bits)]) : 0;
  });
#else
  // One thread is quicker at filling whole runs.
  team.each(width, [&](int x) { to[x] = 0; });
  runs.each_in_row(row, [&](std::uint32_t run, std::uint32_t x, int length) {
    const auto label = static_cast<T>(labels[run]);
    T* first = to + x;
    for (int i = 0; i < length; ++i) first[i] = label;
  });
#endif
}

template <class T>
void draw_as(Context& context, const MaskRuns runs, const std::uint32_t* labels, Slab& slab) {
  T* voxels = slab.numbers<T>().data();
  const std::size_t width = slab.pitch;
  const std::size_t first_row = slab.first * runs.height;
  const auto draw = [=] HEADRACE_ANYWHERE(std::size_t row, Team team) {
    draw_row(team, runs, labels, first_row + row, static_cast<int>(width), voxels + row * width);
  };
  for_each_row(context, slab.count * runs.height, width, draw);
}

}  // namespace

CollectedMask::CollectedMask(Context& context, const VolumeLayout& layout) {
  const auto words_per_row = divide_up<std::size_t>(layout.width(), word_bits);
  const std::size_t rows = layout.height() * layout.slices();
  context.require_memory(rows * words_per_row * (sizeof(MaskWord) + sizeof(std::uint32_t)));
  words = context.buffer<MaskWord>(rows * words_per_row);
  first_runs = context.buffer<std::uint32_t>(rows * words_per_row);
  runs = {words.as<MaskWord>().data(),
          first_runs.as<std::uint32_t>().data(),
          words_per_row,
          layout.height(),
          layout.depth(),
          rows};
}

void CollectedMask::add(Context& context, const Slab& mask, const Slab& values) {
  const auto before = static_cast<std::uint32_t>(run_count);
  // At most every other voxel starts a run.
  if (run_count + mask.count * runs.height * runs.words_per_row * (word_bits / 2) >= UINT32_MAX) {
    throw Error("the mask is in too many pieces: the limit is about 2^32 runs of voxels along x");
  }
  const bool has_bytes = mask.voxel_type == VoxelType{Scalar::uint8};
  const std::uint32_t added =
      store_words(context, has_bytes ? mask : mask_where(context, mask, IsMarked()), runs, before);
  run_count += added;
  // A run takes its sum, and then its parent and its component.
  require_more_memory(context, words.size() + first_runs.size() + run_count * 20,
                      added * std::size_t{20});
  if (values.count == 0) return;
  double* to = sums.emplace_back(context.buffer<double>(added)).as<double>().data();
  visit(values.voxel_type.scalar,
        [&](auto zero) { sum_runs<decltype(zero)>(context, values, runs, before, to); });
}

void draw_labels(Context& context, const MaskRuns& runs, const RunLabels& labels, Slab& slab) {
  const std::uint32_t* of_runs = labels.of_runs.as<std::uint32_t>().data();
  switch (slab.voxel_type.scalar) {
    case Scalar::uint8: return draw_as<std::uint8_t>(context, runs, of_runs, slab);
    case Scalar::uint16: return draw_as<std::uint16_t>(context, runs, of_runs, slab);
    default: return draw_as<std::uint32_t>(context, runs, of_runs, slab);
  }
}

}  // namespace headrace::volume
