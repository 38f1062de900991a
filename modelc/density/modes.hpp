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

struct GuidedMode {
  /// Against the first start.
  enum class Place : std::uint8_t { kThere, kBeside, kFarAbove };

  std::optional<runtime::LaplaceChains> chains;
  Place place = Place::kThere;
};

/// The mode at the first start, unless another start shows that to be a poor fit and not only another labelling. The
/// others are tried while it `can_afford` them.
GuidedMode FitGuidedMode(ground::Sites& sites, Target& target, const runtime::LogDensity& density,
                         std::span<const double> starts, Rng rng, const std::function<bool()>& can_afford);

}  // namespace modelc::density
