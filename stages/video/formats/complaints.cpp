#include "video/formats/complaints.hpp"

#include <cstdio>
#include <map>
#include <mutex>
#include <utility>

#include "video/formats/libav.hpp"

namespace headrace::video {
namespace {

// libav has one log for the whole process, and calls it from its own threads too.
std::mutex mutex;
std::map<const void*, std::optional<std::string>> listeners;

const void* listener_of(void* object) {
  const AVClass* kind = object != nullptr ? *static_cast<const AVClass**>(object) : nullptr;
  if (kind == avcodec_get_class()) return static_cast<AVCodecContext*>(object)->opaque;
  if (kind == avformat_get_class()) return static_cast<AVFormatContext*>(object)->opaque;
  return nullptr;
}

void listen(void* object, int level, const char* format, va_list arguments) {
  if (level > AV_LOG_ERROR) return;
  const std::lock_guard lock(mutex);
  const auto found = listeners.find(listener_of(object));
  if (found == listeners.end() || found->second) return;
  std::array<char, 160> text{};
  if (std::vsnprintf(text.data(), text.size(), format, arguments) < 0) return;
  const std::string_view line = text.data();
  found->second = line.substr(0, line.find_last_not_of(" .!\n") + 1);
}

}  // namespace

Complaints::Complaints() {
  static std::once_flag once;
  std::call_once(once, av_log_set_callback, listen);
  const std::lock_guard lock(mutex);
  listeners[this] = std::nullopt;
}

Complaints::~Complaints() {
  const std::lock_guard lock(mutex);
  listeners.erase(this);
}

std::optional<std::string> Complaints::take() {
  const std::lock_guard lock(mutex);
  return std::exchange(listeners.at(this), std::nullopt);
}

}  // namespace headrace::video
