// Sorts the DICOM files of a folder into inputs.
#pragma once

#include <headrace/series_finder.hpp>
#include <vector>

#include "dicom_file.hpp"

namespace headrace::dicom {

/// Groups a folder's files by series. A file that is not a slice joins its own series, or else the
/// first one, whose reader skips it with a warning. A damaged file of unknown series joins every
/// series, since it may be the last slice of any of them. A file that stands alone is an input
/// of its own. Beside other inputs it keeps its file name, so that it does not change their names.
std::vector<SeriesGroup> group_series(const Files& files);

}  // namespace headrace::dicom
