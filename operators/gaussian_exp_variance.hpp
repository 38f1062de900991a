#pragma once

#include "modelc/operators/poisson_exp.hpp"

namespace modelc::operators {

/// EP for a known sample ~ N(mean, exp(x)) with a known mean, as in stochastic volatility. With c half the squared gap,
/// it is a multiple of the Poisson factor of log(c) - x for the count 1/2.
struct GaussianExpVariance {
  template <typename T>
  static kernel::Tilted<T, 3> Tilt(T sample, T mean, const GaussianMessage<T>& log_variance) {
    constexpr double kLogTwo = 0.6931471805599453;
    const T log_c = 2 * kernel::Log(kernel::Max(kernel::Abs(sample - mean), 1e-150)) - kLogTwo;
    const auto& [location, weight, spread] = log_variance;
    const auto count = PoissonExp::Tilt<T>(kernel::Splat<T>(0.5), {log_c * weight - location, weight, spread});
    // Gamma(3 / 2) over the root of 2 pi is 2^(-3 / 2).
    return {{{sample, T{}}, {mean, T{}}, {log_c - count.of[1].mean, count.of[1].variance}},
            count.log_average - 0.5 * log_c - 1.5 * kLogTwo,
            count.proper};
  }

  static constexpr Factor kFactor{
      "Gaussian", Style::kTilted, {{"Sample"}, {"Mean"}, {"LogVariance", Family::kGaussian, Use::kProjected, "Exp"}},
      true,       true,           false,
      1};
};
MODELC_REGISTER(GaussianExpVariance);

}  // namespace modelc::operators
