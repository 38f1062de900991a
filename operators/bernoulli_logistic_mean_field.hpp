#pragma once

#include "modelc/operators/density.hpp"
#include "modelc/runtime/kernel/special.hpp"

namespace modelc::operators {

/// A known sample ~ Bernoulli(logistic(x)). Its log is one smooth function of x, which is averaged numerically.
struct BernoulliLogisticMeanField {
  static kernel::GaussianNatural ToLogOdds(double sample, const kernel::GaussianMoments& log_odds) {
    return Density::Gradient<0>(Term{sample}, kernel::Landmarks(0).Plain(), log_odds);
  }
  static double AverageLog(double sample, const kernel::GaussianMoments& log_odds) {
    if (log_odds.variance == 0) return Term{sample}(log_odds.mean);
    return Density::Average(Term{sample}, kernel::Landmarks(0).Plain(), log_odds);
  }

  static constexpr Factor kFactor{
      "Bernoulli", Style::kMeanField, {{"Sample"}, {"LogOdds", Family::kGaussian, Use::kProjected, "Logistic"}}};

 private:
  struct Term {
    double sample;

    template <typename T>
    MODELC_INLINE T operator()(T log_odds) const {
      return -kernel::LogOnePlusExp(sample != 0 ? -log_odds : log_odds);
    }
  };
};
MODELC_REGISTER(BernoulliLogisticMeanField);

}  // namespace modelc::operators
