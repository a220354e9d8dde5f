// Declares the parts of the extension module `headrace._core`. Unless a function says otherwise,
// its caller holds Python's lock.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include <headrace/report.hpp>
#include <string_view>

namespace headrace::python {

namespace nb = nanobind;

void bind_array(nb::module_& module);
void bind_commands(nb::module_& module);
void bind_errors(nb::module_& module);
void bind_pipeline(nb::module_& module);
void bind_rows(nb::module_& module);
void bind_run(nb::module_& module);
void bind_search(nb::module_& module);

/// Frees Python's lock until the scope ends.
class Unlocked {
 public:
  Unlocked() = default;
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  /// While Python shuts down, it ends a daemon thread that asks for the lock by unwinding its
  /// stack, which would abort the process here. Such a thread sleeps until the process has gone.
  ~Unlocked() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      for (;;) pause();
    }
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

/// Text may hold a file's name, which need not be UTF-8. These two keep such bytes, as `os` does.
inline nb::str str_of(std::string_view text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape"));
}
inline std::string text_of(nb::handle text) {
  const auto bytes =
      nb::steal<nb::bytes>(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape"));
  if (!bytes.is_valid()) throw nb::python_error();
  return {bytes.c_str(), bytes.size()};
}

/// Returns the attribute `name` of a module of the package.
inline nb::object from_package(const char* module, const char* name) {
  return nb::module_::import_(("headrace." + std::string(module)).c_str()).attr(name);
}

/// Keeps an object for C++ code, which may let go of it on any thread.
inline std::shared_ptr<const nb::object> share(nb::object object) {
  return {new nb::object(std::move(object)), [](const nb::object* held) {
            const nb::gil_scoped_acquire lock;
            delete held;
          }};
}

/// Returns the arguments of the package's `Report`.
nb::dict dict_of(const RunReport& report);

}  // namespace headrace::python
