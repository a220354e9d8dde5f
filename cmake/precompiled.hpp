// The headers that are precompiled. None is Headrace's own, so that editing one of those does not
// rebuild everything.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <deque>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <span>
#include <sstream>
#include <string>
#include <thread>
#include <variant>
#include <vector>

// fmt 9's library holds this function, but its header does not say so. Each file that formats into
// a stream or a buffer would take two seconds to compile it again. Clang gives it another symbol.
#if FMT_VERSION >= 90100 && FMT_VERSION < 100000 && defined(FMT_SHARED) && !defined(__clang__)
extern template void fmt::detail::vformat_to(buffer<char>&, string_view, format_args, locale_ref);
#endif
