#pragma once

#include <cmath>
#include <numbers>

namespace modelc {

inline double Normal(double x, double mean, double variance) {
  return std::exp(-0.5 * (x - mean) * (x - mean) / variance) / std::sqrt(2 * std::numbers::pi * variance);
}

/// Kalman's filter, for readings with the variance 1.
struct Filtered {
  double log_evidence = 0;
  double mean = 0;
  double variance = 0;

  void Step(double slope, double noise, double y) {
    mean *= slope;
    variance = slope * slope * variance + noise;
    log_evidence += std::log(Normal(y, mean, variance + 1));
    mean += variance / (variance + 1) * (y - mean);
    variance /= variance + 1;
  }
};

}  // namespace modelc
