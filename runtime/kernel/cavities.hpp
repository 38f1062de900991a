#pragma once

// What the operators that return a `Tilted` do with their cavities.

#include "modelc/runtime/kernel/tilted.hpp"

namespace modelc::kernel {

/// Whether these are the moments of a flat, improper or impossible message.
template <typename T>
MODELC_INLINE auto Unnormalisable(const Moments<T>& x) {
  return !(x.variance >= 0 && x.variance < kInfinity);
}

/// The cavity of a Gaussian that the factor defines, which may be flat, improper or a point mass. Nothing here divides
/// by its precision, so a nearly flat one loses no digits.
template <typename T>
struct DefinedCavity {
  T location;  ///< The mean times the precision, or a point mass's value.
  T weight;    ///< The precision, or 1.
  T spread;    ///< 1, or 0.

  /// The product with a Gaussian.
  struct Meeting {
    Moments<T> moments;
    T slope;  ///< That of the cavity's log at the product's mean.
    T total;  ///< spread + weight * variance. The product is proper just if this is positive.
  };

  MODELC_INLINE static DefinedCavity Of(const GaussianMessage<T>& message) {
    const auto point = message.spread == 0;
    const T divisor = Select<T>(point, message.weight, message.spread);
    return {message.location / divisor, message.weight / divisor, Select<T>(point, 0, 1)};
  }

  MODELC_INLINE Meeting Meet(const Moments<T>& x) const {
    const T total = spread + weight * x.variance;
    const T scale = 1 / Select<T>(total == 0, 1, total);
    return {{Select<T>(spread == 0, location, (x.mean + location * x.variance) * scale), spread * x.variance * scale},
            (location - weight * x.mean) * scale,
            total};
  }

  /// log cavity(x + step) - log cavity(x), given the slope at x. It is 0 for a point mass.
  MODELC_INLINE T LogRise(T slope, T step) const { return spread * step * (slope - 0.5 * weight * step); }

  /// The log of the integral of the cavity times the Gaussian of this `variance` that it met, with the cavity scaled to
  /// be 1 at the meeting's mean.
  MODELC_INLINE T LogHeight(const Meeting& meeting, T variance) const {
    return -0.5 * (Log(meeting.total) + (1 - spread) * kLogTwoPi + variance * meeting.slope * meeting.slope);
  }
};

template <typename T>
MODELC_INLINE GaussianMessage<double> Lane(const GaussianMessage<T>& message, int lane) {
  return {Lane(message.location, lane), Lane(message.weight, lane), Lane(message.spread, lane)};
}

template <typename T>
MODELC_INLINE GammaMessage<double> Lane(const GammaMessage<T>& message, int lane) {
  return {Lane(message.power, lane), Lane(message.rate, lane)};
}

MODELC_INLINE bool Lane(bool setting, int /*lane*/) { return setting; }

template <typename T, int kCount>
MODELC_INLINE void SetLane(Tilted<T, kCount>& all, int lane, const Tilted<double, kCount>& one) {
  for (int k = 0; k < kCount; ++k) {
    all.of[k].mean[lane] = one.of[k].mean;
    all.of[k].variance[lane] = one.of[k].variance;
  }
  all.log_average[lane] = one.log_average;
  all.proper = all.proper && one.proper;
}

/// Tries a pack of `arguments` side by side with `in_lanes(tilted, arguments...)`, which returns 1 in the lanes that it
/// has solved. The scalar operator `tilt` takes the others.
template <typename T, int kCount, typename... Parameters, typename InLanes, typename... Arguments>
MODELC_INLINE Tilted<T, kCount> TiltInLanes(Tilted<double, kCount> (*tilt)(Parameters...), const InLanes& in_lanes,
                                            const Arguments&... arguments) {
  if constexpr (kLanes<T> == 1) {
    return tilt(arguments...);
  } else {
    Tilted<T, kCount> all{};
    const T solved = in_lanes(all, arguments...);
#pragma GCC unroll 1
    for (int lane = 0; lane < kLanes<T>; ++lane) {
      if (solved[lane] == 0) SetLane(all, lane, tilt(Lane(arguments, lane)...));
    }
    return all;
  }
}

}  // namespace modelc::kernel
