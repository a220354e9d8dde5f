#pragma once

#include "collection/result_list.hpp"

namespace headrace {

/// Writes index.html, which links every result, and returns its path. A page that is not as
/// Headrace wrote it stays.
std::filesystem::path write_index_page(const std::filesystem::path& output, const ResultList& found,
                                       const std::string& totals);

}  // namespace headrace
