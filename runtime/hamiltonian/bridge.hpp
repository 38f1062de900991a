#pragma once

#include "modelc/runtime/hamiltonian/no_u_turn.hpp"

namespace modelc::runtime {

/// Meng and Wong's bridge sampling, for a posterior with one mode. A Gaussian is fitted to the first half of each of
/// the kChains chains, and the second half of each gives one estimate of the log evidence.
std::vector<double> Bridge(const LogDensity& density, std::span<const std::vector<double>> chains, std::size_t size,
                           bool dense, Rng& rng);

}  // namespace modelc::runtime
