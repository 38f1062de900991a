#pragma once

// The two kinds of data file. Each reader fills the parameters that the file has, and returns the file's other names.
// Both throw FileError, with the place of the fault.

#include <span>
#include <string>
#include <vector>

#include "cli/data_part.hpp"
#include "cli/data_values.hpp"
#include "modelc/network/source.hpp"

namespace modelc::cli {

/// `skipped` lines have been cut out below the header.
std::vector<std::string> ReadCsvData(const network::Source& source, std::span<Values> values, char decimal_mark,
                                     std::int64_t skipped = 0);
/// The arrays get only this rank's rows. The ranks call it together.
std::vector<std::string> ReadCsvPart(SplitFile& file, std::span<Values> values, char decimal_mark, const Ranks& ranks);
/// Whether a cell of this one line names a column of one of the values.
bool IsCsvHeader(const network::Source& line, std::span<const Values> values);
std::vector<std::string> ReadJsonData(const network::Source& source, std::span<Values> values);

}  // namespace modelc::cli
