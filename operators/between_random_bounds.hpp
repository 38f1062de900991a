#pragma once

#include "modelc/operators/factor.hpp"
#include "modelc/runtime/kernel/cavities.hpp"
#include "modelc/runtime/kernel/integration.hpp"
#include "modelc/runtime/kernel/truncation.hpp"

namespace modelc::operators {

/// EP for the one constraint lower < value < upper, whose average is a bivariate normal probability. Given the value,
/// the bounds are independent truncated Gaussians, which leaves one log-concave integral.
struct BetweenRandomBounds {
  template <typename T>
  [[gnu::noinline]] static kernel::Tilted<T, 3> Tilt(const GaussianMessage<T>& value, const GaussianMessage<T>& lower,
                                                     const GaussianMessage<T>& upper) {
    const auto in_lanes = [](auto& all, const auto&... cavities) { return OverWidths(all, MomentsOf(cavities)...); };
    return kernel::TiltInLanes<T>(TiltOne, in_lanes, value, lower, upper);
  }

  static constexpr Factor kFactor{"Between",
                                  Style::kTilted,
                                  {{"Value", Family::kGaussian, Use::kProjected},
                                   {"Lower", Family::kGaussian, Use::kProjected},
                                   {"Upper", Family::kGaussian, Use::kProjected}},
                                  true,
                                  true};

 private:
  /// For bounds that much data has set well apart. Given their width, the value less the lower bound is a Gaussian
  /// between known bounds, and varies slowly with that width. Returns 1 in the lanes that it has solved.
  template <typename T>
  MODELC_INLINE static T OverWidths(kernel::Tilted<T, 3>& tilted, const Moments<T>& x, const Moments<T>& low,
                                    const Moments<T>& high) {
    constexpr double kReach = kernel::kGuessDeviations + 1;
    const Moments<T> width{high.mean - low.mean, high.variance + low.variance};
    const T deviation = kernel::Sqrt(width.variance);
    const T precision = 1 / width.variance;
    const T lean = low.variance * precision;  // How far the lower bound falls as the width grows.
    const T own = lean * high.variance;       // Its variance given the width.
    const T variance = x.variance + own;
    const T share = x.variance / variance;
    const T rest = own / variance;
    // The slope of the log of the mass must not move the peak by more than the margin of the window.
    const T miss = kernel::Max(kernel::Max(low.mean - x.mean, x.mean - high.mean), 0);
    const auto suits = width.mean > (kReach + 1) * deviation && deviation > 0 && width.mean < kernel::kInfinity &&
                       variance > 0 && deviation * (miss + 2 * kernel::Sqrt(variance)) < variance &&
                       !kernel::Unnormalisable(x) && !kernel::Unnormalisable(low) && !kernel::Unnormalisable(high);
    const T step = kernel::Select<T>(suits, 0.68 / kernel::Sqrt(precision + 1 / variance), 0);
    const T solved = kernel::MixInLanes(
        -kReach * deviation, kReach * deviation, step, tilted, [&](T u) __attribute__((always_inline)) {
          const T lead = (x.mean - low.mean) + lean * u;
          const kernel::Truncation<T> kept = kernel::TruncateBetween<T>({lead, variance}, T{}, width.mean + u);
          const T move = kept.mean - lead;
          const Moments<T> fall{-lean * u - rest * move, own * (share + rest * kept.shrink)};
          return kernel::Tilted<T, 3>{
              {{share * move, x.variance * (rest + share * kept.shrink)}, fall, {fall.mean + u, fall.variance}},
              kept.LogMass() - 0.5 * precision * u * u};
        });
    tilted.log_average += kernel::LogDensity(T{}, T{}, width.variance);
    tilted.of[0].mean += x.mean;
    tilted.of[1].mean += low.mean;
    tilted.of[2].mean += high.mean;
    return solved;
  }

  [[gnu::noinline]] static kernel::Tilted<double, 3> TiltOne(const GaussianMessage<double>& value,
                                                             const GaussianMessage<double>& lower,
                                                             const GaussianMessage<double>& upper) {
    const Moments<double> x = MomentsOf(value);
    const Moments<double> low = MomentsOf(lower);
    const Moments<double> high = MomentsOf(upper);
    if (kernel::Unnormalisable(x) || kernel::Unnormalisable(low) || kernel::Unnormalisable(high))
      return {.proper = false};

    // Everything is measured from a start near the mass: the mode of the value times the bounds that it violates.
    const double start = x.variance == 0 ? x.mean : Start(x, low, high);
    const double precision = x.variance == 0 ? 0 : 1 / x.variance;
    const double lead = start - x.mean;
    const auto given = [&](kernel::Block u) -> kernel::Tilted<kernel::Block, 3> {
      const kernel::Tilted<kernel::Block, 1> below = Clearing(u + (start - low.mean), low.variance);
      const kernel::Tilted<kernel::Block, 1> above = Clearing((high.mean - start) - u, high.variance);
      return {{{u, kernel::Block{}}, {-below.of[0].mean, below.of[0].variance}, above.of[0]},
              below.log_average + above.log_average - precision * u * (lead + 0.5 * u)};
    };
    kernel::Tilted<double, 3> tilted{};
    if (x.variance == 0) {
      const kernel::Tilted<kernel::Block, 3> all = given(kernel::Block{});
      for (int k = 0; k < 3; ++k) tilted.of[k] = {all.of[k].mean[0], all.of[k].variance[0]};
      tilted.log_average = all.log_average[0];
    } else {
      const double reach = kernel::kGuessDeviations * kernel::Sqrt(x.variance);
      kernel::Line line{.from = kernel::Max(-reach, kernel::Min(low.mean - start, 0) -
                                                        kernel::kGuessDeviations * kernel::Sqrt(low.variance)),
                        .to = kernel::Min(reach, kernel::Max(high.mean - start, 0) +
                                                     kernel::kGuessDeviations * kernel::Sqrt(high.variance))};
      // A bound that is sharp on the scale of the window is an edge.
      const double sharp = 1e-4 * (line.to - line.from) * (line.to - line.from);
      if (low.variance < sharp) line.landmarks.Add(low.mean - start);
      if (high.variance < sharp) line.landmarks.Add(high.mean - start);
      line.smoothness = kernel::Sqrt(kernel::Min(x.variance, kernel::Min(low.variance, high.variance)));
      tilted = line.from < line.to ? kernel::Mix<3>(line, given)
                                   : kernel::Tilted<double, 3>{.log_average = -kernel::kInfinity};
      tilted.log_average += kernel::LogDensity(lead, 0.0, x.variance);
    }
    tilted.of[0].mean += start;
    tilted.of[1].mean += low.mean;
    tilted.of[2].mean += high.mean;
    return tilted;
  }

  /// The minimum of the value's quadratic penalty plus those of the bounds, each of which counts only when violated.
  static double Start(const Moments<double>& x, const Moments<double>& low, const Moments<double>& high) {
    const auto meet = [](const Moments<double>& a, const Moments<double>& b) -> Moments<double> {
      if (a.variance == 0 || b.variance == 0) return a.variance == 0 ? a : b;
      const double share = a.variance / (a.variance + b.variance);
      return {a.mean + share * (b.mean - a.mean), share * b.variance};
    };
    const Moments<double> raised = x.mean < low.mean ? meet(x, low) : x;
    if (raised.mean <= high.mean) return raised.mean;
    const Moments<double> lowered = meet(x, high);
    return lowered.mean < low.mean ? meet(lowered, low).mean : lowered.mean;
  }

  /// A bound given that it clears the value, when it does so by `margin` on average: how far it moves away, its
  /// variance, and the log of the probability.
  [[gnu::noinline]] static kernel::Tilted<kernel::Block, 1> Clearing(const kernel::Block& margin, double variance) {
    if (variance == 0) return {{}, kernel::Select<kernel::Block>(margin > 0, 0, -kernel::kInfinity)};
    const kernel::Truncation<kernel::Block> kept =
        kernel::TruncateBelowZero<kernel::Block>({margin, kernel::Splat<kernel::Block>(variance)});
    return {{{kept.mean - margin, variance * kept.shrink}}, kept.LogMass()};
  }
};
MODELC_REGISTER(BetweenRandomBounds);

}  // namespace modelc::operators
