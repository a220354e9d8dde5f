// Finds the memory and cores that the hardware, control groups and Slurm allow this process.
#pragma once

#include <cstdint>
#include <filesystem>

namespace headrace {

struct HostLimits {
  std::uint64_t bytes;
  int cores;
};

/// Reads /proc and /sys below `root`, which lets tests supply their own.
HostLimits find_host_limits(const std::filesystem::path& root = "/");

}  // namespace headrace
