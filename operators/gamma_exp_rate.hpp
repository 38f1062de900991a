#pragma once

#include "modelc/operators/poisson_exp.hpp"

namespace modelc::operators {

/// EP for a known sample ~ Gamma(shape, exp(x)) with a known shape, as for survival times. It is shape / sample times
/// the Poisson factor of x + log(sample) for the count `shape`.
struct GammaExpRate {
  template <typename T>
  static kernel::Tilted<T, 3> Tilt(T sample, T shape, const GaussianMessage<T>& log_rate) {
    const T log_sample = kernel::Log(kernel::Max(sample, 1e-300));
    const auto& [location, weight, spread] = log_rate;
    const auto count = PoissonExp::Tilt<T>(shape, {location + log_sample * weight, weight, spread});
    const auto outside = sample < 0 || (sample == 0 && shape != 1);
    return {{{sample, T{}}, {shape, T{}}, {count.of[1].mean - log_sample, count.of[1].variance}},
            kernel::Select<T>(outside, -kernel::kInfinity, count.log_average + kernel::Log(shape) - log_sample),
            count.proper};
  }

  static constexpr Factor kFactor{
      "Gamma", Style::kTilted, {{"Sample"}, {"Shape"}, {"LogRate", Family::kGaussian, Use::kProjected, "Exp"}},
      true,    true,           false,
      1};
};
MODELC_REGISTER(GammaExpRate);

}  // namespace modelc::operators
