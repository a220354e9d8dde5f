#include "module/module.hpp"

#include "module/functions.hpp"

NB_MODULE(_core, module) {
  using namespace headrace::python;
  nb::set_leak_warnings(false);  // A run that is open at exit keeps its objects.
  module.attr("version") = HEADRACE_VERSION;
  bind_errors(module);
  bind_array(module);
  bind_rows(module);
  bind_pipeline(module);
  bind_run(module);
  bind_search(module);
  bind_commands(module);
  interpreter().lend_function = lend_function_of_file;
}
