// Binds the host, and the description of a pipeline.
#include <future>
#include <headrace/embedding.hpp>

#include "module/functions.hpp"

namespace headrace::python {
namespace {

std::map<std::string, std::string> map_of(const nb::dict& texts) {
  std::map<std::string, std::string> map;
  for (const auto& [key, value] : texts) map[text_of(key)] = text_of(value);
  return map;
}

Step step_of(const std::string& use, std::vector<std::string> streams, const nb::dict& ports,
             const nb::dict& options, const std::string& device) {
  return {use, "", map_of(ports), map_of(options), device, std::move(streams)};
}

/// The GPU is started on another thread, so that the caller's keeps the one that it has chosen.
Host make_host(const std::string& device, int threads,
               const std::vector<std::filesystem::path>& plugin_paths) {
  const HostSettings settings{device, threads, {plugin_paths.begin(), plugin_paths.end()}};
  const Unlocked unlocked;
  return std::async(std::launch::async, [&] { return Host(settings); }).get();
}

}  // namespace

void bind_pipeline(nb::module_& module) {
  nb::class_<Host>(module, "Host")
      .def(nb::new_(&make_host))
      .def_prop_ro("device", [](const Host& host) { return name_of(host.device()); })
      .def("release_memory", &Host::release_memory, nb::call_guard<Unlocked>());
  nb::class_<Step>(module, "Step").def(nb::new_(&step_of));
  nb::class_<Pipeline>(module, "Pipeline")
      .def(nb::init<>())
      .def_static("load", [](const std::filesystem::path& file) { return Pipeline::load(file); })
      .def_static("parse", [](const nb::str& yaml) { return Pipeline::parse(text_of(yaml)); })
      .def("set", [](Pipeline& self, const std::string& name,
                     const nb::str& value) { self.set(name, text_of(value)); })
      .def("add",
           [](Pipeline& self, const std::string& name, const Step& step) { self.add(name, step); })
      .def("remove", [](Pipeline& self, const std::string& name) { self.remove(name); })
      .def("allow_starting_over", [](Pipeline& self) { self.allow_starting_over(); })
      .def("add_function",
           [](Pipeline& self, const std::string& name, const Step& step, nb::object make) {
             self.add<CallGiven>(name, step, share(std::move(make)));
           })
      .def("add_inlet",
           [](Pipeline& self, const Host& host, const std::string& name, const std::string& kind,
              nb::object batches, const VolumeLayout& geometry) {
             add_inlet(self, host.device(), {name, kind, supply_of(std::move(batches)), geometry});
           });
}

}  // namespace headrace::python
