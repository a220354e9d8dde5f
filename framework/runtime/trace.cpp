#include "runtime/trace.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "pipeline/value_json.hpp"

namespace headrace {
namespace {

std::string quoted(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

double microseconds(std::chrono::steady_clock::duration time) {
  return std::chrono::duration<double, std::micro>(time).count();
}

}  // namespace

Trace::Trace(std::string_view input) : input_(quoted(input)) {}

void Trace::add_on_host(std::string_view name, TimeInterval interval) {
  add(name, interval, Device::cpu, gettid());
}

void Trace::add_on_gpu(std::string_view name, TimeInterval interval, std::uint64_t stream) {
  add(name, interval, Device::cuda, stream);
}

void Trace::add(std::string_view name, TimeInterval interval, Device device, std::uint64_t track) {
  // The GPU appears as a process of its own, with an ID above Linux's highest.
  constexpr int most_process_id = 1 << 22;
  const bool on_gpu = device == Device::cuda;
  const std::string place =
      fmt::format(R"("pid":{},"tid":{})", getpid() + (on_gpu ? most_process_id : 0), track);
  const std::lock_guard lock(mutex_);
  const auto out = std::back_inserter(events_);
  if (tracks_.emplace(device, track).second) {
    constexpr const char* label =
        ",\n"
        R"({{"ph":"M","name":"{}",{},"args":{{"name":"{}"}}}})";
    fmt::format_to(out, label, "process_name", place, on_gpu ? "GPU" : "Host");
    fmt::format_to(out, label, "thread_name", place, on_gpu ? "stream" : "thread");
  }
  fmt::format_to(
      out,
      ",\n"
      R"({{"ph":"X","name":{},"cat":"{}",{},"ts":{:.3f},"dur":{:.3f},"args":{{"input":{}}}}})",
      quoted(name), name_of(device), place, microseconds(interval.begun.time_since_epoch()),
      microseconds(interval.ended - interval.begun), input_);
}

}  // namespace headrace
