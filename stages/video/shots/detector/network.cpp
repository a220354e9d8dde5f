#include "video/shots/detector/network.hpp"

#include <bit>
#include <charconv>
#include <cstdint>
#include <headrace/error.hpp>
#include <headrace/text_file.hpp>
#include <string>

namespace headrace::video {
namespace {

using Channels = std::array<float, Network::channels>;

constexpr std::size_t input_count = sizeof(Evidence);
constexpr std::size_t output_count = sizeof(Odds) / sizeof(float);
constexpr std::size_t taps = 3;

/// A layer's weights are a row of biases, and then a row for each of its inputs.
constexpr std::size_t first_layer_size = (1 + input_count) * Network::channels;
constexpr std::size_t inner_layer_size = (1 + taps * Network::channels) * Network::channels;
constexpr std::size_t weight_count = first_layer_size +
                                     Network::dilations.size() * inner_layer_size +
                                     (1 + Network::channels) * output_count;

/// The table holds each weight as a multiple of this.
constexpr float weight_unit = 1.0F / 1024;

constexpr std::int16_t built_in_weights[weight_count] = {
#include "video/shots/detector/weights.inc"
};

/// Returns a layer's weighted sums. Each sum is added up in the order of the inputs, so the result
/// does not depend on the width of the CPU's vectors.
template <std::size_t outputs, std::size_t inputs>
std::array<float, outputs> weigh(const float* layer, const std::array<float, inputs>& values) {
  std::array<float, outputs> sums{};
  for (std::size_t out = 0; out < outputs; ++out) sums[out] = layer[out];
  for (const float value : values) {
    layer += outputs;
#pragma GCC unroll 48
    for (std::size_t out = 0; out < outputs; ++out) sums[out] += value * layer[out];
  }
  return sums;
}

Channels first_layer(const float* layer, const Evidence& evidence) {
  const auto bytes = std::bit_cast<std::array<std::uint8_t, input_count>>(evidence);
  std::array<float, input_count> values{};
  for (std::size_t i = 0; i < input_count; ++i) values[i] = static_cast<float>(bytes[i] - 128) / 64;
  Channels sums = weigh<Network::channels>(layer, values);
  for (float& sum : sums) sum = max(sum, 0.0F);
  return sums;
}

/// Frames beyond the ends count as zeros.
std::vector<Channels> inner_layer(const float* layer, Frame dilation,
                                  const std::vector<Channels>& rows) {
  const auto at = [&](Frame frame) {
    return frame >= 0 && frame < std::ssize(rows) ? rows[frame] : Channels{};
  };
  std::vector<Channels> next = rows;
  for (Frame frame = 0; frame < std::ssize(rows); ++frame) {
    const std::array<Channels, taps> window{at(frame - dilation), rows[frame],
                                            at(frame + dilation)};
    const Channels sums = weigh<Network::channels>(
        layer, std::bit_cast<std::array<float, taps * Network::channels>>(window));
    for (std::size_t i = 0; i < sums.size(); ++i) next[frame][i] += max(sums[i], 0.0F);
  }
  return next;
}

}  // namespace

Network::Network() {
  weights_.reserve(weight_count);
  for (const std::int16_t weight : built_in_weights) {
    weights_.push_back(static_cast<float>(weight) * weight_unit);
  }
}

Network::Network(const std::filesystem::path& file) {
  const std::string text = naming(file, true, [&] { return read_text(file, 16 * weight_count); });
  constexpr const char* separators = ", \r\n";
  for (std::size_t at = text.find_first_not_of(separators); at < text.size();
       at = text.find_first_not_of(separators, at)) {
    if (text.compare(at, 2, "//") == 0) {
      at = text.find('\n', at);
      continue;
    }
    std::int16_t weight = 0;
    const auto [end, fault] = std::from_chars(&text[at], text.data() + text.size(), weight);
    if (fault != std::errc()) {
      throw Error(file.string() + ": weight " + std::to_string(weights_.size() + 1) +
                  " is not a whole number of 16 bits");
    }
    weights_.push_back(static_cast<float>(weight) * weight_unit);
    at = end - text.data();
  }
  if (weights_.size() != weight_count) {
    throw Error(file.string() + " holds " + std::to_string(weights_.size()) +
                " weights, and the network has " + std::to_string(weight_count));
  }
}

std::vector<Odds> Network::run(std::span<const Evidence> evidence) const {
  const float* layer = weights_.data();
  std::vector<Channels> rows;
  rows.reserve(evidence.size());
  for (const Evidence& frame : evidence) rows.push_back(first_layer(layer, frame));
  layer += first_layer_size;
  for (const Frame dilation : dilations) {
    rows = inner_layer(layer, dilation, rows);
    layer += inner_layer_size;
  }
  std::vector<Odds> odds;
  odds.reserve(rows.size());
  for (const Channels& row : rows) {
    odds.push_back(std::bit_cast<Odds>(weigh<output_count>(layer, row)));
  }
  return odds;
}

}  // namespace headrace::video
