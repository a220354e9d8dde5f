// This file writes the page of `headrace status --index`.
#pragma once

#include "collection/result_list.hpp"

namespace headrace {

/// Writes index.html, which links every result, and returns its path. Throws an `Error` if the
/// existing page was edited, or is not Headrace's.
std::filesystem::path write_index_page(const std::filesystem::path& output, const ResultList& found,
                                       const std::string& totals);

}  // namespace headrace
