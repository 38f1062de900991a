#pragma once

// Gaussian vectors with full covariance, as natural.hpp describes a family. Messages towards the data hold moments,
// which may be singular, and messages from the data hold natural parameters, which may be so too.

#include "modelc/runtime/kernel/matrix.hpp"

namespace modelc::kernel {

/// exp(location' x - x' precision x / 2).
template <int kSize>
struct VectorNatural {
  static constexpr int kEntries = kSize;

  Column<kSize> location;
  Square<kSize> precision;
};

template <int kSize>
struct VectorMoments {
  Column<kSize> mean;
  Square<kSize> covariance;

  /// As for Spread.
  void Blend(const VectorMoments& part, double share) {
    const Column<kSize> gap = Combined(part.mean, mean, -1);
    Accumulate(mean, gap, share);
    covariance = Combined(Multiple(covariance, 1 - share), part.covariance, share);
    AddOuter(covariance, gap, share * (1 - share));
  }
};

template <int kSize>
MODELC_INLINE VectorMoments<kSize> KnownVectorGaussian(Entries x) {
  return {CopyOf<Column<kSize>>(x), {}};
}

template <int kSize>
MODELC_INLINE const VectorMoments<kSize>& Expect(const VectorMoments<kSize>& x) {
  return x;  // NOLINT(bugprone-return-const-ref-from-parameter): a copy would take time in the square of the size.
}
template <int kSize>
[[gnu::noinline]] VectorMoments<kSize> Expect(const VectorNatural<kSize>& m) {
  const Square<kSize> covariance = Inverse(m.precision);
  return {Times(m.location, covariance), covariance};
}

template <int kSize>
MODELC_INLINE const VectorNatural<kSize>& NaturalOf(const VectorNatural<kSize>& m) {
  return m;  // NOLINT(bugprone-return-const-ref-from-parameter): as above.
}
template <int kSize>
VectorNatural<kSize> NaturalOf(const VectorMoments<kSize>& x) {
  const VectorMoments<kSize> swapped = Expect(VectorNatural<kSize>{x.mean, x.covariance});
  return {swapped.mean, swapped.covariance};
}

template <int kSize>
bool Proper(const VectorNatural<kSize>& m) {
  return !__builtin_isnan(LogDeterminant(m.precision));
}
template <int kSize>
VectorMoments<kSize> PointOf(const VectorNatural<kSize>& m) {
  return {Expect(m).mean, {}};
}
template <int kSize>
double Dot(const VectorNatural<kSize>& m, const VectorMoments<kSize>& x) {
  return Inner(Combined(m.location, Times(x.mean, m.precision), -0.5), x.mean) - 0.5 * Inner(m.precision, x.covariance);
}
template <int kSize>
VectorMoments<kSize> SummaryOf(const VectorNatural<kSize>& m) {
  return Expect(m);
}
template <int kSize>
void Fit(const VectorMoments<kSize>& x, VectorNatural<kSize>& m) {
  m = NaturalOf(x);
}
template <int kSize>
void Describe(const VectorMoments<kSize>& x, Moments<double>* out) {
  for (int i = 0; i < kSize; ++i) out[i] = {x.mean[i], x.covariance[i][i]};
}
template <int kSize>
void Describe(const VectorNatural<kSize>& m, Moments<double>* out) {
  Describe(Expect(m), out);
}
template <int kSize>
VectorMoments<kSize> Draw(const VectorNatural<kSize>& m, const Random& random) {
  const VectorMoments<kSize> x = Expect(m);
  Column<kSize> noise;
  for (double& each : noise.of) each = random.Normal();
  return {Combined(x.mean, Times(noise, Root(x.covariance))), {}};
}

/// The expectation of log N(gap; 0, inverse(precision)).
template <int kSize>
double AverageLogNormal(const VectorMoments<kSize>& gap, const Square<kSize>& precision, double log_determinant) {
  return 0.5 * (log_determinant - kSize * kLogTwoPi - Inner(gap.mean, Times(gap.mean, precision)) -
                Inner(gap.covariance, precision));
}

/// The moments of a + sign b, for independent vectors.
template <int kSize>
MODELC_INLINE VectorMoments<kSize> SumOf(const VectorMoments<kSize>& a, const VectorMoments<kSize>& b,
                                         double sign = 1) {
  return {Combined(a.mean, b.mean, sign), Combined(a.covariance, b.covariance)};
}

/// What `message` says of x - noise, given what it says of x.
template <int kSize>
VectorMoments<kSize> Deconvolved(const VectorMoments<kSize>& message, const VectorMoments<kSize>& noise) {
  return SumOf(message, noise, -1);
}
/// The precision becomes inverse(1 + precision covariance) precision, for which neither has to be invertible.
template <int kSize>
[[gnu::noinline]] VectorNatural<kSize> Deconvolved(const VectorNatural<kSize>& message,
                                                   const VectorMoments<kSize>& noise) {
  VectorNatural<kSize> result{Combined(message.location, Times(noise.mean, message.precision), -1), message.precision};
  if constexpr (kSize <= kMostEliminated) {
    // Vectors multiply from the left here, which transposes the system.
    Square<kSize> inverse = Combined(Square<kSize>::Diagonal(1), Times(noise.covariance, message.precision));
    if (Eliminate</*kSymmetric=*/false>(inverse) > 0)
      return {Times(result.location, inverse), Times(result.precision, inverse)};
  }
  const Square<kSize> system = Combined(Square<kSize>::Diagonal(1), Times(message.precision, noise.covariance));
  services->algebra->solve(kSize, system.Data(), reinterpret_cast<double*>(&result), kSize + 1);
  return result;
}

/// Measured from the message's own mean, so that nothing cancels far from the origin.
template <int kSize>
double LogDensityAt(const VectorNatural<kSize>& message, const VectorNatural<kSize>& at) {
  const auto [covariance, log_determinant] = Invert(message.precision);
  const Column<kSize> gap = Combined(Expect(at).mean, Times(message.location, covariance), -1);
  return AverageLogNormal<kSize>({gap, {}}, message.precision, log_determinant);
}

template <int kSize>
double DefinitionTerm(const VectorNatural<kSize>& cavity, const VectorMoments<kSize>& message,
                      const VectorNatural<kSize>& belief) {
  return DefinitionTerm(cavity, NaturalOf(message), belief);
}

template <typename A, int kSize>
double LogOverlap(const A& a, const VectorMoments<kSize>& b) {
  const VectorMoments<kSize> gap = SumOf(Expect(a), b, -1);
  const auto [precision, log_determinant] = Invert(gap.covariance);
  return AverageLogNormal<kSize>({gap.mean, {}}, precision, -log_determinant);
}
template <int kSize>
double LogOverlap(const VectorMoments<kSize>& a, const VectorNatural<kSize>& b) {
  return LogOverlap(b, a);
}
template <int kSize>
double LogOverlap(const VectorNatural<kSize>& a, const VectorNatural<kSize>& b) {
  return LogOverlap(a, Expect(b));
}

/// Has the members that gaussian_belief.hpp lists. It keeps its moments too, for the operators that see one direction.
template <int kSize>
struct VectorBelief {
  using Message = VectorNatural<kSize>;
  using Site = NaturalBelief<Message>;
  static constexpr Format kFormat = Format::kNatural;
  static constexpr double kStale = 1e9;

  Message natural{};
  VectorMoments<kSize> moments;
  double drift = kStale;  ///< Bounds the relative change of the precision since `moments` was exact.

  template <typename Sent>
  static Site SiteOf(const Sent& message) {
    return {NaturalOf(message)};
  }
  const Message& Whole() const { return natural; }
  Message Without(const Site& site) const { return Quotient(natural, site.natural); }
  Message Without(const Site& site, Status& /*status*/) const { return Without(site); }

  template <typename Sent>
  void Absorb(const Sent& message, Status& /*status*/, int /*statement*/) {
    Accumulate(natural, NaturalOf(message));
    drift = kStale;
  }
  template <typename Sent>
  void Replace(Site& site, const Sent& message, Status& status, int statement) {
    const Site fresh = SiteOf(message);
    Absorb(Quotient(fresh.natural, site.natural), status, statement);
    site = fresh;
  }

  [[gnu::noinline]] void Refresh() {
    moments = Expect(natural);
    drift = 0;
  }
  void Show(Moments<double>* entries) {
    Refresh();
    Describe(moments, entries);
  }
};

}  // namespace modelc::kernel
