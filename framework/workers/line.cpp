#include "workers/line.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <headrace/table.hpp>

#include "pipeline/value_json.hpp"

namespace headrace {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Warning, code, message, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StageReport, name, seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunReport, seconds, stages, files, warnings, damaged)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, kind, reason, report, rows)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Greeting, failure, device, gpus, workers, jobs, most_jobs,
                                   is_usage)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Order, seat, input, is_alone)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reply, seat, outcome, trace)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Farewell, reason)

namespace {

/// Before each message, which is CBOR, since that carries text that is not UTF-8.
struct Heading {
  std::uint64_t kind;
  std::uint64_t size;
};

}  // namespace

Line::~Line() { close(descriptor_); }

void Line::send(const Letter& letter) const {
  std::string bytes;
  std::visit([&](const auto& held) { nlohmann::json::to_cbor(held, bytes); }, letter);
  const Heading heading{letter.index(), bytes.size()};
  bytes.insert(0, reinterpret_cast<const char*>(&heading), sizeof(heading));
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t sent = ::send(descriptor_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    rest.remove_prefix(max<ssize_t>(sent, 0));
  }
}

bool Line::listen() {
  std::array<char, 64U << 10U> chunk;
  const ssize_t size = read(descriptor_, chunk.data(), chunk.size());
  received_.append(chunk.data(), max<ssize_t>(size, 0));
  return size > 0 || (size < 0 && errno == EINTR);
}

std::optional<Letter> Line::next() {
  if (received_.size() < sizeof(Heading)) return std::nullopt;
  const auto heading =
      load_unaligned<Heading>(reinterpret_cast<const std::byte*>(received_.data()));
  if (received_.size() - sizeof(Heading) < heading.size) return std::nullopt;
  const auto json = nlohmann::json::from_cbor(received_.substr(sizeof(Heading), heading.size));
  received_.erase(0, sizeof(Heading) + heading.size);
  Letter letter = std::array<Letter, 4>{Greeting(), Order(), Reply(), Farewell()}.at(heading.kind);
  std::visit([&](auto& held) { json.get_to(held); }, letter);
  return letter;
}

}  // namespace headrace
