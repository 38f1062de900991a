#pragma once

#include "modelc/operators/factor.hpp"
#include "modelc/runtime/kernel/scalar_families.hpp"

namespace modelc::operators {

/// result = exp(value).
struct ExpFunction {
  template <typename T>
  static T Value(T value) {
    return kernel::ExpAnywhere(value);
  }

  template <typename T>
  static T Inverse(T result) {
    return kernel::Log(result);
  }

  /// log |d result / d value|.
  template <typename T>
  static T LogSlope(T result) {
    return kernel::Log(result);
  }

  static constexpr Function kFunction{
      "Exp", Function::Kind::kDeterministic, {{"result", Domain::kPositive}, {"value", Domain::kReal}}};
};
MODELC_REGISTER(ExpFunction);

/// A log-normal has its expectations in closed form.
struct ExpMeanField {
  MODELC_INLINE static kernel::GammaMoments ToResult(const kernel::GaussianMoments& value) {
    return {Mean(value), value.mean, 1 / kernel::Expm1(kernel::Abs(value.variance))};
  }
  /// The message's log is power x - rate exp(x). This one has the same expected slope and curvature.
  MODELC_INLINE static kernel::GaussianNatural ToValue(const kernel::GammaNatural& result,
                                                       const kernel::GaussianMoments& value) {
    const double precision = result.rate * Mean(value);
    return {result.power + (value.mean - 1) * precision, precision};
  }

  static constexpr Factor kFactor{
      "Exp", Style::kMeanField, {{"Result", Family::kGamma}, {"Value", Family::kGaussian, Use::kProjected}}};

 private:
  MODELC_INLINE static double Mean(const kernel::GaussianMoments& value) {
    return kernel::ExpAnywhere(value.mean + 0.5 * value.variance);
  }
};
MODELC_REGISTER(ExpMeanField);

}  // namespace modelc::operators
