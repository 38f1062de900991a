#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "modelc/runtime/distributions/rng.hpp"

namespace modelc::runtime {

/// The log of the mean of the exponentials, and those scaled to sum to one.
double Normalise(std::span<const double> log_weights, std::vector<double>& shares);
/// Evenly spaced points with one random offset, which copies each particle within one of its due.
std::vector<std::uint32_t> Systematic(std::span<const double> shares, Rng& rng);
double EffectiveNumber(std::span<const double> shares);

}  // namespace modelc::runtime
