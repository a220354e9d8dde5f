// Shares one device's memory among the inputs that run at once.
#pragma once

#include <cstdint>
#include <mutex>

namespace headrace {

class MemoryBudget {
 public:
  /// A reservation is the memory that one input has claimed. It is released when the input ends.
  class Reservation {
   public:
    explicit Reservation(MemoryBudget& budget) : budget_(budget) {}
    Reservation(const Reservation&) = delete;
    Reservation& operator=(const Reservation&) = delete;
    ~Reservation() {
      const std::lock_guard lock(budget_.mutex_);
      budget_.claimed_ -= bytes_;
    }

    /// Raises one stage's `part` of the reservation to `bytes`. Returns false if that would exceed
    /// the budget while other inputs hold memory. An input that is alone always succeeds.
    bool raise(std::uint64_t& part, std::uint64_t bytes) {
      const std::lock_guard lock(budget_.mutex_);
      if (bytes <= part) return true;
      const std::uint64_t more = bytes - part;
      if (budget_.claimed_ > bytes_ && budget_.claimed_ + more > budget_.room_) return false;
      budget_.claimed_ += more;
      bytes_ += more;
      part = bytes;
      return true;
    }

   private:
    MemoryBudget& budget_;
    std::uint64_t bytes_ = 0;
  };

  /// A quarter of the memory is left for the batches in flight, which no stage claims.
  explicit MemoryBudget(std::uint64_t memory) : room_(memory - memory / 4) {}

 private:
  std::mutex mutex_;
  const std::uint64_t room_;
  std::uint64_t claimed_ = 0;
};

}  // namespace headrace
