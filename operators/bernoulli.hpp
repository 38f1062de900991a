#pragma once

#include "modelc/operators/factor.hpp"
#include "modelc/runtime/kernel/scalar_families.hpp"

namespace modelc::operators {

struct BernoulliDensity {
  template <typename T>
  MODELC_INLINE static T LogDensity(T sample, T probability) {
    return kernel::Select<T>(probability >= 0 && probability <= 1,
                             kernel::Log(kernel::Select<T>(sample != 0, probability, 1 - probability)),
                             -kernel::kInfinity);
  }

  static constexpr Function kFunction{
      "Bernoulli", Function::Kind::kDistribution, {{"sample", Domain::kBool}, {"probability", Domain::kUnit}}};
};
MODELC_REGISTER(BernoulliDensity);

struct BernoulliConjugate {
  template <typename T>
  MODELC_INLINE static kernel::BetaMessage<T> ToProbability(T sample) {
    return {sample, 1 - sample};
  }
  MODELC_INLINE static double AverageLog(double sample, const kernel::BetaMoments& probability) {
    return sample != 0 ? probability.log : probability.log_rest;
  }
  template <typename T>
  MODELC_INLINE static T LogAverage(T sample, const kernel::BetaMessage<T>& probability) {
    const auto [ones, zeros] = probability;
    return kernel::Log((kernel::Select<T>(sample != 0, ones, zeros) + 1) / (ones + zeros + 2));
  }

  static constexpr Factor kFactor{
      "Bernoulli", Style::kMeanField, {{"Sample"}, {"Probability", Family::kBeta}}, true, true};
};
MODELC_REGISTER(BernoulliConjugate);

/// A random sample, for a probability with the cavity Beta(a, b).
struct BernoulliFromBeta {
  template <typename W, typename T>
  MODELC_INLINE static Weights<2, W> ToSample(const kernel::BetaMessage<T>& probability) {
    const T a = Count(probability.ones);
    const T b = Count(probability.zeros);
    const T scale = 1 / (a + b);
    return {{W(b * scale), W(a * scale)}};
  }

  /// If the sample is true with the chance p = 1 - q, the tilted probability is p Beta(a + 1, b) + q Beta(a, b + 1).
  /// The Beta with its moments has (a + p, b + q) times 1 - loss. If `keep_proper`, neither count falls. An improper
  /// cavity gets a flat message, and so shows in the belief.
  template <typename T, typename W>
  MODELC_INLINE static kernel::BetaMessage<T> ToProbability(const Weights<2, W>& sample,
                                                            const kernel::BetaMessage<T>& probability,
                                                            bool keep_proper) {
    const T a = Count(probability.ones);
    const T b = Count(probability.zeros);
    const Weights<2, W> chances = Normalised(Product(sample, Weights<2, W>{{W(b), W(a)}}));
    const T p = kernel::Linear(chances[1]);
    const T q = kernel::Linear(chances[0]);
    T loss = p * q * (a + b + 2) / ((a + p) * (b + q) + p * q * (a + b + 1));
    if (keep_proper) loss = kernel::Min(loss, kernel::Min(p / (a + p), q / (b + q)));
    const auto sound = kernel::Min(probability.ones, probability.zeros) > -1 && p >= 0;
    return {kernel::Select<T>(sound, p - (a + p) * loss, 0), kernel::Select<T>(sound, q - (b + q) * loss, 0)};
  }

  static constexpr Factor kFactor{"Bernoulli",
                                  Style::kMessages,
                                  {{"Sample", Family::kBool}, {"Probability", Family::kBeta, Use::kProjected}},
                                  false,
                                  true};

 private:
  template <typename T>
  MODELC_INLINE static T Count(T power) {
    return kernel::Max(power + 1, 1e-16);
  }
};
MODELC_REGISTER(BernoulliFromBeta);

}  // namespace modelc::operators
