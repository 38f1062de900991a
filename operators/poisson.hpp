#pragma once

#include "modelc/operators/factor.hpp"
#include "modelc/operators/negative_binomial.hpp"
#include "modelc/runtime/kernel/scalar_families.hpp"
#include "modelc/runtime/kernel/support.hpp"

namespace modelc::operators {

/// The probability rate^sample exp(-rate) / sample!, which as a function of the rate is a Gamma density.
struct PoissonDensity {
  template <typename T>
  static T LogDensity(T sample, T rate) {
    return kernel::OnSupport(kernel::IsAtLeastZero(sample) && kernel::IsAtLeastZero(rate),
                             kernel::LogStandardGamma(rate, sample + 1));
  }

  static constexpr Function kFunction{
      "Poisson", Function::Kind::kDistribution, {{"sample", Domain::kCount}, {"rate", Domain::kNonNegative}}};
};
MODELC_REGISTER(PoissonDensity);

struct PoissonConjugate {
  template <typename T>
  MODELC_INLINE static kernel::GammaMessage<T> ToRate(T sample) {
    return {kernel::Max(sample, 0), kernel::Splat<T>(1)};
  }
  MODELC_INLINE static double AverageLog(double sample, const kernel::GammaMoments& rate) {
    return sample < 0 ? -kernel::kInfinity : Dot(ToRate(sample), rate) - kernel::LogGamma(sample + 1);
  }
  template <typename T>
  [[gnu::noinline]] static T LogAverage(T sample, const kernel::GammaMessage<T>& rate) {
    return NegativeBinomialDensity::LogDensity(sample, MomentsOf(rate).mean, rate.power + 1);
  }

  static constexpr Factor kFactor{"Poisson", Style::kMeanField, {{"Sample"}, {"Rate", Family::kGamma}}, true, true};
};
MODELC_REGISTER(PoissonConjugate);

}  // namespace modelc::operators
