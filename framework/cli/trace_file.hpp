// A `TraceFile` writes the JSON file that `--trace` names.
#pragma once

#include <fmt/format.h>

#include <fstream>
#include <headrace/random_file.hpp>

#include "pipeline/problems.hpp"

namespace headrace {

class TraceFile {
 public:
  /// Refuses to overwrite anything but a trace, so that `--trace a.mp4 b.mp4` does not destroy a
  /// film.
  explicit TraceFile(std::filesystem::path file) : file_(std::move(file)) {
    if (is_regular_file(file_) && !is_empty(file_) && !starts_with(file_, opening)) {
      throw UsageError(fmt::format("--trace: {} is not a trace, so it stays", file_.string()));
    }
    out_.open(file_);
    if (!(out_ << opening << std::flush)) throw UsageError(failure());
  }

  /// See `Trace::events`.
  void add(std::string_view events) {
    if (!events.empty()) {
      out_ << events.substr(std::exchange(is_empty_, false) ? 1 : 0) << std::flush;
    }
  }

  void close() {
    if (!(out_ << "\n],\"format\":1}\n" << std::flush)) throw Error(failure());
  }

 private:
  static constexpr std::string_view opening = R"({"traceEvents":[)";

  std::string failure() const {
    return fmt::format("--trace: {}: {}", file_.string(), std::generic_category().message(errno));
  }

  std::filesystem::path file_;
  std::ofstream out_;
  bool is_empty_ = true;
};

}  // namespace headrace
