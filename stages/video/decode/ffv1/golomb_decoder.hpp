// FFV1's Golomb-Rice coder with its run mode (RFC 9043, section 3.8.2).
#pragma once

#include "video/decode/bit_reader.hpp"

namespace headrace::video::ffv1 {

/// The adaptive state of one context.
struct alignas(8) GolombState {
  static constexpr HEADRACE_ANYWHERE GolombState initial() { return {0, 4, 0, 1}; }

  std::int16_t drift;
  std::uint16_t error_sum;
  std::int16_t bias;
  std::uint16_t count;
};

/// Decodes the differences of one line.
class GolombDecoder {
 public:
  HEADRACE_ANYWHERE GolombDecoder(BitReader& bits, int& run_index, int sample_bits)
      : bits_(bits), run_index_(run_index), sample_bits_(sample_bits) {}

  /// `rest` counts the line's samples from this one on.
  HEADRACE_ANYWHERE std::uint32_t difference(GolombState& stored, bool is_context_zero, int rest) {
    GolombState state = stored;
    if (is_context_zero && mode_ == Mode::plain) mode_ = Mode::in_run;
    const bool ends_run = mode_ != Mode::plain;
    if (ends_run) {
      if (run_left_ == 0 && mode_ == Mode::in_run) read_run(rest);
      if (run_left_ > 0) {
        --run_left_;
        return 0;
      }
      mode_ = Mode::plain;
    }
    const int value = symbol(state);
    stored = state;
    return static_cast<std::uint32_t>(ends_run && value >= 0 ? value + 1 : value);
  }

 private:
  enum class Mode : std::uint8_t { plain, in_run, in_last_part };

  /// `run_index_` rises only while runs fit into a line, so it stays below 32.
  HEADRACE_ANYWHERE void read_run(int rest) {
    const int log2 =
        run_index_ < 16 ? run_index_ / 4 : (run_index_ < 24 ? run_index_ / 2 - 4 : run_index_ - 16);
    bits_.refill();
    if (bits_.take(1) != 0) {
      run_left_ = 1 << log2;
      if (run_left_ <= rest) ++run_index_;
    } else {
      run_left_ = static_cast<int>(bits_.take(log2));
      run_index_ = headrace::max(run_index_ - 1, 0);
      mode_ = Mode::in_last_part;
    }
  }

  HEADRACE_ANYWHERE int symbol(GolombState& state) {
    // The order is the least k for which count << k reaches error_sum.
    int order = headrace::max(leading_zeros(state.count) - leading_zeros(state.error_sum), 0);
    order = headrace::min(order + (state.count << order < state.error_sum ? 1 : 0), sample_bits_);
    bits_.refill();
    constexpr int escape = 12;
    const int zeros = leading_zeros(bits_.peek());
    const bool is_escape = zeros >= escape;
    bits_.skip(is_escape ? escape : zeros + 1);
    const int code = static_cast<int>(bits_.take(is_escape ? sample_bits_ : order)) +
                     (is_escape ? escape - 1 : zeros << order);
    int value = code >> 1 ^ -(code & 1);
    if (2 * state.drift + state.count < 0) value = ~value;
    const int half = 1 << (sample_bits_ - 1);
    const int corrected = ((value + state.bias + half) & (2 * half - 1)) - half;
    learn(state, value);
    return corrected;
  }

  static HEADRACE_ANYWHERE void learn(GolombState& state, int value) {
    const int halves = state.count == 128 ? 1 : 0;
    const int error_sum = ((state.error_sum + (value < 0 ? -value : value)) & 0xFFFF) >> halves;
    const int count = (state.count >> halves) + 1;
    int drift = (state.drift + value) >> halves;
    int bias = state.bias;
    if (drift <= -count) {
      bias = headrace::max(bias - 1, -128);
      drift = headrace::max(drift + count, 1 - count);
    } else if (drift > 0) {
      bias = headrace::min(bias + 1, 127);
      drift = headrace::min(drift - count, 0);
    }
    state = {static_cast<std::int16_t>(drift), static_cast<std::uint16_t>(error_sum),
             static_cast<std::int16_t>(bias), static_cast<std::uint16_t>(count)};
  }

  BitReader& bits_;
  int& run_index_;
  int sample_bits_;
  int run_left_ = 0;
  Mode mode_ = Mode::plain;
};

}  // namespace headrace::video::ffv1
