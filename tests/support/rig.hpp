// Runs pipelines inside a test, with the installed stages and stages that the test supplies.
#pragma once

#include <functional>
#include <headrace/headrace.hpp>
#include <map>
#include <string>
#include <vector>

#include "collection/files.hpp"
#include "collection/installation.hpp"
#include "runtime/engine.hpp"

namespace headrace::test {

/// Returns the GPU if HEADRACE_TEST_DEVICE is "cuda", and null otherwise.
std::shared_ptr<Gpu> tested_gpu();

/// Each row is held as bytes, so that streams compare equal however they were cut into batches.
using Rows = std::vector<std::string>;
void append_rows(Rows& rows, const Batch& batch);

/// A script lists the runs that a source emits, and the batches of each run.
template <class T>
using Script = std::vector<std::vector<T>>;

/// Cuts one batch into runs of `run` rows, and those into batches of `batch`.
template <class T>
Script<T> cut_up(const T& whole, std::size_t run, std::size_t batch) {
  Script<T> script;
  for (std::size_t start = 0; start < whole.count; start += run) {
    const std::size_t end = min(whole.count, start + run);
    auto& batches = script.emplace_back();
    for (std::size_t first = start; first < end; first += batch) {
      batches.emplace_back(whole).keep(first, min(batch, end - first));
    }
  }
  return script;
}

/// Adds stages to the plugin "test", and runs YAML that uses them.
class Rig {
 public:
  /// Adds `test.NAME`, for the CPU.
  template <class S, class... Arguments>
  void add(const std::string& name, const Arguments&... arguments) {
    stages_[name] = {[=] { return std::make_unique<S>(arguments...); }, false};
  }
  /// Adds `test.NAME` for both devices. The stage must not access its buffers unless the GPU is a
  /// fake.
  template <class S, class... Arguments>
  void add_for_gpu(const std::string& name, const Arguments&... arguments) {
    stages_[name] = {[=] { return std::make_unique<S>(arguments...); }, true};
  }

  Plan plan(const std::string& yaml, const std::vector<std::string>& sets = {});
  /// Plans and runs a pipeline. `stages` is the YAML below "stages:".
  RunReport run(const std::string& stages, const std::filesystem::path& input = {});

  const Catalog& catalog();
  const std::filesystem::path& folder() const { return folder_.path(); }

  EngineSettings settings{tested_gpu(), 2, 0};

 private:
  std::map<std::string, std::pair<std::function<std::unique_ptr<Stage>()>, bool>> stages_;
  std::unique_ptr<Catalog> catalog_;
  TemporaryFolder folder_;
};

/// Gives a batch `count` zeroed rows on the host.
void give_buffers(Batch& batch, std::size_t count);

/// Returns `T(arguments...)` with `count` zeroed rows on the host.
template <class T, class... Arguments>
T make_batch(std::size_t count, const Arguments&... arguments) {
  T batch(arguments...);
  give_buffers(batch, count);
  return batch;
}

}  // namespace headrace::test
