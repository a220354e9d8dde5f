// Takes Python's arrays, and dicts of them, as foreign rows.
#pragma once

#include "module/module.hpp"
#include "stages/foreign_array.hpp"

namespace headrace::python {

enum class Holder : std::uint8_t {
  caller,    ///< The caller has promised not to change the arrays during the run.
  producer,  ///< The code that gave the arrays runs again, and may change any that it has kept.
};

/// Raises a TypeError or a ValueError unless the value is an array, or columns of one length. A
/// producer's value must have no reference in C++ but the caller's.
ForeignRows import_rows(nb::handle value, Holder holder);

}  // namespace headrace::python
