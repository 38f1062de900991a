#pragma once

#include <cstdint>

#include "modelc/runtime/mean_field/sweeper.hpp"

namespace modelc::runtime {

/// Iterates VMP. Each update raises the bound, and an extrapolation is kept only if the sweep after it does too.
Ending RunVariational(Sweeper& sweeper, const kernel::Settings& settings, std::uint64_t seed);

/// Goes on from a far better fit, if other starts find one. The priors alone lead to a poor one where they put two
/// components in one cluster, and leave a component empty whose prior is much vaguer than the others'.
Ending Refit(Sweeper& sweeper, const kernel::Settings& settings, std::uint64_t seed, const Ending& ending);

}  // namespace modelc::runtime
