#pragma once

#include "modelc/ground/sites.hpp"
#include "modelc/weighted_sample.hpp"

namespace modelc::detail {

/// Whether some of the terms come of a division by what can have either sign, and so in theory have no mean.
bool DivideThroughZero(ground::Sites& sites, std::span<const ground::Term> terms);

/// Whether the term can have a tail that falls as a power, and its samples show one so heavy that it has no variance.
bool LacksMoments(ground::Sites& sites, const ground::Term& term, const WeightedSample& sample);

}  // namespace modelc::detail
