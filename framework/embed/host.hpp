// Defines the private state of a `Host`.
#pragma once

#include <headrace/embedding.hpp>

#include "collection/installation.hpp"
#include "runtime/engine.hpp"

namespace headrace {

struct Host::Parts {
  explicit Parts(const HostSettings& settings)
      : gpu(choose_device(settings.device).gpu), engine({gpu, settings.threads}) {
    add_plugins(catalog, settings.plugin_paths);
  }

  Catalog catalog;
  std::shared_ptr<Gpu> gpu;
  Engine engine;
};

}  // namespace headrace
