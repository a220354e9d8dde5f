// Where buffers come from, and how streams share them.
#pragma once

#include <headrace/buffer.hpp>
#include <memory>

#include "device/gpu.hpp"

namespace headrace {

Buffer host_buffer(std::size_t size);

/// The buffer must be written on `stream`.
Buffer device_buffer(std::size_t size, const std::shared_ptr<Stream>& stream);

/// Memory that `owner` keeps alive: the device's, as written on `stream`, or without one the
/// host's.
Buffer borrowed_buffer(std::span<const std::byte> bytes, std::shared_ptr<const void> owner,
                       const std::shared_ptr<Stream>& stream);

/// Lets `reader` read a buffer: it waits for the writes, and the free will wait for it.
void share_with(const Buffer& buffer, const std::shared_ptr<Stream>& reader);

}  // namespace headrace
