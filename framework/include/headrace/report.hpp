// What a run of a pipeline on one input says of itself.
#pragma once

#include <cstdint>
#include <headrace/portable.hpp>
#include <string>
#include <vector>

namespace headrace {

struct Warning {
  std::string code;
  std::string message;
  std::uint64_t count = 0;
};

struct StageReport {
  std::string name;
  Device device = Device::cpu;
  double seconds = 0;  ///< Summed over threads or CUDA streams; for a source, from start to end.
};

struct RunReport {
  double seconds = 0;
  std::uint64_t bytes_to_device = 0;
  std::uint64_t bytes_to_host = 0;
  std::string decoder;  ///< What decoded the input, if its source says.
  std::vector<StageReport> stages;
  std::vector<Warning> warnings;
  bool damaged = false;
  std::vector<std::string> files;  ///< Written, below the result folder.
};

}  // namespace headrace
