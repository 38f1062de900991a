#pragma once

#include "modelc/operators/factor.hpp"
#include "modelc/runtime/kernel/cavities.hpp"
#include "modelc/runtime/kernel/integration.hpp"
#include "modelc/runtime/kernel/special.hpp"

namespace modelc::operators {

/// EP for result = left right. Given one input the rest is Gaussian, which leaves one integral. It runs over the input
/// that is better known relative to its mean, because the integrand varies fastest where that input is near 0.
struct ProductOfGaussians {
  template <typename T>
  [[gnu::noinline]] static kernel::Tilted<T, 3> Tilt(const GaussianMessage<T>& result, const GaussianMessage<T>& left,
                                                     const GaussianMessage<T>& right) {
    const auto in_lanes = [](auto& all, const auto&... cavities) { return Problem<T>(cavities...).SumOnGrid(all); };
    return kernel::TiltInLanes<T>(TiltOne, in_lanes, result, left, right);
  }

  static constexpr Factor kFactor{"Product",
                                  Style::kTilted,
                                  {{"Result", Family::kGaussian, Use::kProjected},
                                   {"Left", Family::kGaussian, Use::kProjected},
                                   {"Right", Family::kGaussian, Use::kProjected}},
                                  true,
                                  true};

 private:
  template <typename T, typename Mask>
  MODELC_INLINE static Moments<T> Either(Mask mask, const Moments<T>& a, const Moments<T>& b) {
    return {kernel::Select<T>(mask, a.mean, b.mean), kernel::Select<T>(mask, a.variance, b.variance)};
  }

  /// Integrates over u = a - a.mean, where b is the other input.
  template <typename T>
  struct Problem {
    kernel::DefinedCavity<T> cavity;
    T swapped;  ///< 1 if a is the right input.
    Moments<T> a;
    Moments<T> b;
    Moments<T> product;
    T origin;  ///< The cavity is scaled to be 1 there, near the result's mass: at its own mean, unless it is the
               ///< vaguer.
    T slope;
    T lead;
    T depth;
    T pinning;
    T pole;  ///< The integrand is singular this far from a = 0 along the imaginary axis.
    T precision;

    MODELC_INLINE Problem(const GaussianMessage<T>& result, const GaussianMessage<T>& left,
                          const GaussianMessage<T>& right)
        : cavity(kernel::DefinedCavity<T>::Of(result)) {
      const Moments<T> x = MomentsOf(left);
      const Moments<T> y = MomentsOf(right);
      swapped = kernel::Select<T>(x.variance > 0 && x.mean * x.mean * y.variance <= y.mean * y.mean * x.variance, 1, 0);
      a = Either(swapped != 0, y, x);
      b = Either(swapped != 0, x, y);
      product = {a.mean * b.mean, a.mean * a.mean * b.variance + (b.mean * b.mean + b.variance) * a.variance};
      const auto sharp = cavity.weight * product.variance >= cavity.spread;
      origin = kernel::Select<T>(sharp, cavity.location / cavity.weight, product.mean);
      slope = kernel::Select<T>(sharp, 0, cavity.location - cavity.weight * origin);
      lead = product.mean - origin;

      // The factor is at most 1 when scaled at the cavity's mean. So its value at u = 0 limits how far out mass can be.
      const T pull = slope - cavity.weight * lead;
      const T pinned = cavity.weight * a.mean * a.mean * b.variance;
      const T total = kernel::Max(cavity.spread + pinned, cavity.weight * b.variance * a.variance);
      depth = kernel::kGuessDepth +
              kernel::Select<T>(cavity.weight > 0, kernel::Min(0.5 * pull * pull / (cavity.weight * total), 1e12), 0);
      pinning = kernel::Min(pinned / cavity.spread, 1e20);
      pole = kernel::Sqrt(cavity.spread / kernel::Abs(cavity.weight * b.variance));
      precision = 1 / a.variance;
    }

    template <typename U>
    MODELC_INLINE kernel::Tilted<U, 3> Given(U u) const {
      const U x = a.mean + u;
      const U offset = lead + u * b.mean;  // The product's mean, from the origin.
      const U variance = x * x * b.variance;
      const U total = cavity.spread + cavity.weight * variance;
      const U scale = 1 / total;
      const U pull = slope - cavity.weight * offset;
      const U log_weight =
          0.5 * ((offset * (slope + pull) + slope * slope * variance) * scale - kernel::Log(total) - precision * u * u);
      return {{{(cavity.spread * offset + slope * variance) * scale, cavity.spread * variance * scale},
               {u, U{}},
               {x * b.variance * pull * scale, cavity.spread * b.variance * scale}},
              kernel::Select<U>(total > 0, log_weight, kernel::kInfinity)};
    }

    MODELC_INLINE void Finish(kernel::Tilted<T, 3>& tilted) const {
      tilted.log_average -= 0.5 * ((2 - cavity.spread) * kernel::kLogTwoPi + kernel::Log(a.variance)) +
                            cavity.LogRise(slope, tilted.of[0].mean);
      tilted.of[0].mean += origin;
      tilted.of[1].mean += a.mean;
      tilted.of[2].mean += b.mean;
    }
    /// Puts the inputs back in their order.
    MODELC_INLINE kernel::Tilted<T, 3> InOrder(const kernel::Tilted<T, 3>& tilted) const {
      const auto& [result, first, second] = tilted.of;
      return {{result, Either(swapped != 0, second, first), Either(swapped != 0, first, second)},
              tilted.log_average,
              tilted.proper};
    }

    /// Returns 1 in the lanes that it has solved. The step resolves both the peak and the pole.
    MODELC_INLINE T SumOnGrid(kernel::Tilted<T, 3>& tilted) const {
      const auto suits = cavity.weight > 0 && cavity.weight < kernel::kInfinity && pinning < kMostPinning &&
                         a.variance > 0 && !kernel::Unnormalisable(a) && !kernel::Unnormalisable(b);
      const T reach = kernel::Sqrt(2 * depth * a.variance);
      const T curvature = precision + cavity.weight * (b.mean * b.mean + 8 * b.variance);
      const T solved = kernel::MixInLanes(-reach, reach, kernel::Select<T>(suits, 0.65 / kernel::Sqrt(curvature), 0),
                                          tilted, [&](T u) __attribute__((always_inline)) { return Given(u); });
      Finish(tilted);
      tilted = InOrder(tilted);
      return solved;
    }
  };

  /// Beyond this, a sharp cavity pins b down unless a is near 0. That region then matters to b's variance however
  /// faint.
  static constexpr double kMostPinning = 1e3;

  [[gnu::noinline]] static kernel::Tilted<double, 3> TiltOne(const GaussianMessage<double>& result,
                                                             const GaussianMessage<double>& left,
                                                             const GaussianMessage<double>& right) {
    const Problem<double> problem(result, left, right);
    const auto& [location, weight, spread] = problem.cavity;
    if (kernel::Unnormalisable(problem.a) || kernel::Unnormalisable(problem.b) ||
        !(kernel::Abs(weight) < kernel::kInfinity))
      return {.proper = false};
    if (weight == 0 && location == 0) return problem.InOrder({{problem.product, problem.a, problem.b}, 0});
    return problem.InOrder(problem.a.variance == 0 ? Scaled(problem.cavity, problem.a.mean, problem.b)
                                                   : Integrated(problem));
  }

  /// For a known input.
  static kernel::Tilted<double, 3> Scaled(const kernel::DefinedCavity<double>& cavity, double a,
                                          const Moments<double>& b) {
    const Moments<double> product{a * b.mean, a * a * b.variance};
    if (cavity.spread == 0 && product.variance == 0) {
      return {{{cavity.location, 0}, {a, 0}, b}, kernel::LogDensity(cavity.location, product.mean, 0.0)};
    }
    const auto meeting = cavity.Meet(product);
    return {{meeting.moments,
             {a, 0},
             {b.mean + a * b.variance * meeting.slope, b.variance * cavity.spread / meeting.total}},
            cavity.LogHeight(meeting, product.variance),
            meeting.total > 0};
  }

  static kernel::Tilted<double, 3> Integrated(const Problem<double>& problem) {
    const Moments<double>& a = problem.a;
    const double pole = problem.pole;
    const double leverage = problem.pinning > kMostPinning ? kernel::Log(problem.pinning) : 0;
    const bool meets_zero = a.mean * a.mean < 2 * (problem.depth + leverage) * a.variance;
    const double reach = kernel::Sqrt(2 * (problem.depth + (meets_zero ? leverage : 0)) * a.variance);
    kernel::Line line{.from = -reach,
                      .to = reach,
                      .smoothness = meets_zero ? pole / 2 : reach,
                      .leverage = meets_zero ? leverage : 0,
                      .local = !(problem.cavity.weight > 0),
                      .grain = 2e-16 * kernel::Abs(a.mean)};
    if (meets_zero && pole < reach / 16) {
      // The weight goes as 1 / |a|, up to where b would have to be unusually large.
      const double peak = problem.origin / kernel::Sqrt(problem.b.mean * problem.b.mean + problem.b.variance);
      line.landmarks.Add(-a.mean);
      if (kernel::Abs(peak) > pole && kernel::Abs(peak) < reach / 16)
        line.landmarks.Add((a.mean < 0 ? -1 : 1) * kernel::Abs(peak) - a.mean);
    }
    kernel::Tilted<double, 3> tilted = kernel::Mix<3>(line, [&](kernel::Block u) { return problem.Given(u); });
    problem.Finish(tilted);
    // A known result of 0 has infinite density if both inputs can be 0.
    if (problem.cavity.spread == 0 && problem.origin == 0 && meets_zero) tilted.proper = false;
    return tilted;
  }
};
MODELC_REGISTER(ProductOfGaussians);

}  // namespace modelc::operators
