#include "module/functions.hpp"

#include <deque>

#include "module/importing.hpp"
#include "module/rows.hpp"
#include "stages/deferred_release.hpp"

namespace headrace::python {
namespace {

/// Does the work under Python's lock, and turns its exception into one that fails the input.
template <class Work>
auto in_python(const Work& work) {
  const nb::gil_scoped_acquire lock;
  release_deferred();
  try {
    return work();
  } catch (const nb::python_error& error) {
    const nb::object texts = from_package("_stage", "describe")(error.value());
    throw DetailedError(text_of(texts[0]), text_of(texts[1]), std::current_exception());
  } catch (const nb::builtin_exception& error) {
    throw Error(error.what());
  }
}

void lend(const std::function<nb::object()>& make, const FunctionUser& use) {
  // The thread keeps one Python state for all its calls, and with it its thread-local values.
  const nb::gil_scoped_acquire state;
  const nb::object function = in_python(make);
  const Unlocked unlocked;
  use([&](SharedRows rows) {
    return in_python([&]() -> std::optional<ForeignRows> {
      const nb::object given = function(Rows(std::move(rows)));
      if (given.is_none()) return std::nullopt;
      if (nb::isinstance<nb::tuple>(given)) {
        throw Error("the function gave a tuple; give an array, or a dict of columns");
      }
      return import_rows(given, Holder::producer);
    });
  });
}

}  // namespace

void lend_function_of_file(const FunctionRequest& request, const FunctionUser& use) {
  const auto load = [&] {
    nb::list arguments;
    for (const std::string& argument : request.arguments) arguments.append(str_of(argument));
    return from_package("_stage", "load")(request.file, str_of(request.name),
                                          str_of(request.data.native()), arguments);
  };
  lend(load, use);
}

void CallGiven::produce(Feed& feed) const {
  lend([&] { return (*make)(); },
       [&](const Function& function) { call_for_each_batch(feed, function); });
}

Supply supply_of(nb::object batches) {
  if (nb::isinstance<nb::list>(batches)) {
    const auto left = std::make_shared<std::deque<ForeignRows>>();
    for (const nb::handle batch : batches) left->push_back(import_rows(batch, Holder::caller));
    return [left]() -> std::optional<ForeignRows> {
      if (left->empty()) return std::nullopt;
      ForeignRows rows = std::move(left->front());
      left->pop_front();
      return rows;
    };
  }
  return [iterator = share(std::move(batches))] {
    return in_python([&]() -> std::optional<ForeignRows> {
      const nb::object batch = nb::steal(PyIter_Next(iterator->ptr()));
      if (PyErr_Occurred() != nullptr) throw nb::python_error();
      if (!batch.is_valid()) return std::nullopt;
      return import_rows(batch, Holder::producer);
    });
  };
}

}  // namespace headrace::python
