// This header declares the exceptions that pass between a stage and the runtime.
#pragma once

#include <cstdint>
#include <exception>
#include <headrace/portable.hpp>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace headrace {

/// Throwing an `Error` fails the current input. Give only the cause, since the runtime adds the
/// file and the stage.
class HEADRACE_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// This error says that memory has run out. If other inputs were running, the input is tried again
/// alone.
class HEADRACE_API OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// This error says that the input needs more memory than the GPU has free. If it fails so even when
/// it runs alone, `--device auto` runs it on the CPU.
class HEADRACE_API TooLargeForGpu : public OutOfMemory {
 public:
  using OutOfMemory::OutOfMemory;
};

/// This error says that a system call failed. Its code lets the runtime tell a full disk, which
/// stops the whole run, from a fault of one input.
class HEADRACE_API SystemError : public Error {
 public:
  /// The message is `what`, then a colon and the meaning of `number`, which is a value of `errno`.
  SystemError(const std::string& what, int number)
      : SystemError(std::error_code(number, std::generic_category()),
                    what + ": " + std::generic_category().message(number)) {}
  SystemError(std::error_code its_code, const std::string& message)
      : Error(message), code(its_code) {}

  std::error_code code;
};

/// This error has more to say than fits on its one line, such as a traceback.
class HEADRACE_API DetailedError : public Error {
 public:
  DetailedError(const std::string& message, std::string its_details, std::exception_ptr its_cause)
      : Error(message), details(std::move(its_details)), cause(std::move(its_cause)) {}

  std::string details;  ///< These lines are shown below the message.
  /// A program that runs the pipeline can rethrow this to get the original exception.
  std::exception_ptr cause;
};

/// This says which attempt at an input is running. It is `only` in a run that cannot be repeated.
enum class Attempt : std::uint8_t { only, first, second };

/// A stage throws this when a fast path turns out not to suit the input. On `Attempt::first`, the
/// runtime then runs the input again as `Attempt::second`. Otherwise the input fails.
class HEADRACE_API StartOver : public Error {
 public:
  StartOver() : Error("the input must start over") {}
};

/// This exception unwinds a stage after its input has failed or been interrupted. Do not swallow
/// it.
class HEADRACE_API Cancelled : public std::exception {
 public:
  const char* what() const noexcept override { return "cancelled"; }
};

}  // namespace headrace
