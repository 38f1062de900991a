#pragma once

#include "modelc/operators/factor.hpp"
#include "modelc/runtime/kernel/scalar_families.hpp"
#include "modelc/runtime/kernel/support.hpp"

namespace modelc::operators {

/// The number of successes in independent trials.
struct BinomialDensity {
  template <typename T>
  static T LogDensity(T sample, T trials, T probability) {
    const T failures = trials - sample;

    return kernel::OnSupport(sample >= 0 && kernel::IsAtLeastZero(failures) && kernel::IsChance(probability),
                             LogWays(sample, failures) + kernel::LogPowers(probability, sample, failures));
  }
  template <typename T>
  static T LogWays(T successes, T failures) {
    const T fewer = kernel::Min(successes, failures);
    return kernel::LogRising(kernel::Max(successes, failures) + 1, fewer) - kernel::LogGamma(fewer + 1);
  }

  static constexpr Function kFunction{
      "Binomial",
      Function::Kind::kDistribution,
      {{"sample", Domain::kCount}, {"trials", Domain::kCount}, {"probability", Domain::kUnit}},
      1};
};
MODELC_REGISTER(BinomialDensity);

struct BinomialConjugate {
  template <typename T>
  MODELC_INLINE static kernel::BetaMessage<T> ToProbability(T sample, T trials) {
    return {kernel::Max(sample, 0), kernel::Max(trials - sample, 0)};
  }
  static double AverageLog(double sample, double trials, const kernel::BetaMoments& probability) {
    if (sample < 0 || sample > trials) return -kernel::kInfinity;
    return Dot(ToProbability(sample, trials), probability) + BinomialDensity::LogWays(sample, trials - sample);
  }
  /// The beta-binomial probability.
  template <typename T>
  [[gnu::noinline]] static T LogAverage(T sample, T trials, const kernel::BetaMessage<T>& probability) {
    const auto [ones, zeros] = ToProbability(sample, trials);
    const T a = probability.ones + 1;
    const T b = probability.zeros + 1;
    return kernel::OnSupport(sample >= 0 && sample <= trials,
                             BinomialDensity::LogWays(ones, zeros) + kernel::LogRising(a, ones) +
                                 kernel::LogRising(b, zeros) - kernel::LogRising(a + b, ones + zeros));
  }

  static constexpr Factor kFactor{
      "Binomial", Style::kMeanField, {{"Sample"}, {"Trials"}, {"Probability", Family::kBeta}}, true, true};
};
MODELC_REGISTER(BinomialConjugate);

}  // namespace modelc::operators
