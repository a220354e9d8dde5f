#include "support/rig.hpp"

#include <algorithm>
#include <cstdlib>

#include "device/memory.hpp"

namespace headrace::test {

namespace fs = std::filesystem;

std::shared_ptr<Gpu> tested_gpu() {
  const char* device = std::getenv("HEADRACE_TEST_DEVICE");
  if (device == nullptr || std::string_view(device) != "cuda") return nullptr;
  static const std::shared_ptr<Gpu> gpu = open_gpu(0);
  return gpu;
}

void give_buffers(Batch& batch, std::size_t count) {
  batch.count = count;
  for (const std::size_t bytes : batch.row_bytes()) {
    std::ranges::fill(batch.buffers.emplace_back(host_buffer(bytes * count)).as<char>(), 0);
  }
}

void append_rows(Rows& rows, const Batch& batch) {
  for (std::size_t row = 0; row < batch.count; ++row) {
    std::string& bytes = rows.emplace_back();
    for (const Buffer& buffer : batch.buffers) {
      const std::size_t share = buffer.size() / batch.count;
      bytes.append(buffer.as<char>().data() + row * share, share);
    }
  }
}

const Catalog& Rig::catalog() {
  if (catalog_) return *catalog_;
  catalog_ = std::make_unique<Catalog>();
  catalog_->add_folder(prefix() / "lib/headrace");
  catalog_->add_folder(prefix() / "lib/headrace-tests");
  catalog_->add_pipelines(prefix() / "share/headrace/pipelines");
  Registry on_cpu{"test", {}, {}};
  Registry on_gpu = on_cpu;
  for (const auto& [name, stage] : stages_) {
    on_cpu.stages.push_back({name, "", 1, stage.first});
    if (stage.second) on_gpu.stages.push_back(on_cpu.stages.back());
  }
  catalog_->add_linked({{Device::cpu, on_cpu}, {Device::cuda, on_gpu}});
  return *catalog_;
}

Plan Rig::plan(const std::string& yaml, const std::vector<std::string>& sets) {
  return make_plan(yaml, "here/test.yaml", catalog(), sets);
}

RunReport Rig::run(const std::string& stages, const fs::path& input) {
  return Engine(settings).run(plan("stages:\n" + stages), {input, folder()});
}

}  // namespace headrace::test
