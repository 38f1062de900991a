#pragma once

#include "modelc/operators/factor.hpp"
#include "modelc/runtime/kernel/truncation.hpp"

namespace modelc::operators {

/// result = value > 0.
struct IsPositive {
  /// For a known result. It is long enough to be compiled once for all the kernels that call it.
  template <typename T>
  [[gnu::noinline]] static GaussianMessage<T> ToValue(T result, const GaussianMessage<T>& value) {
    const kernel::Moments<T> x = MomentsOf(value);
    const kernel::Truncation<T> kept = Keep(result, x);
    return UnlessDegenerate(x, (x.mean > 0) == (result != 0), MessageFor(x, kept.mean, kept.shrink));
  }

  /// For a random result: matches the moments of the mixture of the two halves. That can be wider than the cavity,
  /// which makes the message improper unless `keep_proper`.
  template <typename T, typename W>
  static GaussianMessage<T> ToValue(const Weights<2, W>& result, const GaussianMessage<T>& value, bool keep_proper) {
    const kernel::Moments<T> x = MomentsOf(value);
    const kernel::Truncation<T> below = Keep(T{}, x);
    const kernel::Truncation<T> above = Keep(kernel::Splat<T>(1), x);
    const T log_odds = (kernel::Log(result[1]) + above.LogMass()) - (kernel::Log(result[0]) + below.LogMass());
    const T odds_against = kernel::Exp(kernel::Max(-kernel::Abs(log_odds), -300.0));
    const T major = 1 / (1 + odds_against);
    const T up = kernel::Select<T>(log_odds > 0, major, odds_against * major);
    const T down = kernel::Select<T>(log_odds > 0, odds_against * major, major);
    const T gap = above.mean - below.mean;
    T shrink = up * above.shrink + down * below.shrink + up * down * gap * gap / x.variance;
    if (keep_proper) shrink = kernel::Min(shrink, 1);
    const auto allowed = kernel::Select<W>(x.mean > 0, result[1], result[0]) != W{};
    return UnlessDegenerate(x, allowed, MessageFor(x, up * above.mean + down * below.mean, shrink));
  }

  template <typename W, typename T>
  static Weights<2, W> ToResult(const GaussianMessage<T>& value) {
    return {{kernel::WeightFromLog<W>(LogAverage(T{}, value)),
             kernel::WeightFromLog<W>(LogAverage(kernel::Splat<T>(1), value))}};
  }

  /// For a known result.
  template <typename T>
  static T LogAverage(T result, const GaussianMessage<T>& value) {
    const kernel::Moments<T> x = MomentsOf(value);
    const T of_point = kernel::Select<T>((x.mean > 0) == (result != 0), 0, -kernel::kInfinity);
    const T of_spread =
        kernel::Select<T>(x.variance == kernel::kInfinity, __builtin_log(0.5), Keep(result, x).LogMass());
    return kernel::Select<T>(x.variance == 0, of_point, of_spread);
  }

  static constexpr Factor kFactor{"IsPositive",
                                  Style::kMessages,
                                  {{"Result", Family::kBool}, {"Value", Family::kGaussian, Use::kProjected}},
                                  true,
                                  true,
                                  false,
                                  0};

 private:
  /// The half of `x` that gives `result`.
  template <typename T>
  MODELC_INLINE static kernel::Truncation<T> Keep(T result, const kernel::Moments<T>& x) {
    const T sign = 2 * result - 1;
    kernel::Truncation<T> kept = kernel::TruncateBelowZero<T>({sign * x.mean, x.variance});
    kept.mean *= sign;
    return kept;
  }
};
MODELC_REGISTER(IsPositive);

}  // namespace modelc::operators
