// A place in a film, or a length of it, as users type it.
#pragma once

#include <charconv>
#include <cmath>
#include <headrace/option.hpp>

namespace headrace::video {

/// In seconds or in frames.
struct Moment {
  /// Whether a frame, by its number and its start, is at this moment or after it. Containers round
  /// times, some to the millisecond.
  bool reached_by(std::uint64_t frame, double seconds) const {
    return in_frames ? static_cast<double>(frame) >= amount : seconds + 0.0006 >= amount;
  }

  double amount = 0;
  bool in_frames = false;
};

class MomentOption : public Option<std::string> {
 public:
  MomentOption(Stage* stage, std::string name, std::string help)
      : Option(stage, std::move(name), "", std::move(help),
               matching("([0-9]{1,9}f|([0-9]{1,4}:)?[0-9]{1,4}:[0-5]?[0-9](\\.[0-9]{1,9})?|"
                        "([0-9]{1,9}(\\.[0-9]{1,9})?|\\.[0-9]{1,9})s?)?",
                        "seconds (90.5), H:MM:SS (0:01:30.5) or frames (2262f)")) {}

  Moment moment_or(double seconds) const {
    const std::string text = **this;
    if (text.empty()) return {seconds};
    Moment moment{0, text.ends_with('f')};
    for (std::size_t at = 0; at < text.size(); at = min(text.find(':', at), text.size()) + 1) {
      double part = 0;
      std::from_chars(text.data() + at, text.data() + text.size(), part);
      moment.amount = 60 * moment.amount + part;
    }
    return moment;
  }
};

}  // namespace headrace::video
