// Shares one device's memory among the inputs that run at once.
#pragma once

#include <cstdint>
#include <mutex>

namespace headrace {

class Budget {
 public:
  /// What one input has set aside, until it ends.
  class Share {
   public:
    explicit Share(Budget& budget) : budget_(budget) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() {
      const std::lock_guard lock(budget_.mutex_);
      budget_.claimed_ -= bytes_;
    }

    /// Raises one stage's `part` of the share to `bytes`. Only other inputs can stand in the way.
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
    Budget& budget_;
    std::uint64_t bytes_ = 0;
  };

  /// A quarter is left for the batches under way, which nobody claims.
  explicit Budget(std::uint64_t memory) : room_(memory - memory / 4) {}

 private:
  std::mutex mutex_;
  const std::uint64_t room_;
  std::uint64_t claimed_ = 0;
};

}  // namespace headrace
