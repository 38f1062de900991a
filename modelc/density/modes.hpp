#pragma once

#include "modelc/density/target.hpp"
#include "modelc/runtime/hamiltonian/laplace.hpp"

namespace modelc::density {

struct HighestMode {
  std::optional<runtime::LaplaceChains> chains;
  bool has_twins = false;  ///< Other labellings have about as much mass.
};

/// Climbs from each of the starts, to the mode with the most mass. If it is `checked`, there are no chains unless a
/// second start comes near that mass, and all that do have the same values, under any labels.
HighestMode FitHighestMode(ground::Sites& sites, Target& target, const runtime::LogDensity& density,
                           std::span<const double> starts, Rng rng, bool checked);

}  // namespace modelc::density
