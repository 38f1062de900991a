#pragma once

// Special functions of a double or a pack, without branches. Each is good to about 1e-14, relative to the larger of
// the result and 1 near the zeros of LogGamma and Digamma, and none raises the underflow or overflow flag on its way to
// an ordinary result.

#include "modelc/runtime/kernel/pack.hpp"

namespace modelc::kernel {

/// exp(x) for any x. It is 0 below -708, where subnormal numbers begin, and reaches 0 or infinity without a flag.
template <typename T>
MODELC_INLINE T ExpAnywhere(T x) {
  constexpr double kLargest = 709.782712893383;
  const auto high = x > 709;
  const T inside = Exp(Min(Max(x, -708.0), kLargest) - Select<T>(high, 1, 0)) * Select<T>(high, 2.718281828459045, 1);
  return Select<T>(x < -708, 0, Select<T>(x > kLargest, kInfinity, inside));
}

/// exp(x) - 1.
template <typename T>
MODELC_INLINE T Expm1(T x) {
  constexpr double kSeries[] = {1.0,       1.0 / 2,    1.0 / 6,     1.0 / 24,    1.0 / 120,
                                1.0 / 720, 1.0 / 5040, 1.0 / 40320, 1.0 / 362880};
  const auto small = Abs(x) < 0.125;
  return Select<T>(small, x * Polynomial(kSeries, Select<T>(small, x, 0)), ExpAnywhere(x) - 1);
}

/// log(1 + x).
template <typename T>
MODELC_INLINE T Log1p(T x) {
  // The second term restores what rounding took from the sum.
  const T sum = 1 + x;
  return Log(sum) + Select<T>(Abs(x) < 1, (x - (sum - 1)) / sum, 0);
}

/// exp(-|x|).
template <typename T>
MODELC_INLINE T LesserOdds(T x) {
  return Select<T>(Abs(x) > 708, 0, Exp(Max(-Abs(x), -708.0)));
}

/// log(1 + u), for u from 0 to 1.
template <typename T>
MODELC_INLINE T Log1pOfOdds(T u) {
  // log(1 + u) = 2 atanh(s) = 2 s + s^3 f(s^2) for s = u / (2 + u), which is at most 1/3. This is a Chebyshev fit of f.
  constexpr double kFit[] = {0.6666666666666697,  0.39999999999560126, 0.2857142867666099,
                             0.22222212557929713, 0.18182261108419745, 0.15373274876358003,
                             0.135023424717571,   0.10322669270499082, 0.1687070066109721};
  const T twice = u * (2 / (2 + u));
  const T s = 0.5 * Max(twice, 1e-20);  // So that its powers cannot underflow.
  return twice * (1 + 0.5 * (s * s) * Polynomial(kFit, s * s));
}

/// log(1 + exp(x)).
template <typename T>
MODELC_INLINE T LogOnePlusExp(T x) {
  if constexpr (kLanes<T> == 1) {
    return Max(x, 0) + Log1p(ExpAnywhere(-Abs(x)));
  } else {
    return Max(x, 0) + Log1pOfOdds(LesserOdds(x));
  }
}

/// x log(y), which is 0 wherever x is, as the limit of a density at the edge of its domain needs.
template <typename T>
MODELC_INLINE T TimesLog(T x, T y) {
  return Select<T>(x == 0, 0, x * Log(y));
}

/// An argument of the Gamma function, raised to at least 8, from where the asymptotic series reach full precision.
///
/// Gamma(x) = Gamma(x + 8) / (x (x + 1) ... (x + 7)). Factors from opposite ends multiply to p, p + 6, p + 10 and
/// p + 12, for p = x (x + 7), and each such pair sums to 2 x + 7.
template <typename T>
struct RaisedArgument {
  T steps;       ///< 8 or 0.
  T value;       ///< x + steps.
  T reciprocal;  ///< 1 / value, but large enough that its powers cannot underflow.
  T pair;        ///< p.
  T pair_sum;

  MODELC_INLINE static RaisedArgument Of(T x) {
    const T raise = Select<T>(x < 8, 8, 0);
    const T low = Min(x, 8);
    return {raise, x + raise, 1 / Min(x + raise, 1e30), low * (low + 7), 2 * low + 7};
  }

  /// Gamma(value) / Gamma(x).
  MODELC_INLINE T Growth() const { return Select<T>(steps > 0, (pair * (pair + 12)) * ((pair + 6) * (pair + 10)), 1); }

  /// log Gamma(value) less Stirling's (value - 1/2) log(value) - value + log(2 pi) / 2.
  MODELC_INLINE T StirlingError() const {
    constexpr double kSeries[] = {1.0 / 12,   -1.0 / 360,      1.0 / 1260, -1.0 / 1680,
                                  1.0 / 1188, -691.0 / 360360, 1.0 / 156};
    return reciprocal * Polynomial(kSeries, reciprocal * reciprocal);
  }
};

/// log Gamma(x), for x >= 0. It is exactly 0 at 1 and 2, so that a certain count has a log probability of 0.
template <typename T>
MODELC_INLINE T LogGamma(T x) {
  const auto y = RaisedArgument<T>::Of(x);
  const T stirling = (y.value - 0.5) * (Log(y.value) - 1) + (0.5 * (kLogTwoPi - 1) + y.StirlingError());
  return Select<T>(x == 1 || x == 2, 0, stirling - Log(y.Growth()));
}

/// log Gamma(x + n) - log Gamma(x), for x > 0 and x + n > 0, without the cancellation that a large x would cause.
template <typename T>
MODELC_INLINE T LogRising(T x, T n) {
  const auto from = RaisedArgument<T>::Of(x);
  const auto to = RaisedArgument<T>::Of(x + n);
  const T gap = n + (to.steps - from.steps);
  return (from.value - 0.5) * Log1p(gap / from.value) + gap * (Log(to.value) - 1) +
         (to.StirlingError() - from.StirlingError()) - Log(to.Growth() / from.Growth());
}

/// log(Gamma(a) Gamma(b) / Gamma(a + b)), for positive a and b.
template <typename T>
MODELC_INLINE T LogBeta(T a, T b) {
  return LogGamma(Min(a, b)) - LogRising(Max(a, b), Min(a, b));
}

/// log(x^(shape - 1) exp(-x) / Gamma(shape)), for a finite x >= 0. Its three terms would cancel for a large shape, so x
/// is measured against the raised shape y instead.
template <typename T>
MODELC_INLINE T LogStandardGamma(T x, T shape) {
  const auto y = RaisedArgument<T>::Of(shape);
  const T ratio = x / y.value;
  const T rounding = Select<T>(Abs(ratio - 1) < 0.5, ((x - y.value) / y.value - (ratio - 1)) / ratio, 0);
  const T constant = Log(y.Growth()) - (y.steps + 0.5) * Log(y.value) - (0.5 * kLogTwoPi + y.StirlingError());
  return Select<T>(shape == 1, -x, ((shape - 1) * (Log(ratio) + rounding) + (y.value - x)) + constant);
}

/// The derivative of log Gamma(x), for x >= 0.
template <typename T>
MODELC_INLINE T Digamma(T x) {
  constexpr double kSeries[] = {1.0 / 12, -1.0 / 120, 1.0 / 252, -1.0 / 240, 1.0 / 132, -691.0 / 32760, 1.0 / 12};
  const auto y = RaisedArgument<T>::Of(x);
  const T r = y.reciprocal;
  // 1 / x + ... + 1 / (x + 7), over a common denominator.
  const T outer = y.pair * (y.pair + 12);
  const T inner = (y.pair + 6) * (y.pair + 10);
  const T skipped = 2 * y.pair_sum * ((y.pair + 6) * inner + (y.pair + 8) * outer) / (outer * inner);
  return Log(y.value) - (r * (0.5 + r * Polynomial(kSeries, r * r)) + Select<T>(y.steps > 0, skipped, 0));
}

/// The second derivative of log Gamma(x), for x >= 0. It overflows below 1e-154, as 1 / x^2 does.
template <typename T>
MODELC_INLINE T Trigamma(T x) {
  constexpr double kSeries[] = {1.0 / 6,       -1.0 / 30, 1.0 / 42,      -1.0 / 30,    5.0 / 66,
                                -691.0 / 2730, 7.0 / 6,   -3617.0 / 510, 43867.0 / 798};
  const auto y = RaisedArgument<T>::Of(x);
  const T r = y.reciprocal;
  // 1 / u^2 + 1 / w^2, from the sum and the product of u and w.
  const auto squares = [&](double offset) {
    const T scale = 1 / (y.pair + offset);
    return scale * (y.pair_sum * y.pair_sum * scale - 2);
  };
  const T skipped = (squares(12) + squares(10)) + (squares(6) + squares(0));
  return (1 + r * (0.5 + r * Polynomial(kSeries, r * r))) / y.value + Select<T>(y.steps > 0, skipped, 0);
}

/// The w for which w + log(w) = x, for a finite x.
template <typename T>
T WrightOmega(T x) {
  // A guess within 2%, and steps of fourth order by the method of Fritsch, Shafer and Crowley.
  const T y = Max(x, -36.0);
  const T plain = Exp(Min(y, 36.0));
  const T soft = Select<T>(y > 36, y, Log(1 + plain));
  T w = Select<T>(y < -4, plain, soft * (1 - Log(1 + soft) / (2 + soft)));
  for (T change = Splat<T>(1); Any(Abs(change) > 1e-4);) {
    const T newton = (y - w - Log(w)) / (1 + w);
    const T bend = 2 * (1 + w) + (4.0 / 3) * newton;
    change = newton * (bend - newton) / (bend - 2 * newton);
    w += w * change;
  }
  return Any(x < -36) ? Select<T>(x < -36, ExpAnywhere(x), w) : w;
}

}  // namespace modelc::kernel
