#include "runtime/session.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "pipeline/option_value.hpp"

namespace headrace {
namespace {

[[noreturn]] void cannot_write(const std::string& name) {
  const int number = errno;
  throw SystemError("cannot write " + name, number);
}

/// Has the kernel start to write a file to the disk, so that little is left when the result is
/// flushed. A failure here shows again then.
void start_writeback(const std::filesystem::path& file) {
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
  close(descriptor);
}

/// Returns "PATH: " for a source that reads a file other than the input, and else nothing.
std::string other_file_prefix(const PlannedStage& stage, const WorkItem& input) {
  std::string file;
  for (std::size_t option = 0; stage.inputs.empty() && option < stage.options.size(); ++option) {
    if (stage.options[option].is_input) return "";
    if (stage.info->options[option].kind == OptionKind::input_file && file.empty()) {
      file = to_text(value_for(stage, option, input));
    }
  }
  return file.empty() ? "" : file + ": ";
}

}  // namespace

Session::Session(EngineResources& its_resources, const Catalog& its_catalog, const Job& its_job)
    : resources(its_resources), catalog(its_catalog), job(its_job) {
  for (TransferCounter* counter : {&to_host_, &to_gpu_}) {
    if (job.trace != nullptr && resources.gpu) counter->stopwatch = make_stopwatch(counter->name);
  }
  ++resources.inputs;
}

void Session::wait_until_idle() {
  while (const std::uint32_t left = work_) work_.wait(left);
  graph.wait_for_all();
}

std::unique_ptr<Stopwatch> Session::make_stopwatch(const std::string& name) const {
  if (job.trace == nullptr) return resources.gpu->make_stopwatch(nullptr);
  return resources.gpu->make_stopwatch(
      [trace = job.trace, name](TimeInterval interval, std::uint64_t stream) {
        trace->add_on_gpu(name, interval, stream);
      });
}

void Session::transfer(Device where, std::size_t bytes, Stream& stream,
                       const std::function<void()>& copy) {
  TransferCounter& counter = where == Device::cuda ? to_gpu_ : to_host_;
  const TraceSpan span(job.trace, counter.name);
  counter.bytes += bytes;
  if (!counter.stopwatch) return copy();
  counter.stopwatch->time(stream, copy);
}

std::shared_ptr<Stream> Session::stream_for_call(std::shared_ptr<Stream> usual) {
  if (job.trace == nullptr || !resources.gpu) return usual;
  std::shared_ptr<Stream>& own = own_streams_.local();
  if (!own) own = resources.gpu->lease_stream();
  return own;
}

void Session::fail(const PlannedStage& stage, const std::exception_ptr& error) {
  const auto with_stage_name = [&](const char* cause) {
    return fmt::format("{}{} (stage \"{}\", {})", other_file_prefix(stage, job.item), cause,
                       stage.name, stage.info->name);
  };
  const std::lock_guard lock(mutex_);
  if (stopped()) return;  // Later failures only result from the first.
  try {
    std::rethrow_exception(error);
  } catch (const StartOver&) {
    failure_ = error;
  } catch (const TooLargeForGpu& thrown) {
    failure_ = std::make_exception_ptr(TooLargeForGpu(with_stage_name(thrown.what())));
  } catch (const OutOfMemory& thrown) {
    failure_ = std::make_exception_ptr(OutOfMemory(with_stage_name(thrown.what())));
  } catch (const SystemError& thrown) {
    failure_ = std::make_exception_ptr(SystemError(thrown.code, with_stage_name(thrown.what())));
  } catch (const DetailedError& thrown) {
    failure_ = std::make_exception_ptr(
        DetailedError(with_stage_name(thrown.what()), thrown.details, thrown.cause));
  } catch (const std::system_error& thrown) {
    failure_ = std::make_exception_ptr(SystemError(thrown.code(), with_stage_name(thrown.what())));
  } catch (const std::bad_alloc&) {
    failure_ = std::make_exception_ptr(OutOfMemory(with_stage_name("out of memory")));
  } catch (const std::exception& thrown) {
    failure_ = std::make_exception_ptr(Error(with_stage_name(thrown.what())));
  } catch (...) {
    failure_ = std::make_exception_ptr(Error(with_stage_name("an exception of an unknown type")));
  }
  failed_ = true;
}

void Session::throw_if_stopped() const {
  if (failed_) std::rethrow_exception(failure_);
  if (stopped()) throw Cancelled();
}

void Session::record(const Figure& figure) {
  if (!std::isfinite(figure.value)) throw Error("the figure " + figure.name + " is not finite");
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = figures_.emplace(figure.name, figure);
  if (is_new) return;
  known->second.value += figure.value;
  known->second.text += ", " + figure.text;
}

void Session::warn(const Warning& warning, bool is_damage, const void* stage) {
  const std::lock_guard lock(mutex_);
  damaged_ = damaged_ || is_damage;
  const auto [known, is_new] = warnings_.emplace(warning.code, warning);
  // Two stages that say the very same thing have found one fault.
  const bool is_other_stage = first_warners_.emplace(warning.code, stage).first->second != stage;
  if (!is_new && !(is_other_stage && known->second.message == warning.message)) {
    known->second.count += warning.count;
  }
}

void Session::name_decoder(std::string_view name) {
  const std::lock_guard lock(mutex_);
  if (decoder_.empty()) decoder_ = name;
}

std::filesystem::path Session::path_of(const std::string& name) const {
  if (job.folder.empty()) throw Error("it writes files, and the run was given no folder");
  std::filesystem::path path = job.folder / name;
  std::filesystem::create_directories(path.parent_path());
  return path;
}

std::ostream& Session::result_file(const std::string& name, const std::string& stage) {
  const std::lock_guard lock(mutex_);
  // Planning cannot find a clash that depends on the input's name or format.
  if (const std::string& writer = writers_.try_emplace(name, stage).first->second;
      writer != stage) {
    throw Error(
        fmt::format("\"{}\" also writes {}; give one of the two another file", writer, name));
  }
  const auto [file, is_new] = files_.try_emplace(name);
  if (is_new) {
    if (!is_result_name(name)) {
      throw Error(fmt::format("\"{}\" is no name for a result file", name));
    }
    const std::filesystem::path path = path_of(name);
    file->second.open(path, std::ios::binary);
  }
  if (!file->second) cannot_write(name);
  return file->second;
}

void Session::close_result_file(const std::string& name) {
  std::unique_lock lock(mutex_);
  std::ofstream& file = files_.at(name);
  lock.unlock();
  file.close();
  if (!file) cannot_write(name);
  start_writeback(job.folder / name);
}

std::unique_ptr<std::iostream> Session::spool() {
  const std::lock_guard lock(mutex_);
  const std::filesystem::path path = path_of(".spool");
  auto file = std::make_unique<std::fstream>(
      path, std::ios::in | std::ios::out | std::ios::trunc | std::ios::binary);
  if (!*file) cannot_write("a temporary file");
  std::filesystem::remove(path);
  return file;
}

RunReport Session::make_report() {
  RunReport report;
  for (auto& [name, file] : files_) {
    if (file.is_open()) file.close();
    if (!file) cannot_write(name);
    report.files.push_back(name);
  }
  for (const auto& [code, warning] : warnings_) report.warnings.push_back(warning);
  for (const auto& [name, figure] : figures_) report.figures.push_back(figure);
  report.damaged = damaged_;
  report.decoder = decoder_;
  report.bytes_to_device = to_gpu_.bytes;
  report.bytes_to_host = to_host_.bytes;
  for (const TransferCounter* counter : {&to_host_, &to_gpu_}) {
    // This adds the last copies to the trace.
    if (counter->stopwatch) counter->stopwatch->seconds();
  }
  return report;
}

}  // namespace headrace
