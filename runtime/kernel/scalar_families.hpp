#pragma once

// Positive reals and probabilities, as natural.hpp describes a family, and the Gaussian in that form.

#include "modelc/runtime/kernel/natural.hpp"
#include "modelc/runtime/kernel/special.hpp"

namespace modelc::kernel {

/// exp(mean_times_precision x - precision x^2 / 2), the message to a Gaussian under VMP.
using GaussianNatural = GaussianBelief<double>;

/// The expectations of a Gaussian. The variance of a known value or a sample is zero.
using GaussianMoments = Moments<double>;

MODELC_INLINE GaussianMoments KnownGaussian(double x) { return {x, -0.0}; }
MODELC_INLINE bool Proper(const GaussianNatural& m) { return m.precision > 0; }
MODELC_INLINE GaussianMoments Expect(const GaussianNatural& m) {
  return {m.mean_times_precision / m.precision, 1 / m.precision};
}
MODELC_INLINE GaussianMoments PointOf(const GaussianNatural& m) { return KnownGaussian(Expect(m).mean); }
inline void Fit(const Spread<1>& x, GaussianNatural& m) { m = {x.mean[0] / x.variance, 1 / x.variance}; }
inline GaussianMoments Draw(const GaussianNatural& m, const Random& random) {
  return KnownGaussian(Expect(m).mean + random.Normal() / Sqrt(m.precision));
}

/// x^power exp(-rate x).
template <typename T>
struct GammaMessage {
  static constexpr int kEntries = 1;

  T power;
  T rate;
};

/// The expectations of x and log x under a Gamma. The shape of a known value or a sample is infinite.
struct GammaMoments {
  double mean;
  double log;
  double shape;
};

/// `weight` times a logarithm, where zero times log 0 is zero.
MODELC_INLINE double Times(double weight, double log) { return weight == 0 ? 0 : weight * log; }

using GammaNatural = GammaMessage<double>;
template <typename T>
using GammaBelief = NaturalBelief<GammaMessage<T>>;

MODELC_INLINE GammaMoments KnownGamma(double x) { return {x, Log(x), kInfinity}; }
template <typename T>
MODELC_INLINE bool Proper(const GammaMessage<T>& m) {
  return !Any(!(m.power > -1 && m.rate > 0));
}
inline double LogNormaliser(const GammaNatural& m) { return LogGamma(m.power + 1) - (m.power + 1) * Log(m.rate); }
inline GammaMoments Expect(const GammaNatural& m) {
  const double shape = m.power + 1;
  return {shape / m.rate, Digamma(shape) - Log(m.rate), shape};
}
inline GammaMoments PointOf(const GammaNatural& m) { return KnownGamma((m.power + 1) / m.rate); }
inline double Dot(const GammaNatural& m, const GammaMoments& x) { return Times(m.power, x.log) - m.rate * x.mean; }
template <typename T>
MODELC_INLINE Moments<T> MomentsOf(const GammaMessage<T>& m) {
  const T mean = (m.power + 1) / m.rate;
  return {mean, mean / m.rate};
}
template <typename T>
MODELC_INLINE void Fit(const Moments<T>& x, GammaMessage<T>& m) {
  const T rate = x.mean / x.variance;
  m = {x.mean * rate - 1, rate};
}
inline void Fit(const Spread<1>& x, GammaNatural& m) { Fit(Moments<double>{x.mean[0], x.variance}, m); }
template <typename T>
MODELC_INLINE void Concentrate(GammaMessage<T>& m, const GammaMessage<T>& cavity) {
  const T gain = Max(Max((cavity.power + 1) / (m.power + 1), cavity.rate / m.rate), 1);
  m = {gain * (m.power + 1) - 1, gain * m.rate};
}
inline GammaMoments Draw(const GammaNatural& m, const Random& random) {
  const double log = random.LogGamma(m.power + 1) - Log(m.rate);
  return {Max(__builtin_exp(log), 1e-300), log, kInfinity};
}

/// x^ones (1 - x)^zeros.
template <typename T>
struct BetaMessage {
  static constexpr int kEntries = 1;

  T ones;
  T zeros;
};

/// The expectations of x, log x and log(1 - x) under Beta(a, b). For a known value or a sample a + b is infinite.
struct BetaMoments {
  double mean;
  double log;
  double log_rest;
  double total;
};

using BetaNatural = BetaMessage<double>;
template <typename T>
using BetaBelief = NaturalBelief<BetaMessage<T>>;

MODELC_INLINE BetaMoments KnownBeta(double x) { return {x, Log(x), __builtin_log1p(-x), kInfinity}; }
template <typename T>
MODELC_INLINE bool Proper(const BetaMessage<T>& m) {
  return !Any(!(m.ones > -1 && m.zeros > -1));
}
inline double LogNormaliser(const BetaNatural& m) {
  return LogGamma(m.ones + 1) + LogGamma(m.zeros + 1) - LogGamma(m.ones + m.zeros + 2);
}
inline BetaMoments Expect(const BetaNatural& m) {
  const double total = m.ones + m.zeros + 2;
  const double of_total = Digamma(total);
  return {(m.ones + 1) / total, Digamma(m.ones + 1) - of_total, Digamma(m.zeros + 1) - of_total, total};
}
inline BetaMoments PointOf(const BetaNatural& m) { return KnownBeta((m.ones + 1) / (m.ones + m.zeros + 2)); }
inline double Dot(const BetaNatural& m, const BetaMoments& x) {
  return Times(m.ones, x.log) + Times(m.zeros, x.log_rest);
}
template <typename T>
MODELC_INLINE Moments<T> MomentsOf(const BetaMessage<T>& m) {
  const T total = m.ones + m.zeros + 2;
  return {(m.ones + 1) / total, (m.ones + 1) * (m.zeros + 1) / (total * total * (total + 1))};
}
template <typename T>
MODELC_INLINE void Fit(const Moments<T>& x, BetaMessage<T>& m) {
  const T total = x.mean * (1 - x.mean) / x.variance - 1;
  m = {x.mean * total - 1, (1 - x.mean) * total - 1};
}
inline void Fit(const Spread<1>& x, BetaNatural& m) { Fit(Moments<double>{x.mean[0], x.variance}, m); }
template <typename T>
MODELC_INLINE void Concentrate(BetaMessage<T>& m, const BetaMessage<T>& cavity) {
  const T gain = Max(Max((cavity.ones + 1) / (m.ones + 1), (cavity.zeros + 1) / (m.zeros + 1)), 1);
  m = {gain * (m.ones + 1) - 1, gain * (m.zeros + 1) - 1};
}
inline BetaMoments BetaAtLogOdds(double log_odds) {
  const double log = -LogOnePlusExp(-log_odds);
  return {__builtin_exp(log), log, log - log_odds, kInfinity};
}
inline BetaMoments Draw(const BetaNatural& m, const Random& random) {
  const double log_ones = random.LogGamma(m.ones + 1);
  return BetaAtLogOdds(log_ones - random.LogGamma(m.zeros + 1));
}

template <ExponentialFamily M>
  requires(M::kEntries == 1 && kNumbers<M> == 2)
void Describe(const M& m, Moments<double>* out) {
  const auto [mean, variance] = MomentsOf(m);
  *out = {mean, Proper(m) || variance == kInfinity ? variance : -1};
}

/// For a pack of Gammas or of Betas.
template <template <typename> typename Message, typename T>
  requires(kLanes<T> > 1 && ExponentialFamily<Message<T>>)
T UseTerm(const Message<T>& cavity, const Message<T>& belief) {
  const auto& [a, b] = cavity;
  const auto& [c, d] = belief;
  T terms;
#pragma GCC unroll 1
  for (int i = 0; i < kLanes<T>; ++i) terms[i] = UseTerm(Message<double>{a[i], b[i]}, Message<double>{c[i], d[i]});
  return terms;
}

}  // namespace modelc::kernel
