// Where buffers come from, and how streams share them.
#pragma once

#include <headrace/buffer.hpp>
#include <memory>

#include "device/gpu.hpp"

namespace headrace {

Buffer host_buffer(std::size_t size);

/// The buffer must be written on `stream`.
Buffer device_buffer(std::size_t size, const std::shared_ptr<Stream>& stream);

/// The least of the machine's memory, the control group's and the address space.
std::uint64_t host_room();

/// Throws unless the GPU, or without one the host, has room for `bytes`.
void require_room(std::uint64_t bytes, const Gpu* gpu);

/// Lets `reader` read a buffer: it waits for the writes, and the free will wait for it.
void share_with(const Buffer& buffer, const std::shared_ptr<Stream>& reader);

}  // namespace headrace
