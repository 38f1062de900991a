#pragma once

#include <modelc/csoft.hpp>

inline double Normal(double mean = 0, double variance = 1) { return random(modelc::Gaussian(mean, variance)); }
inline bool Coin(double probability = 0.5) { return random(modelc::Bernoulli(probability)); }
inline int Die(int sides) { return random(modelc::Discrete::Uniform(sides)); }
