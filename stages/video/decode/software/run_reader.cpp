#include "video/decode/software/run_reader.hpp"

#include <iterator>
#include <utility>

namespace headrace::video {

void RunReader::start(PacketRun& run, bool may_rewind) {
  run_ = &run;
  is_recording_ = may_rewind;
  kept_.clear();
  kept_bytes_ = 0;
  dropped_.clear();
}

std::optional<Packet> RunReader::next() {
  if (is_recording_ || kept_.empty()) {
    std::optional<Packet> packet = run_->packets.pop(feed_);
    if (packet && is_recording_) record(*packet);
    return packet;
  }
  feed_.keep_going();  // No frames are emitted for a while, which must not be taken for a hang.
  if (dropped_.empty()) {
    Packet packet = std::move(kept_.front());
    kept_.pop_front();
    return packet;
  }
  Packet packet = read_from_file(kept_.front().number - std::ssize(dropped_));
  packet.entry = dropped_.front();
  dropped_.pop_front();
  return packet;
}

void RunReader::record(const Packet& packet) {
  // A run that is too long to keep is read again from the file. It keeps only enough packets to
  // cover the frames that are still in the decoder.
  constexpr std::size_t longest_kept_run = 1000;
  constexpr std::size_t latest_packets = 128;
  const std::size_t most_packets =
      run_->known_length > longest_kept_run ? latest_packets : longest_kept_run;
  constexpr std::size_t most_bytes = most_run_bytes / 2;
  kept_.push_back(packet.copy());
  kept_bytes_ += packet.data->size;
  // The overlap stays. The next run starts with the same packets, and the file is read forwards.
  while ((kept_.size() > most_packets || kept_bytes_ > most_bytes) && kept_.size() > 1 &&
         !kept_.front().is_overlap) {
    dropped_.push_back(kept_.front().entry);
    kept_bytes_ -= kept_.front().data->size;
    kept_.pop_front();
  }
}

Packet RunReader::read_from_file(std::int64_t number) {
  if (!second_source_) second_source_ = open_packet_source(name_, Purpose::decoding);
  std::optional<Packet> packet = second_source_->read();
  for (; packet && packet->number < number; packet = second_source_->read()) feed_.keep_going();
  if (!packet || packet->number != number) throw Error("the file changed while it was read");
  second_source_->load(*packet);
  return std::move(*packet);
}

}  // namespace headrace::video
