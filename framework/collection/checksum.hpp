// These functions compute the checksums that run.json records, which are 128-bit XXH3 hashes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace headrace {

std::string checksum_of_text(std::string_view text);
std::string checksum_of_file(const std::filesystem::path& file,
                             std::uint64_t most_bytes = UINT64_MAX);

inline constexpr std::uint64_t end_bytes = 64U << 10U;
/// Returns a checksum of the file's first and last `end_bytes`, which is cheap for any size.
std::string checksum_of_ends(const std::filesystem::path& file, std::uint64_t size);

/// Returns whether `whole` begins with all the bytes of `part`.
bool is_prefix_of(const std::filesystem::path& part, const std::filesystem::path& whole);

}  // namespace headrace
