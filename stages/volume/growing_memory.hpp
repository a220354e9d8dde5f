// Reserves memory for a stage that holds more and more of a volume.
#pragma once

#include <cstdint>
#include <headrace/context.hpp>

namespace headrace::volume {

/// Raises the stage's reservation to `total` bytes, of which `added` are new. Only those need be
/// free on a GPU, since the rest are allocated already.
inline void require_more_memory(Context& context, std::uint64_t total, std::uint64_t added) {
  context.require_memory(context.device() == Device::cuda ? added : total);
  if (!context.claim_memory(total, context.device())) context.require_memory(total);
}

}  // namespace headrace::volume
