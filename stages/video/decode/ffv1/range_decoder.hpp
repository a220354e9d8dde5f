// FFV1's range coder (RFC 9043, section 3.8.1).
#pragma once

#include "video/decode/bit_reader.hpp"

namespace headrace::video::ffv1 {

/// A state's successor after a 0, and from index 256 on, after a 1.
struct Transitions {
  std::uint8_t next[512];
};

/// The 32 states of one context, a byte each. State 0 is for "is it zero", 1 to 10 are for the
/// exponent, 11 to 21 for the sign, and 22 to 31 for the mantissa.
struct alignas(16) RangeStates {
  static constexpr HEADRACE_ANYWHERE RangeStates initial() {
    constexpr std::uint32_t even = 0x80808080;
    return {{even, even, even, even, even, even, even, even}};
  }

  std::uint32_t words[8];
};

class RangeDecoder {
 public:
  RangeDecoder() = default;

  HEADRACE_ANYWHERE explicit RangeDecoder(const BitReader& from) : bits(from) {
    low_ = bits.take(16);
    has_failed = low_ >= range_;
  }

  /// Decodes one decision with a state that is not used again.
  HEADRACE_ANYWHERE bool lone_bit(std::uint32_t state, const Transitions& transitions) {
    return bit<true>(state, 0, transitions);
  }

  /// Decodes one decision with a context's first state.
  HEADRACE_ANYWHERE bool flag(RangeStates& states, const Transitions& transitions) {
    return bit<true>(states.words[0], 0, transitions);
  }

  /// Decodes a number of a header.
  HEADRACE_ANYWHERE std::uint32_t number(RangeStates& states, const Transitions& transitions,
                                         bool is_signed = false) {
    return symbol<true>(states, transitions, is_signed);
  }

  /// Decodes a sample's signed difference, and keeps the states in registers meanwhile. Hardly any
  /// difference takes more than the four bytes of one refill. One that does is decoded again, with
  /// a refill before each bit.
  HEADRACE_ANYWHERE std::uint32_t difference(RangeStates& stored, const Transitions& transitions) {
    RangeStates states = stored;
    bits.refill();
    const RangeDecoder before = *this;
    std::uint32_t value = symbol<false>(states, transitions, true);
    if (bits.is_overdrawn()) {
      *this = before;
      states = stored;
      value = symbol<true>(states, transitions, true);
    }
    stored = states;
    return value;
  }

  BitReader bits;
  bool has_failed = false;

 private:
  template <bool refills>
  HEADRACE_ANYWHERE bool bit(std::uint32_t& word, int byte, const Transitions& transitions) {
    if (refills) bits.refill();
#ifdef __CUDA_ARCH__
    const std::uint32_t state = __byte_perm(word, 0, 0x4440 + byte);
#else
    const std::uint32_t state = word >> (8 * byte) & 0xFFU;
#endif
    const std::uint32_t upper = range_ * state >> 8U;
    const std::uint32_t lower = range_ - upper;
    const bool is_one = low_ >= lower;
    const std::uint32_t next = transitions.next[is_one ? state + 256 : state];
    low_ = is_one ? low_ - lower : low_;
    range_ = is_one ? upper : lower;
    const int shift = range_ < 0x100 ? 8 : 0;
    range_ <<= shift;
    low_ = static_cast<std::uint32_t>((std::uint64_t{low_} << 32U | bits.peek()) << shift >> 32U);
    bits.skip(shift);
#ifdef __CUDA_ARCH__
    word = __byte_perm(word, next, 0x3210 + ((4 - byte) << (4 * byte)));
#else
    word ^= (state ^ next) << (8 * byte);
#endif
    return is_one;
  }

  /// The loops are unrolled so that each index into `states` is a constant.
  template <bool refills>
  HEADRACE_ANYWHERE std::uint32_t symbol(RangeStates& states, const Transitions& transitions,
                                         bool is_signed) {
    const auto decide = [&](int state) {
      return bit<refills>(states.words[state / 4], state % 4, transitions);
    };
    if (decide(0)) return 0;
    int exponent = 0;
    HEADRACE_UNROLL
    for (int i = 0; i < 9; ++i) {
      if (!decide(1 + i)) break;
      exponent = i + 1;
    }
    std::uint32_t value = 1;
    if (exponent == 9) {
      while (exponent < 31 && decide(10)) ++exponent;
      has_failed = has_failed || exponent == 31;
      for (int i = exponent; i > 9; --i) value += value + (decide(31) ? 1 : 0);
    }
    HEADRACE_UNROLL
    for (int i = 8; i >= 0; --i) {
      if (i < exponent) value += value + (decide(22 + i) ? 1 : 0);
    }
    return is_signed && sign<refills>(states, exponent, transitions) ? 0 - value : value;
  }

  template <bool refills>
  HEADRACE_ANYWHERE bool sign(RangeStates& states, int exponent, const Transitions& transitions) {
    const int state = 11 + headrace::min(exponent, 10);
    std::uint32_t word = states.words[2];
    HEADRACE_UNROLL
    for (int i = 3; i <= 5; ++i) word = state >= 4 * i ? states.words[i] : word;
    const bool is_negative = bit<refills>(word, state & 3, transitions);
    HEADRACE_UNROLL
    for (int i = 2; i <= 5; ++i) states.words[i] = state >> 2 == i ? word : states.words[i];
    return is_negative;
  }

  std::uint32_t low_ = 0;
  std::uint32_t range_ = 0xFF00;
};

}  // namespace headrace::video::ffv1
