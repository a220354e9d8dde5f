// What this process may use of the host, by the machine, its control groups and Slurm.
#pragma once

#include <cstdint>
#include <filesystem>

namespace headrace {

struct Allowance {
  std::uint64_t bytes;
  int cores;
};

/// Tests put a /proc and a /sys of their own below `root`.
Allowance find_allowance(const std::filesystem::path& root = "/");

}  // namespace headrace
