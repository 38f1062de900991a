#pragma once

#include "modelc/density/target.hpp"
#include "modelc/runtime/hamiltonian/laplace.hpp"

namespace modelc::density {

/// Climbs from each of the starts, and returns chains at the mode with the most mass. With `must_be_alone`, there are
/// none unless a second start comes near that mass, and all that do have the same values, under any labels.
std::optional<runtime::LaplaceChains> FitHighestMode(ground::Sites& sites, Target& target,
                                                     const runtime::LogDensity& density, std::span<const double> starts,
                                                     Rng rng, bool must_be_alone);

}  // namespace modelc::density
