#pragma once

#include "modelc/ground/sites.hpp"

namespace modelc::density {

/// The most by which a real's variance would grow if its correlations counted, among separate draws that many rows add
/// up. Message passing treats those as independent.
double VarianceInflation(ground::Sites& sites);

}  // namespace modelc::density
