#include "device/host_limits.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <headrace/portable.hpp>
#include <vector>

namespace headrace {
namespace {

namespace fs = std::filesystem;

/// Returns infinity unless `limit` is positive. Control groups and Slurm write "no limit" as "max",
/// -1 or 0.
double or_unlimited(double limit) { return limit > 0 ? limit : HUGE_VAL; }

double limit_in_file(const fs::path& file) {
  double number = 0;
  std::ifstream(file) >> number;
  return or_unlimited(number);
}

double limit_in_variable(const char* name) {
  const char* text = std::getenv(name);
  return or_unlimited(text != nullptr ? std::strtod(text, nullptr) : 0);
}

/// Returns the folders of the process's control groups and their ancestors, for cgroup v1 and v2.
std::vector<fs::path> control_groups(const fs::path& root) {
  std::vector<fs::path> groups;
  std::ifstream lines(root / "proc/self/cgroup");
  for (std::string number, controllers, path; std::getline(lines, number, ':') &&
                                              std::getline(lines, controllers, ':') &&
                                              std::getline(lines, path);) {
    groups.push_back(root / "sys/fs/cgroup" / controllers);
    for (const fs::path& name : fs::path(path).relative_path()) {
      groups.push_back(groups.back() / name);
    }
  }
  return groups;
}

double cores_of(const fs::path& group) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return or_unlimited(std::ceil(quota / period));
}

}  // namespace

HostLimits find_host_limits(const fs::path& root) {
  rlimit address_space{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &address_space);
  auto bytes = static_cast<double>(
      min<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), address_space.rlim_cur));
  cpu_set_t usable;
  double cores = sched_getaffinity(0, sizeof(usable), &usable) == 0
                     ? CPU_COUNT(&usable)
                     : static_cast<double>(sysconf(_SC_NPROCESSORS_ONLN));
  for (const fs::path& group : control_groups(root)) {
    for (const char* file : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      bytes = min(bytes, limit_in_file(group / file));
    }
    cores = min(cores, cores_of(group));
  }
  // Slurm does not always enforce its allocation through control groups.
  const double granted_cores = limit_in_variable("SLURM_CPUS_ON_NODE");
  const double granted_megabytes = min(limit_in_variable("SLURM_MEM_PER_NODE"),
                                       limit_in_variable("SLURM_MEM_PER_CPU") * granted_cores);
  return {static_cast<std::uint64_t>(min(bytes, granted_megabytes * (1U << 20U))),
          static_cast<int>(min(cores, granted_cores))};
}

}  // namespace headrace
