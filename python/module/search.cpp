// Calls a stage that takes coordinates, without the threads of a run.
#include "embed/stage_call.hpp"
#include "module/importing.hpp"
#include "module/rows.hpp"
#include "stages/deferred_release.hpp"
#include "stages/inlet.hpp"

namespace headrace::python {
namespace {

/// The arrays all lie on the stage's device. Returns the stage's first output once it is complete.
Rows search(const StageCall& call, const nb::list& given) {
  std::vector<ForeignArray> arrays;
  for (const nb::handle array : given) {
    arrays.push_back(import_rows(array, Holder::caller).arrays.front());
  }
  const auto make_inputs = [&](Context& context, const std::shared_ptr<Stream>& stream) {
    ArrayImporter importer(context, stream);
    std::vector<Item> inputs;
    inputs.reserve(arrays.size());
    for (const ForeignArray& array : arrays) {
      inputs.push_back(Item::of(coordinates_of(importer, array)));
    }
    return inputs;
  };
  SharedRows found;
  const auto take_outputs = [&](Context& context, std::vector<Item> outputs) {
    found = SharedRows::of(context, std::move(outputs.at(0)), 0);
  };
  {
    const Unlocked unlocked;
    const GpuScope scope(arrays.at(0).gpu);
    call({make_inputs, take_outputs});
    if (found.written) found.written->wait();
  }
  release_deferred();
  return Rows(std::move(found));
}

}  // namespace

void bind_search(nb::module_& module) {
  nb::class_<StageCall>(module, "Search")
      .def(nb::init<const Host&, const Pipeline&>())
      .def("__call__", search);
}

}  // namespace headrace::python
