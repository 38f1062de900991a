#pragma once

#include <cstdint>
#include <vector>

#include "modelc/runtime/crew.hpp"
#include "modelc/runtime/mean_field/sweeper.hpp"

namespace modelc::runtime {

struct Sampling {
  std::uint64_t seed;
  int chains;
  double effective_samples;
  int draws;  ///< Of each chain. If zero, as many as the effective samples and R-hat need.
  int most_draws;
};

/// Some of the draws of each kept variable, evenly spaced and in the same order for all: draw by draw, then element by
/// element, then entry by entry. A discrete element is the position of its state.
using Draws = std::vector<std::vector<double>>;

/// Samples in rounds of growing length, each of which is the burn-in of the next. Leaves the moments of the last round
/// in the beliefs of the kept variables.
Ending RunGibbs(Crew& crew, Sweeper& sweeper, const Sampling& sampling, Draws& draws);

}  // namespace modelc::runtime
