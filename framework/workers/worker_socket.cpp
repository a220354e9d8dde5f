#include "workers/worker_socket.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <headrace/scalar.hpp>

#include "pipeline/value_json.hpp"

namespace headrace {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Warning, code, message, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StageReport, name, seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Figure, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunReport, seconds, stages, files, warnings, figures, damaged)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, kind, reason, report, rows, details)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StartupReport, failure, device, gpus, workers, jobs, most_jobs,
                                   is_usage)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(JobRequest, slot, input, is_alone)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(JobResult, slot, outcome, trace)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GpuFailure, reason)

namespace {

/// This header precedes each message. The body is CBOR, which can carry text that is not UTF-8.
struct WireHeader {
  std::uint64_t kind;
  std::uint64_t size;
};

}  // namespace

WorkerSocket::~WorkerSocket() { close(descriptor_); }

void WorkerSocket::send(const WorkerMessage& message) const {
  std::string bytes;
  std::visit([&](const auto& held) { nlohmann::json::to_cbor(held, bytes); }, message);
  const WireHeader header{message.index(), bytes.size()};
  bytes.insert(0, reinterpret_cast<const char*>(&header), sizeof(header));
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t sent = ::send(descriptor_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    rest.remove_prefix(max<ssize_t>(sent, 0));
  }
}

bool WorkerSocket::receive() {
  std::array<char, 64U << 10U> chunk;
  const ssize_t size = read(descriptor_, chunk.data(), chunk.size());
  received_.append(chunk.data(), max<ssize_t>(size, 0));
  return size > 0 || (size < 0 && errno == EINTR);
}

std::optional<WorkerMessage> WorkerSocket::next() {
  if (received_.size() < sizeof(WireHeader)) return std::nullopt;
  const auto header =
      load_unaligned<WireHeader>(reinterpret_cast<const std::byte*>(received_.data()));
  if (received_.size() - sizeof(WireHeader) < header.size) return std::nullopt;
  const auto json = nlohmann::json::from_cbor(received_.substr(sizeof(WireHeader), header.size));
  received_.erase(0, sizeof(WireHeader) + header.size);
  WorkerMessage message =
      std::array<WorkerMessage, 4>{StartupReport(), JobRequest(), JobResult(), GpuFailure()}.at(
          header.kind);
  std::visit([&](auto& held) { json.get_to(held); }, message);
  return message;
}

}  // namespace headrace
