// Turns the framework's exceptions into the package's.
#include "module/module.hpp"
#include "pipeline/problems.hpp"

namespace headrace::python {
namespace {

void set_error(const char* type_name, const std::exception& error, nb::handle cause = {}) {
  const nb::object type = from_package("_errors", type_name);
  const nb::object raised = type(str_of(error.what()));
  if (cause) raised.attr("__cause__") = cause;
  PyErr_SetObject(type.ptr(), raised.ptr());
}

void set_error_with_cause(const DetailedError& error) {
  try {
    if (error.cause) std::rethrow_exception(error.cause);
  } catch (const nb::python_error& cause) {
    return set_error("Error", error, cause.value());
  }
  set_error("Error", error);
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const UsageError& error) {
    set_error("PipelineError", error);
  } catch (const OutOfMemory& error) {
    set_error("OutOfMemoryError", error);
  } catch (const DetailedError& error) {
    set_error_with_cause(error);
  } catch (const Error& error) {
    set_error("Error", error);
  } catch (const Cancelled& error) {
    set_error("Error", error);
  } catch (const std::system_error& error) {
    set_error("Error", error);
  }
}

}  // namespace

void bind_errors(nb::module_& /*module*/) { nb::register_exception_translator(translate); }

}  // namespace headrace::python
