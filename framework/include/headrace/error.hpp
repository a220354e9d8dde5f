#pragma once

#include <cstdint>
#include <headrace/portable.hpp>
#include <stdexcept>

namespace headrace {

/// Fails the input at hand. Give the cause alone: the runtime adds the file and the stage.
class HEADRACE_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Memory has run out. An input that ran beside others is then tried again, alone.
class HEADRACE_API OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// The input needs more memory than the GPU has free. `--device auto` then takes the CPU.
class HEADRACE_API TooLargeForGpu : public OutOfMemory {
 public:
  using OutOfMemory::OutOfMemory;
};

/// Which try at an input this is. One that is pushed in by a program has only one.
enum class Attempt : std::uint8_t { only, first, second };

/// A shortcut has not worked out. On the first attempt, this has the input run again.
class HEADRACE_API StartOver : public Error {
 public:
  StartOver() : Error("the input must start over") {}
};

/// Unwinds a stage once its input has been given up. Let it pass.
class HEADRACE_API Cancelled : public std::exception {
 public:
  const char* what() const noexcept override { return "cancelled"; }
};

}  // namespace headrace
