#include "conformance/suite.hpp"

#include <fmt/format.h>

#include "conformance/answer.hpp"
#include "runtime/items.hpp"

namespace headrace {
namespace {

/// Pieces of `rows` rows, and after 64 of them the rest as one. An item with another number of rows
/// than the first port's goes along with the first piece.
std::vector<Emission> cut(const Emission& whole, std::size_t rows) {
  const std::size_t count = !whole.empty() && whole.front() ? whole.front().batch->count : 0;
  if (rows == 0 || count <= rows) return {whole};
  std::vector<Emission> pieces;
  for (std::size_t first = 0, size = 0; first < count; first += size) {
    size = pieces.size() < 64 ? min(rows, count - first) : count - first;
    Emission& piece = pieces.emplace_back();
    for (const Item& item : whole) {
      const bool is_cut = item && item.batch->count == count;
      piece.push_back(is_cut ? slice(item, first, size) : (first == 0 ? item : Item()));
    }
  }
  return pieces;
}

std::vector<Emission> emptied(Emission emission) {
  for (Item& item : emission) {
    if (item) item = slice(item, 0, 0);
  }
  return {emission};
}

EngineSettings plain_settings(const Plan& plan, const std::shared_ptr<Gpu>& gpu) {
  return {needs_gpu(plan) ? gpu : nullptr, 1};
}

void add_trials(std::vector<Trial>& trials, const Plan& plan, const std::filesystem::path& input,
                const std::shared_ptr<Gpu>& gpu, const std::shared_ptr<const Answer>& expected) {
  const char* device = name_of(gpu ? Device::cuda : Device::cpu);
  for (const int threads : {1, 2, 8}) {
    for (const std::size_t rows : {0, 3, 1}) {
      const Job job{.input = input, .folder = "", .recut = [rows](const Emission& whole) {
                      return cut(whole, rows);
                    }};
      trials.push_back(
          {fmt::format("{}, --threads {}, {}", device, threads,
                       rows == 0 ? "whole batches" : fmt::format("batches of {}", rows)),
           [=, &plan] {
             return differences(plan, *expected, record_answer(plan, {gpu, threads}, job));
           }});
    }
  }
  // A stage may refuse an empty stream with an `Error`, if it does so on both devices.
  const Job job{.input = input, .folder = "", .recut = emptied};
  trials.push_back({fmt::format("{}, an empty stream", device), [=, &plan] {
                      return differences(plan, record_answer(plan, plain_settings(plan, gpu), job),
                                         record_answer(plan, {gpu, 2}, job));
                    }});
}

}  // namespace

std::vector<Trial> conformance_trials(const Plan& plan, const std::filesystem::path& input,
                                      const std::vector<std::shared_ptr<Gpu>>& gpus) {
  const auto expected = std::make_shared<const Answer>(
      record_answer(plan, plain_settings(plan, gpus.back()), {input, ""}));
  if (expected->failure) throw Error(*expected->failure);
  std::vector<Trial> trials;
  for (const auto& gpu : gpus) add_trials(trials, plan, input, gpu, expected);
  return trials;
}

}  // namespace headrace
