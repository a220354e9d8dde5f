// Gives the thread count and the cost of back ends whose kernels are so quick that reading the file
// sets the pace.
#pragma once

#include <headrace/video/decoder_backend.hpp>

namespace headrace::video {

/// There are more threads than cores, since each thread also waits for the GPU.
inline std::size_t reading_threads(int cores) { return clamp(cores * 3 / 2, 4, 24); }

/// Returns the time that a frame in the page cache takes to reach the device.
inline double reading_seconds(const VideoStream& stream, int cores) {
  constexpr double bytes_a_second_a_core = 2e9;
  return static_cast<double>(stream.packet_bytes) / (bytes_a_second_a_core * min(cores, 16));
}

}  // namespace headrace::video
