#pragma once

#include <span>
#include <vector>

#include "modelc/runtime/exact/conditionals.hpp"

namespace modelc::runtime {

/// The leading term of what EP misses of the log evidence is a sixth of the sum, over all pairs of sites, of their
/// `thirds` times the cube of their covariance. A third is a third cumulant over the cube of a variance, and the sites
/// are the last of the squares.
///
/// Returns the parts of that sum, one for each place where pairs meet. Covariances are followed along a forest of the
/// other squares, with all else held fixed. That is exact for independent groups and for a chain, and otherwise mostly
/// too little.
std::vector<double> SumPairsOfSkews(const Squares& squares, std::span<const double> thirds);

}  // namespace modelc::runtime
