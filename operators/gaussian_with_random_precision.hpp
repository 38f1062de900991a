#pragma once

#include "modelc/operators/factor.hpp"
#include "modelc/runtime/kernel/cavities.hpp"
#include "modelc/runtime/kernel/integration.hpp"
#include "modelc/runtime/kernel/special.hpp"

namespace modelc::operators {

/// EP for sample ~ N(mean, 1 / precision). Given the precision the rest is Gaussian, which leaves one integral, over
/// d = log(precision / its cavity's mean). It has two modes where an outlier could be either noise or a poor mean.
struct GaussianWithRandomPrecision {
  /// A weak cavity of the sample that pulls hard can stand for a bounded likelihood, such as a comparison, and yet
  /// promise unbounded rewards for a huge noise. If `cautious`, noises beyond the bulk of their own cavity earn no
  /// more.
  template <typename T>
  [[gnu::noinline]] static kernel::Tilted<T, 3> Tilt(const GaussianMessage<T>& sample, const GaussianMessage<T>& mean,
                                                     const kernel::GammaMessage<T>& precision, bool cautious = false) {
    const auto in_lanes = [](auto& all, const auto&... given) { return Problem<T>(given...).SumOnGrid(all); };
    return kernel::TiltInLanes<T>(TiltOne, in_lanes, sample, mean, precision, cautious);
  }

  static constexpr Factor kFactor{"Gaussian",
                                  Style::kTilted,
                                  {{"Sample", Family::kGaussian, Use::kProjected},
                                   {"Mean", Family::kGaussian, Use::kProjected},
                                   {"Precision", Family::kGamma, Use::kProjected, "Reciprocal"}},
                                  true,
                                  true,
                                  true};

 private:
  /// With the noise n = 1 / precision, the sample's cavity meets N(mu.mean, mu.variance + n).
  template <typename T>
  struct Problem {
    kernel::DefinedCavity<T> cavity;
    Moments<T> mu;
    T shape;
    T rate;
    T typical;
    T pull;
    T known;
    T noise;  ///< Weights are relative to those at this one, which is the likelier of the cavity's and an outlier's.
    T most_noise;
    T from;
    T to;
    typename kernel::DefinedCavity<T>::Meeting reference;
    T per_total;

    MODELC_INLINE Problem(const GaussianMessage<T>& sample, const GaussianMessage<T>& mean,
                          const kernel::GammaMessage<T>& precision, bool cautious)
        : cavity(kernel::DefinedCavity<T>::Of(sample)),
          mu(MomentsOf(mean)),
          shape(precision.power + 1),
          rate(precision.rate),
          typical(shape / rate),
          pull(cavity.location - cavity.weight * mu.mean),
          known(cavity.spread + cavity.weight * mu.variance),
          noise(1 / typical),
          most_noise(kernel::Splat<T>(kernel::kInfinity)),
          from(-kernel::GammaReachBelow(kernel::kGuessDepth / shape)),
          to(kernel::GammaReachAbove(kernel::kGuessDepth / (shape + 0.5))) {
      constexpr double kBulk = 4;
      if (cautious) {
        most_noise = kernel::Select<T>(cavity.weight * (mu.variance + noise) < cavity.spread,
                                       noise * kernel::Exp(kernel::Min(kernel::GammaReachBelow(kBulk / shape), 3.0)),
                                       most_noise);
      }
      // Every mode lies between those of Gamma(shape + 1/2, rate + gap^2 / 2), nearly, and Gamma(shape + 1/2, rate).
      const auto bounded = cavity.weight > 0 && most_noise == kernel::kInfinity;
      const T weight = kernel::Select<T>(bounded, cavity.weight, 1);
      const T gap = kernel::Select<T>(bounded, pull, 0) / weight;
      const T ratio = rate / (rate + 0.5 * gap * gap);
      const T log_ratio = kernel::Log(ratio);
      const T highest = kernel::Log(1 + 0.5 / shape);
      const T depth = kernel::kGuessDepth + 0.5 * kernel::Log(1 + typical * known / weight);
      from = kernel::Select<T>(bounded, highest + log_ratio - kernel::GammaReachBelow(depth / (shape + 0.5)), from);
      to += kernel::Select<T>(bounded, highest, 0);
      const T wide = noise / ratio;
      const T gain = 0.5 * pull * pull * (wide - noise) / ((known + weight * wide) * (known + weight * noise));
      noise = kernel::Select<T>(bounded && gain + shape * (log_ratio + 1 - ratio) > 0, wide, noise);
      reference = cavity.Meet({mu.mean, mu.variance + noise});
      per_total = 1 / reference.total;
    }

    /// The moments given d, with the means measured as `Finish` expects, and the log weight of d.
    template <typename U>
    MODELC_INLINE kernel::Tilted<U, 3> Given(U d) const {
      const U bounded = kernel::Min(kernel::Max(d, -600.0), 600.0);
      const U tau = typical * kernel::Exp(bounded);
      const U n = kernel::Min(1 / tau, most_noise);
      const U total = known + cavity.weight * n;
      const U scale = 1 / total;
      const U change = (n - noise) * scale * (pull * per_total);
      const U log_weight =
          shape * (d - kernel::Expm1(bounded)) + 0.5 * (pull * change - kernel::Log(total * per_total));
      return {{{cavity.spread * change, cavity.spread * (mu.variance + n) * scale},
               {mu.variance * pull * scale, mu.variance * (cavity.spread + cavity.weight * n) * scale},
               {tau, U{}}},
              kernel::Select<U>(total > 0, log_weight, kernel::kInfinity)};
    }

    MODELC_INLINE void Finish(kernel::Tilted<T, 3>& tilted) const {
      tilted.log_average += kernel::LogStandardGamma(shape, shape) + kernel::Log(shape) +
                            cavity.LogHeight(reference, mu.variance + noise) -
                            cavity.LogRise(reference.slope, tilted.of[0].mean);
      tilted.of[0].mean += reference.moments.mean;
      tilted.of[1].mean += mu.mean;
    }

    /// Returns 1 in the lanes that it has solved. A vague precision has tails that are too long for it.
    MODELC_INLINE T SumOnGrid(kernel::Tilted<T, 3>& tilted) const {
      const auto suits = shape >= 3 && rate > 0 && cavity.weight > 0 && cavity.weight < kernel::kInfinity &&
                         most_noise == kernel::kInfinity && !kernel::Unnormalisable(mu);
      const T solved = kernel::MixInLanes(from, to, kernel::Select<T>(suits, 0.68 / kernel::Sqrt(shape + 8), 0), tilted,
                                          [&](T d) __attribute__((always_inline)) { return Given(d); });
      Finish(tilted);
      return solved;
    }
  };

  [[gnu::noinline]] static kernel::Tilted<double, 3> TiltOne(const GaussianMessage<double>& sample,
                                                             const GaussianMessage<double>& mean,
                                                             const kernel::GammaMessage<double>& precision,
                                                             bool cautious) {
    const Problem<double> problem(sample, mean, precision, cautious);
    const auto& [location, weight, spread] = problem.cavity;
    const Moments<double>& mu = problem.mu;
    if (kernel::Unnormalisable(mu) || !(Proper(precision) && kernel::Abs(weight) < kernel::kInfinity))
      return {.proper = false};
    if (weight == 0 && location == 0) {
      const double noise = precision.power > 0 ? precision.rate / precision.power : kernel::kInfinity;
      return {{{mu.mean, mu.variance + noise}, mu, {problem.typical, problem.typical / precision.rate}}, 0};
    }
    if (!(problem.reference.total > 0)) return {.proper = false};
    kernel::Tilted<double, 3> tilted = kernel::Mix<3>(
        {.from = problem.from, .to = problem.to, .smoothness = kernel::kSmoothnessOfExp, .local = !(weight > 0)},
        [&](kernel::Block d) { return problem.Given(d); });
    problem.Finish(tilted);
    return tilted;
  }
};
MODELC_REGISTER(GaussianWithRandomPrecision);

}  // namespace modelc::operators
