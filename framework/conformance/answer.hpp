// All that one run of a pipeline gave, in a form that does not depend on how it was batched.
#pragma once

#include <headrace/table.hpp>
#include <map>
#include <optional>

#include "runtime/engine.hpp"

namespace headrace {

struct PortAnswer {
  struct Column {
    Scalar scalar = Scalar::uint8;  ///< Bytes, unless the type says more.
    std::string bytes;
    bool operator==(const Column&) const = default;
  };
  std::size_t rows = 0;
  std::vector<Column> buffers;
  bool operator==(const PortAnswer&) const = default;
};

struct Answer {
  std::vector<std::vector<PortAnswer>> stages;
  std::map<std::string, std::string> files;
  std::optional<std::string> failure;
  bool operator==(const Answer&) const = default;
};

/// Sets the job's folder to a temporary one.
Answer record_answer(const Plan& plan, const EngineSettings& settings, Job job);

/// One line for each stage that differs though its inputs do not. Floating-point numbers may differ
/// by rounding, and files may then differ too.
std::vector<std::string> differences(const Plan& plan, const Answer& expected, const Answer& found);

}  // namespace headrace
