// Tests the limits of control groups and Slurm, with a /proc and a /sys that the test writes.
#include "device/host_limits.hpp"

#include <doctest/doctest.h>

#include <cstdlib>
#include <vector>

#include "collection/files.hpp"

using namespace headrace;

namespace {

constexpr std::uint64_t mebibyte = 1U << 20U;

HostLimits limits_with(const std::vector<std::pair<std::string, std::string>>& files) {
  const TemporaryFolder root;
  for (const auto& [name, text] : files) {
    create_directories((root.path() / name).parent_path());
    write_file(root.path() / name, text);
  }
  return find_host_limits(root.path());
}

}  // namespace

TEST_SUITE_BEGIN("device");

TEST_CASE("the tightest limit of a control group and those above it holds, in either version") {
  const HostLimits second = limits_with({{"proc/self/cgroup", "0::/job/step\n"},
                                         {"sys/fs/cgroup/job/memory.max", "104857600\n"},
                                         {"sys/fs/cgroup/job/cpu.max", "50000 100000\n"},
                                         {"sys/fs/cgroup/job/step/memory.max", "max\n"},
                                         {"sys/fs/cgroup/job/step/cpu.max", "max 100000\n"}});
  CHECK(second.bytes == 100 * mebibyte);
  CHECK(second.cores == 1);
  const HostLimits first =
      limits_with({{"proc/self/cgroup", "4:memory:/job\n1:cpu,cpuacct:/\n"},
                   {"sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n"},
                   {"sys/fs/cgroup/memory/job/memory.limit_in_bytes", "209715200\n"},
                   {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n"},
                   {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"}});
  CHECK(first.bytes == 200 * mebibyte);
  CHECK(first.cores == limits_with({}).cores);
}

TEST_CASE("what Slurm has granted holds") {
  setenv("SLURM_CPUS_ON_NODE", "1", 1);
  setenv("SLURM_MEM_PER_CPU", "300", 1);
  CHECK(limits_with({}).bytes == 300 * mebibyte);
  CHECK(limits_with({}).cores == 1);
  setenv("SLURM_MEM_PER_NODE", "0", 1);  // 0 grants all of the node's memory.
  unsetenv("SLURM_MEM_PER_CPU");
  CHECK(limits_with({}).bytes > 300 * mebibyte);
  for (const char* name : {"SLURM_CPUS_ON_NODE", "SLURM_MEM_PER_NODE"}) unsetenv(name);
}
