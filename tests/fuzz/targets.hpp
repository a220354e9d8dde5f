// A way into each parser that Headrace has, for bytes of any kind.
#pragma once

#include <string>
#include <string_view>

namespace headrace::fuzz {

/// "accepted", or "refused: " and the cause. Any exception but an `Error` is a finding, and passes.
std::string feed(std::string_view target, const std::string& bytes);

/// Throws if there is no such target. libFuzzer sees only the plugins that are loaded by its start.
void prepare(std::string_view target);

/// A stream's packets, each after "PKT" and its flags. Before them are the codec and its extradata.
void read_packets(const std::string& bytes);

}  // namespace headrace::fuzz
