#pragma once

#include <headrace/embed.hpp>

#include "batch/installation.hpp"
#include "runtime/engine.hpp"

namespace headrace {

struct Host::Parts {
  explicit Parts(HostSettings its_settings)
      : settings(std::move(its_settings)),
        gpu(choose_device(settings.device).gpu),
        engine({gpu, settings.threads}) {}

  HostSettings settings;
  std::shared_ptr<Gpu> gpu;
  Engine engine;
};

}  // namespace headrace
