#pragma once

#include "modelc/ground/sites.hpp"

namespace modelc::density {

/// In a series written as `x = r * x + noise`, each state is a formula of all the earlier noise. This finds the states
/// that can take the place of their own noise as unknowns: that is a Gaussian draw which only the state reads, with a
/// multiple that is never zero.
///
/// `readers` says how often the densities read each term. It returns the term of the noise by that of each state.
std::unordered_map<int, int> FindInnovations(ground::Sites& sites, std::vector<float> readers);

}  // namespace modelc::density
