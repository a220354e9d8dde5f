// Sets of a screen's pixels. A splat's disc can span thousands of pixels of which only a few
// matter, and a bit for each pixel lets it skip the rest.
#pragma once

#include <headrace/bits.hpp>
#include <headrace/parallel.hpp>

namespace headrace::points {

struct AllPixels {
  /// Calls `use` with each pixel of the set from `first` up to, but not including, `end`.
  template <class Use>
  HEADRACE_ANYWHERE void visit(std::size_t first, std::size_t end, Use use) const {
    for (; first < end; ++first) use(first);
  }
};

/// This is a view of the buffer that `pixels_where` returns.
struct SomePixels {
  static constexpr std::size_t word_bits = 32;

  template <class Use>
  HEADRACE_ANYWHERE void visit(std::size_t first, std::size_t end, Use use) const {
    for (; first < end; first += word_bits) {
      const std::uint32_t* two = &words[first / word_bits];
      auto bits = static_cast<std::uint32_t>((std::uint64_t{two[1]} << word_bits | two[0]) >>
                                             first % word_bits);
      if (end - first < word_bits) bits &= (1U << (end - first)) - 1;
      for (; bits != 0; bits &= bits - 1) use(first + lowest_bit(bits));
    }
  }

  std::span<const std::uint32_t> words;
};

/// Returns the words of `SomePixels` for the pixels below `count` for which `test(pixel)` is true.
template <class Test>
Buffer pixels_where(Context& context, std::size_t count, Test test) {
  constexpr std::size_t word_bits = SomePixels::word_bits;
  // `visit` reads two words at a time, so one more follows the last pixel's.
  Buffer buffer = context.buffer<std::uint32_t>(divide_up(count, word_bits) + 1);
  const auto words = buffer.as<std::uint32_t>();
  const auto pack = [=] HEADRACE_ANYWHERE(std::size_t word) {
    std::uint32_t bits = 0;
    for (std::size_t bit = 0; bit < word_bits && word * word_bits + bit < count; ++bit) {
      bits |= (test(word * word_bits + bit) ? 1U : 0U) << bit;
    }
    words[word] = bits;
  };
  for_each(context, words.size(), pack, 4096);
  return buffer;
}

}  // namespace headrace::points
