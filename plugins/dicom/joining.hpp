// Decides which folders hold parts of one series, and which hold copies of it.
#pragma once

#include <any>
#include <headrace/series_finder.hpp>
#include <span>
#include <vector>

#include "dicom_file.hpp"

namespace headrace::dicom {

/// Returns what `join_parts` needs to know of one folder's slices of a series.
std::any outline_of(std::span<const Header* const> slices);

/// Parts are joined if their slices are alike, lie on one line and stack, and each part has slices
/// that the others lack. Where two have a slice at one position in one phase, it must have one UID.
std::vector<SeriesJoin> join_parts(std::span<const std::any* const> outlines);

}  // namespace headrace::dicom
