#include "runtime/session.hpp"

#include <fmt/core.h>

#include "pipeline/option_value.hpp"

namespace headrace {
namespace {

[[noreturn]] void cannot_write(const std::string& name) {
  throw Error(fmt::format("cannot write {}: {}", name, std::generic_category().message(errno)));
}

/// "PATH: ", for a source that reads another file in place of the input.
std::string other_file(const PlannedStage& stage, const std::filesystem::path& input) {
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

void Session::fail(const PlannedStage& stage, const std::exception_ptr& error) {
  std::string cause;
  bool too_large = false;
  try {
    std::rethrow_exception(error);
  } catch (const std::bad_alloc&) {
    cause = "out of memory";
  } catch (const std::exception& thrown) {
    cause = thrown.what();
    too_large = dynamic_cast<const TooLargeForGpu*>(&thrown) != nullptr;
  } catch (...) {
    cause = "an exception of an unknown type";
  }
  const std::lock_guard lock(mutex_);
  if (stopped()) return;  // What follows the first failure is its echo.
  failure_ = fmt::format("{}{} (stage \"{}\", {})", other_file(stage, job.input), cause, stage.name,
                         stage.info->name);
  too_large_ = too_large;
  failed_ = true;
}

void Session::throw_if_stopped() const {
  if (failed_ && too_large_) throw TooLargeForGpu(failure_);
  if (failed_) throw Error(failure_);
  if (stopped()) throw Cancelled();
}

void Session::warn(const Warning& warning, bool is_damage) {
  const std::lock_guard lock(mutex_);
  damaged_ = damaged_ || is_damage;
  const auto [known, is_new] = warnings_.emplace(warning.code, warning);
  if (!is_new) known->second.count += warning.count;
}

std::ostream& Session::result_file(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto [file, is_new] = files_.try_emplace(name);
  if (is_new) {
    if (!is_result_name(name)) {
      throw Error(fmt::format("\"{}\" is no name for a result file", name));
    }
    const std::filesystem::path path = job.folder / name;
    std::filesystem::create_directories(path.parent_path());
    file->second.open(path, std::ios::binary);
  }
  if (!file->second) cannot_write(name);
  return file->second;
}

void Session::close_result_file(const std::string& name) {
  const std::lock_guard lock(mutex_);
  std::ofstream& file = files_.at(name);
  file.close();
  if (!file) cannot_write(name);
}

std::unique_ptr<std::iostream> Session::spool() {
  const std::lock_guard lock(mutex_);
  const std::filesystem::path path = job.folder / ".spool";
  std::filesystem::create_directories(job.folder);
  auto file = std::make_unique<std::fstream>(
      path, std::ios::in | std::ios::out | std::ios::trunc | std::ios::binary);
  if (!*file) cannot_write("a temporary file");
  std::filesystem::remove(path);
  return file;
}

RunReport Session::conclude() {
  RunReport report;
  for (auto& [name, file] : files_) {
    if (file.is_open()) file.close();
    if (!file) cannot_write(name);
    report.files.push_back(name);
  }
  for (const auto& [code, warning] : warnings_) report.warnings.push_back(warning);
  report.damaged = damaged_;
  report.bytes_to_device = bytes_to_device;
  report.bytes_to_host = bytes_to_host;
  return report;
}

}  // namespace headrace
