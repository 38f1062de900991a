#pragma once

// Moments of truncated Gaussians, without branches and without cancellation in the far tails.

#include "modelc/runtime/kernel/gaussian_message.hpp"

namespace modelc::kernel {

/// A standard normal x, given x > bound.
///
/// For t = |bound|, the Mills ratio is R = 1 / (t + d) with d = 1 / (t + e). Fitting e, the rest of that continued
/// fraction, gives the excess d and the variance d (e - d) directly, where both are tiny differences of R's powers.
template <typename T>
struct UpperTail {
  static constexpr double kFarthest = 1e25;  ///< Keeps t^11 finite.

  T mean;      ///< E[x] - max(bound, 0).
  T variance;  ///< Var[x].
  T mass;      ///< P(x > bound) exp(max(bound, 0)^2 / 2), which cannot underflow.

  /// `kBeyondMean` promises that bound >= 0, which saves an exponential.
  template <bool kBeyondMean = false>
  MODELC_INLINE static UpperTail Above(T bound) {
    return Above<kBeyondMean>(bound, Min(Abs(bound), kFarthest) * Min(Abs(bound), kFarthest));
  }
  /// For a caller who knows the square of the bound sooner than the bound.
  template <bool kBeyondMean = false>
  MODELC_INLINE static UpperTail Above(T bound, T square) {
    // e = p / q, by weighted least squares, to a relative 1e-13 for all t >= 0.
    constexpr double kP[] = {1.2533141373155763,   1.3385868655801159,     0.7333791714097297,
                             0.26086240633680785,  0.0650420720476428,     0.011587847200710193,
                             0.001443775042916121, 0.00011619789126822837, 4.751049561505967e-06};
    constexpr double kQ[] = {1.0,
                             1.4104927776372687,
                             0.9973858731588866,
                             0.45584413428003717,
                             0.1471158700945199,
                             0.034658190423536,
                             0.0059682204623949285,
                             0.0007290140956254943,
                             5.809894563458184e-05,
                             2.3755247807527832e-06};
    constexpr double kDensityAtZero = 0.3989422804014327;
    const T t = Min(Abs(bound), kFarthest);
    const T p = Polynomial(kP, t);
    const T q = Polynomial(kQ, t);
    const T a = t * q + p;  // d = q / a
    const T b = t * a + q;  // R = a / b
    if constexpr (kBeyondMean) {
      const T scale = 1 / a;
      const T excess = q * scale;
      return {excess, p * scale - excess * excess, kDensityAtZero * a / b};
    } else {
      // A choice between scalars would become a branch, which the data makes hard to predict.
      const T beyond = Select<T>(bound > 0, 1, 0);
      const T within = 1 - beyond;
      const T density = kDensityAtZero * Exp(Max(-0.5 * square, -200.0));
      const T kept = (beyond * a + within * b) - density * (within * a);
      const T scale = 1 / kept;
      const T mean = (beyond * q + density * (within * b)) * scale;
      return {mean, (within + beyond * p * scale) - mean * (mean + within * t),
              (within + beyond * kDensityAtZero) * kept / b};
    }
  }
};

/// A Gaussian restricted to part of the line.
template <typename T>
struct Truncation {
  T mean;
  T shrink;  ///< Its variance over the variance before.
  T mass;    ///< The probability kept is mass * exp(exponent).
  T exponent;

  MODELC_INLINE T LogMass() const { return Log(mass) + exponent; }
};

/// N(mean, variance) given x > 0, for a finite variance above zero.
template <typename T>
MODELC_INLINE Truncation<T> TruncateBelowZero(const Moments<T>& x) {
  const T deviation = Sqrt(x.variance);
  const T slope = x.mean / x.variance;  // The division and the exponential overlap the square root.
  const T bound = -slope * deviation;
  const T anchor = Max(bound, 0);
  const auto tail = UpperTail<T>::Above(bound, slope * x.mean);
  return {Max(x.mean, 0) + deviation * tail.mean, tail.variance, tail.mass, -0.5 * anchor * anchor};
}

/// N(mean, variance) given lower < x < upper, for a finite variance above zero and lower < upper.
template <typename T>
MODELC_INLINE Truncation<T> TruncateBetween(const Moments<T>& x, T lower, T upper) {
  const T deviation = Sqrt(x.variance);
  const T scale = 1 / deviation;
  // Mirror, so that the near bound a is below the far bound b, and b is above the mean.
  const auto mirrored = x.mean - lower > upper - x.mean;
  const T step = Select<T>(mirrored, -deviation, deviation);
  const T near = Select<T>(mirrored, upper, lower);
  const T a = Max(Select<T>(mirrored, x.mean - upper, lower - x.mean) * scale, -40.0);
  const T width = (upper - lower) * scale;
  const T anchor = Max(a, 0);
  const T reach = Min(Select<T>(a > 0, width, Max(x.mean - lower, upper - x.mean) * scale), 40.0);  // b - anchor

  // A wide interval is the tail above a less the tail above b, which holds the share `lost` of it.
  const auto from_a = UpperTail<T>::Above(a);
  const auto from_b = UpperTail<T>::template Above<true>(anchor + reach);
  const T cut = from_b.mass * Exp(Max(-reach * (anchor + 0.5 * reach), -200.0));
  const T mass = from_a.mass - cut;
  const T lost = cut / mass;
  const T gap = reach + from_b.mean - from_a.mean;
  Truncation<T> result{Select<T>(a > 0, near, x.mean) + step * (from_a.mean - lost * gap),
                       from_a.variance + lost * (from_a.variance - from_b.variance - (1 + lost) * gap * gap), mass,
                       -0.5 * anchor * anchor};

  // That difference cancels for a narrow one, whose moments come from a series about its middle instead.
  const auto narrow = width * (1 + anchor) < 0.05;
  if (Any(narrow)) [[unlikely]] {
    const T half = 0.5 * width;
    const T middle = a + half;
    const T tilt = middle * half;
    const T curve = 1 - (2.0 / 15) * half * half;
    const T shift = half * (1 - tilt * (1.0 / 3) * (curve - tilt * tilt * (1.0 / 15)));
    result.mean = Select<T>(narrow, near + step * shift, result.mean);
    result.shrink = Select<T>(narrow, half * half * (1.0 / 3) * (curve - 0.2 * tilt * tilt), result.shrink);
    result.mass = Select<T>(narrow, 0.3989422804014327 * width * (1 + (tilt * tilt - half * half) * (1.0 / 6)), mass);
    result.exponent = Select<T>(narrow, -0.5 * middle * middle, result.exponent);
  }
  return result;
}

/// The message that turns the cavity `x` into a Gaussian with this mean and `shrink` times the variance.
template <typename T>
MODELC_INLINE GaussianMessage<T> MessageFor(const Moments<T>& x, T mean, T shrink) {
  return {mean - shrink * x.mean, 1 - shrink, shrink * x.variance};
}

/// Replaces `message` where the cavity is a point mass, which nothing can move, or is flat. `allowed` says whether a
/// point mass meets the constraint; if it does not, the result is the message of an impossible event.
template <typename T, typename Mask>
MODELC_INLINE GaussianMessage<T> UnlessDegenerate(const Moments<T>& x, Mask allowed,
                                                  const GaussianMessage<T>& message) {
  const auto degenerate = x.variance == 0 || x.variance == kInfinity;
  if (!Any(degenerate)) [[likely]] {
    return message;
  }
  return {Select<T>(degenerate, 0, message.location), Select<T>(degenerate, 0, message.weight),
          Select<T>(degenerate, Select<T>(x.variance == 0 && !allowed, 0, 1), message.spread)};
}

}  // namespace modelc::kernel
