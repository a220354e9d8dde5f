// Allocates buffers, and orders their use across CUDA streams.
#pragma once

#include <headrace/buffer.hpp>
#include <memory>

#include "device/gpu.hpp"

namespace headrace {

Buffer host_buffer(std::size_t size);

/// The buffer must be written on `stream`.
Buffer device_buffer(std::size_t size, const std::shared_ptr<Stream>& stream);

/// Says when the owner of borrowed device memory is released.
enum class OwnerRelease : std::uint8_t {
  after_reads,  ///< The host waits until the device has read the memory.
  at_once,      ///< The owner itself must wait for the work that is then queued on the stream.
};

/// Wraps memory that `owner` keeps alive. It is device memory that was written on `stream`, or host
/// memory if `stream` is null.
Buffer borrowed_buffer(std::span<const std::byte> bytes, std::shared_ptr<const void> owner,
                       const std::shared_ptr<Stream>& stream,
                       OwnerRelease release = OwnerRelease::after_reads);

/// Lets `reader` read a buffer. The reader waits for the writes, and freeing waits for the reader.
void share_with(const Buffer& buffer, const std::shared_ptr<Stream>& reader);

}  // namespace headrace
