// These are libFuzzer's entry points. HEADRACE_FUZZ names the target.
#include <pthread.h>

#include <csignal>
#include <cstdint>
#include <cstdlib>

#include "fuzz/targets.hpp"

namespace {

const char* target() {
  const char* name = std::getenv("HEADRACE_FUZZ");
  return name != nullptr ? name : "";
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*words*/) {
  headrace::fuzz::prepare(target());
  // GDCM may abort in the DICOM reader's child process, which exists to contain such crashes.
  return pthread_atfork(nullptr, nullptr, [] { static_cast<void>(std::signal(SIGABRT, SIG_DFL)); });
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  headrace::fuzz::feed(target(), std::string(data, data + size));
  return 0;
}
