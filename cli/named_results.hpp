#pragma once

#include "cli/named_data.hpp"

namespace modelc::cli {

/// Keeps the results that the directives show, if they show any, and names their indices. A vector or an integer with
/// one more label than it has indices gets a row for each entry or state, unless every row needs its own samples.
std::vector<csoft::Series> NameResults(std::vector<csoft::Series> results, const Directives& directives,
                                       const csoft::Inputs& inputs, const Sources& sources, bool is_sampled);

/// Those of the posterior at a position in the series.
std::vector<int> IndicesOf(const csoft::Series& series, std::size_t position);

}  // namespace modelc::cli
