#pragma once

#include "modelc/runtime/kernel/scalar_families.hpp"
#include "modelc/runtime/kernel/weights.hpp"

namespace modelc::kernel {

/// The message that gives a Gaussian with this cavity the moments `x`.
template <typename T>
MODELC_INLINE GaussianMessage<T> Projected(const Moments<T>& x, const GaussianMessage<T>& cavity, bool keep_proper) {
  const auto flat = cavity.spread == 0 || x.variance == kInfinity;
  T ratio = x.variance / cavity.spread;
  if (keep_proper) ratio = Select<T>(ratio * cavity.weight > 1, 1 / cavity.weight, ratio);
  return {Select<T>(flat, 0, x.mean - ratio * cavity.location), Select<T>(flat, 0, 1 - ratio * cavity.weight),
          Select<T>(flat, 1, ratio * cavity.spread)};
}

template <ExponentialFamily M>
M Projected(const Moments<double>& x, const M& cavity, bool keep_proper) {
  return x.variance == kInfinity ? M{} : Projected(Spread<1>{{x.mean}, x.variance}, cavity, keep_proper);
}

/// The cavities of a row of an array. An operator may overwrite them, and so keep what it has to say to each.
template <typename Message>
struct Terms {
  Message* of;
  Index count;

  MODELC_INLINE Message& operator[](Index i) const { return of[i]; }
};

/// The log of a weight, taken only if it is read. A compiler cannot drop one that is stored beside an array.
template <typename W>
struct LogOf {
  W weight;

  MODELC_INLINE operator double() const { return Log(weight); }  // NOLINT(google-explicit-constructor)
};

/// Sets `posterior` to the normalised product of two messages. Returns the log of their overlap.
template <int kStates, typename W>
MODELC_INLINE LogOf<W> Condition(const Weights<kStates, W>& a, const Weights<kStates, W>& b,
                                 Weights<kStates, double>& posterior) {
  const Weights<kStates, W> product = Product(a, b);
  const W total = Total(product);
  const W scale = total == W{} ? W{} : Splat<W>(1.0) / total;
  for (int i = 0; i < kStates; ++i) posterior[i] = Linear(product[i] * scale);
  return {total};
}

/// The moments of each scalar argument under a factor times its cavities.
template <typename T, int kArguments>
struct Tilted {
  /// By argument. A point mass keeps its value, and an argument with no finite variance gets an infinite one.
  Moments<T> of[kArguments];
  /// The log of the factor's average under the normalised cavities. The cavity of an argument that the factor defines
  /// may be flat or improper, so unless it is a point mass it is scaled to be 1 at that argument's tilted mean.
  T log_average;
  /// False if the average does not exist, as where an input's cavity is flat or improper. The rest is then unset.
  bool proper = true;

  /// The message to an argument.
  template <int kArgument, typename Message>
  MODELC_INLINE Message To(const Message& cavity, const Settings& settings) const {
    return Projected(of[kArgument], cavity, settings.keep_proper);
  }
};

/// The same for a random boolean sample and one Gaussian.
template <typename W, typename T>
struct Outcomes {
  Weights<2, W> chances;
  Moments<T> parameter;
  T log_average;
  bool proper = true;

  /// `tilt(outcome)` gives the Tilted for a known sample.
  template <typename Function>
  MODELC_INLINE Outcomes(const Weights<2, W>& sample, Function tilt) {
    Moments<T> given[2];
#pragma GCC unroll 1
    for (int outcome = 0; outcome < 2; ++outcome) {
      const Tilted<T, 2> part = tilt(Splat<T>(outcome));
      proper &= part.proper;
      chances[outcome] = WeightFromLog<W>(part.log_average);
      given[outcome] = part.of[1];
    }
    const Weights<2, W> weights = Product(sample, chances);
    const W total = Total(weights);
    const T no = Linear(weights[0] / total);
    const T yes = Linear(weights[1] / total);
    const T gap = given[1].mean - given[0].mean;
    parameter = {given[0].mean + yes * gap, no * given[0].variance + yes * (given[1].variance + no * gap * gap)};
    log_average = Log(total);
  }

  template <int kArgument, typename Message>
  MODELC_INLINE Message To(const Message& cavity, const Settings& settings) const {
    if constexpr (kArgument == 0) {
      return chances;
    } else {
      return Projected(parameter, cavity, settings.keep_proper);
    }
  }
};

/// State i of the result is state i + `shift` of `a`, or has the weight `rest` if there is none.
template <int kTo, int kFrom, typename W>
Weights<kTo, W> Renumbered(const Weights<kFrom, W>& a, Index shift, W rest) {
  Weights<kTo, W> result;
  for (Index i = 0; i < kTo; ++i) result[i] = i + shift >= 0 && i + shift < kFrom ? a[i + shift] : rest;
  return result;
}

}  // namespace modelc::kernel
