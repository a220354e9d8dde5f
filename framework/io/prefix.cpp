#include "io/prefix.hpp"

#include <dlfcn.h>

namespace headrace {

const std::filesystem::path& prefix() {
  static const std::filesystem::path found = [] {
    static const char in_this_library = 0;
    Dl_info library{};
    dladdr(&in_this_library, &library);
    return std::filesystem::canonical(library.dli_fname).parent_path().parent_path();
  }();
  return found;
}

}  // namespace headrace
