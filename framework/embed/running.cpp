#include <fmt/format.h>

#include <atomic>
#include <future>
#include <optional>

#include "collection/context_files.hpp"
#include "collection/inputs.hpp"
#include "collection/result_draft.hpp"
#include "embed/host.hpp"
#include "embed/planner.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;

/// Stages trust a batch's sizes, but a batch that a program has assembled may have them wrong.
void check_buffers(const Batch& batch) {
  const std::vector<std::size_t> row_bytes = batch.row_bytes();
  for (std::size_t i = 0; i < row_bytes.size(); ++i) {
    const std::size_t size = i < batch.buffers.size() ? batch.buffers[i].size() : 0;
    if (size != row_bytes[i] * batch.count) {
      throw Error(fmt::format("buffer {} of a batch has {} bytes, and its {} rows take {}", i, size,
                              batch.count, row_bytes[i] * batch.count));
    }
  }
}

/// A folder stands for the one input in it, such as numbered frames or a DICOM series.
WorkItem input_at(const fs::path& path, const Plan& plan) {
  const InputSearch search = search_for(plan);
  if (!is_directory(path) || search.formats.empty()) return work_item_of(path, plan);
  const FoundInputs found = find_inputs({path}, search, *plan.catalog);
  if (found.inputs.empty()) throw Error("the folder holds no file that this pipeline reads");
  if (found.inputs.size() > 1) {
    throw Error(fmt::format("the folder holds {} inputs, such as {} and {}; name one of them",
                            found.inputs.size(), found.inputs[0].title(), found.inputs[1].title()));
  }
  return static_cast<const WorkItem&>(found.inputs.front());
}

}  // namespace

struct Running::Parts {
  /// Runs the plan, and runs it again if a stage asks to start over.
  RunReport attempt(Job job) {
    try {
      return host->engine.run(plan, job);
    } catch (const StartOver&) {
      if (std::exchange(job.attempt, Attempt::second) != Attempt::first) throw;
      if (draft) {
        remove_all(job.folder);
        create_directory(job.folder);
      }
      return host->engine.run(plan, job);
    }
  }

  RunReport run(const fs::path& input, Attempt first) {
    try {
      RunReport done = attempt({.item = input_at(input, plan),
                                .folder = draft ? draft->folder() : "",
                                .interrupt = &interrupt,
                                .attempt = first});
      if (draft) draft->publish();
      draft.reset();
      close_inlets();
      return done;
    } catch (...) {
      close_inlets();
      throw;
    }
  }

  void close_inlets() {
    for (const auto& [name, inlet] : inlets) inlet->batches.close();
  }

  std::shared_ptr<Host::Parts> host;
  Inlets inlets;
  Catalog catalog;  ///< This adds the program's own stages to the host's.
  Plan plan;
  std::optional<ResultDraft> draft;
  std::atomic<bool> interrupt = false;
  std::shared_future<RunReport> report;  ///< This is last, since its destructor waits for the run.
};

Running::Running(const Host& host, const Pipeline& pipeline, const fs::path& input,
                 const fs::path& folder)
    : parts_(std::make_unique<Parts>()) {
  parts_->host = host.parts_;
  parts_->catalog = parts_->host->catalog;
  parts_->plan = PipelinePlanner(parts_->catalog, parts_->inlets).plan(pipeline);
  const Plan& plan = parts_->plan;
  if (!plan.unset.empty()) throw UsageError("the param " + plan.unset.front() + " needs a value");
  if (input.empty() && !search_for(plan).formats.empty()) {
    throw UsageError("the pipeline reads $input, and the run was given none");
  }
  place(plan, parts_->host->gpu != nullptr);
  if (!folder.empty()) {
    if (exists(folder) && !(is_directory(folder) && is_empty(folder))) {
      throw Error(folder.string() + " is in the way; results need a new or empty folder");
    }
    parts_->draft.emplace((weakly_canonical(absolute(folder)) / "").parent_path());
  }
  const bool may_start_over = pipeline.may_start_over_ && parts_->inlets.empty();
  parts_->report = std::async(std::launch::async, &Parts::run, parts_.get(), input,
                              may_start_over ? Attempt::first : Attempt::only);
}

Running::~Running() { cancel(); }

bool Running::wait_for(std::chrono::milliseconds time) const {
  return parts_->report.wait_for(time) == std::future_status::ready;
}

void Running::cancel() { parts_->interrupt = true; }

void Running::push(const std::string& inlet, const DataType& type, Item item) {
  const auto found = parts_->inlets.find(inlet);
  if (found == parts_->inlets.end()) throw Error(fmt::format("there is no inlet \"{}\"", inlet));
  const DataType& wanted = found->second->type;
  for (const DataType* given = &type; given->name != wanted.name || given->owner != wanted.owner;
       given = given->base) {
    if (given->base == nullptr) {
      throw Error(fmt::format("the inlet \"{}\" takes {}, not {}", inlet, wanted.name, type.name));
    }
  }
  check_buffers(*item.batch);
  if (found->second->batches.push(std::move(item), 1)) return;
  parts_->report.get();  // This throws the run's error, if it failed.
  throw Error("the run has finished");
}

RunReport Running::finish() {
  parts_->close_inlets();
  return parts_->report.get();
}

}  // namespace headrace
