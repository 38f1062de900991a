#pragma once

// Beliefs of the exponential families other than the scalar Gaussian. A message is a struct of natural parameters, all
// doubles, and flat where they are zero. Each family supplies these functions of a message m:
//
//   Proper(m)            whether it has a finite integral
//   LogNormaliser(m)     the log of that integral
//   Expect(m)            the expectations of the family's statistics, led by the mean
//   PointOf(m)           those statistics at its mean
//   Dot(m, expectations) the expectation of log m
//   SummaryOf(m)         the moments that EP matches, and Fit(summary, m), which sets m to have them
//   Describe(m, out)     the mean and variance of each entry
//   Draw(m, random)      the statistics of a sample

#include "modelc/runtime/kernel/gaussian_belief.hpp"

namespace modelc::kernel {

template <typename M>
concept ExponentialFamily = requires { M::kEntries; };

/// A known vector, which has one column, or a known matrix, row by row.
struct Entries {
  const double* data;
  Index rows;
  Index columns = 1;

  MODELC_INLINE double operator[](Index i) const { return data[i]; }
  MODELC_INLINE double operator()(Index i, Index j) const { return data[i * columns + j]; }
};

template <typename M>
inline constexpr int kNumbers = sizeof(M) / sizeof(double);

/// Multiplies `into` by `message` to the power `weight`.
template <typename M>
MODELC_INLINE void Accumulate(M& into, const M& message, double weight = 1) {
  auto* sums = reinterpret_cast<double*>(&into);
  const auto* terms = reinterpret_cast<const double*>(&message);
  if constexpr (kNumbers<M> <= 48 && kNumbers<M> % 8 != 0) {
    // Unrolled, a small message stays in registers. Read back in other pieces than it was written in, it would stall.
    // One that fills whole packs is quicker as a loop.
#pragma GCC unroll 48
    for (int i = 0; i < kNumbers<M>; ++i) sums[i] += weight * terms[i];
  } else {
    for (int i = 0; i < kNumbers<M>; ++i) sums[i] += weight * terms[i];
  }
}

template <typename M>
MODELC_INLINE void Raise(M& message, double power) {
  for (int i = 0; i < kNumbers<M>; ++i) reinterpret_cast<double*>(&message)[i] *= power;
}

template <ExponentialFamily M>
MODELC_INLINE M Product(M a, const M& b) {
  Accumulate(a, b);
  return a;
}

template <ExponentialFamily M>
MODELC_INLINE M Quotient(M a, const M& b) {
  Accumulate(a, b, -1);
  return a;
}

template <ExponentialFamily M>
MODELC_INLINE M Power(M message, double power) {
  Raise(message, power);
  return message;
}

/// The means of `kSize` entries and the sum of their variances.
template <int kSize>
struct Spread {
  double mean[kSize];
  double variance;

  /// Mixes in `part`, which has the `share` of the new total weight. Unlike raw moments, this does not cancel.
  void Blend(const Spread& part, double share) {
    double squares = 0;
    for (int i = 0; i < kSize; ++i) {
      const double gap = part.mean[i] - mean[i];
      mean[i] += share * gap;
      squares += gap * gap;
    }
    variance += share * (part.variance - variance + (1 - share) * squares);
  }
};

/// The message that turns `cavity` into the member of its family that has the `summary`. If `keep_proper`, a family
/// may give up the variance, so that the message widens nothing.
template <ExponentialFamily M, typename Summary>
M Projected(const Summary& summary, const M& cavity, bool keep_proper) {
  M posterior;
  Fit(summary, posterior);
  if constexpr (requires { Concentrate(posterior, cavity); }) {
    if (keep_proper) Concentrate(posterior, cavity);
  }
  return Quotient(posterior, cavity);
}

/// The log of the normalised density of `message` at the mean of `at`.
template <ExponentialFamily M>
double LogDensityAt(const M& message, const M& at) {
  return Dot(message, PointOf(at)) - LogNormaliser(message);
}

// The terms of the evidence, as gaussian_message.hpp describes them.

template <ExponentialFamily M>
  requires requires(M m) { PointOf(m); }
double UseTerm(const M& cavity, const M& belief) {
  return LogDensityAt(belief, belief) - LogDensityAt(cavity, belief);
}

template <ExponentialFamily M>
double DefinitionTerm(const M& cavity, const M& message, const M& belief) {
  return LogDensityAt(message, belief) - LogDensityAt(Product(cavity, message), belief);
}

template <ExponentialFamily M>
double LogRatio(const M& cavity, const M& belief, const M& reference) {
  return Dot(cavity, PointOf(belief)) - Dot(cavity, PointOf(reference));
}

template <ExponentialFamily M>
double LogOverlap(const M& a, const M& b) {
  return LogNormaliser(Product(a, b)) - LogNormaliser(a) - LogNormaliser(b);
}

/// Has the members that gaussian_belief.hpp lists.
template <ExponentialFamily M>
struct NaturalBelief {
  using Message = M;
  using Site = NaturalBelief;
  static constexpr Format kFormat = Format::kNatural;

  M natural{};

  MODELC_INLINE static Site SiteOf(const M& message) { return {message}; }
  MODELC_INLINE const M& Whole() const { return natural; }
  MODELC_INLINE M Without(const Site& site) const { return Quotient(natural, site.natural); }
  MODELC_INLINE M Without(const Site& site, Status& /*status*/) const { return Without(site); }

  /// The message may be of a sparser type that `Accumulate` takes.
  template <typename Sent>
  MODELC_INLINE void Absorb(const Sent& message, Status& /*status*/, int /*statement*/) {
    Accumulate(natural, message);
  }
  MODELC_INLINE void Replace(Site& site, const M& message, Status& /*status*/, int /*statement*/) {
    Accumulate(natural, Quotient(message, site.natural));
    site.natural = message;
  }

  void Show(Moments<double>* entries) const { Describe(natural, entries); }
};

}  // namespace modelc::kernel
