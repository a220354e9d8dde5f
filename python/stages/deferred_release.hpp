// Keeps memory alive until the GPU has read it, and has it released on a thread that may take
// Python's lock. oneTBB's threads must wait for neither.
#pragma once

#include <memory>

#include "device/interop.hpp"

namespace headrace::python {

/// Holds `owner` until `release_deferred` finds the event done. The event may be null.
HEADRACE_API void defer_release(std::shared_ptr<const void> owner,
                                std::shared_ptr<const GpuEvent> event);

/// Releases the owners whose events are done.
HEADRACE_API void release_deferred();

}  // namespace headrace::python
