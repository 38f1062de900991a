#pragma once

#include "modelc/operators/factor.hpp"
#include "modelc/runtime/kernel/cavities.hpp"
#include "modelc/runtime/kernel/integration.hpp"
#include "modelc/runtime/kernel/special.hpp"

namespace modelc::operators {

/// EP for a known sample ~ Poisson(exp(x)). The tilted density is log-concave, and its mode has a closed form.
struct PoissonExp {
  template <typename T>
  [[gnu::noinline]] static kernel::Tilted<T, 2> Tilt(T sample, const GaussianMessage<T>& log_rate) {
    const auto in_lanes = [](auto& all, const auto& count, const auto& cavity) {
      const auto x = MomentsOf(cavity);
      const auto suits = x.variance > 0 && x.variance < 100 && kernel::Abs(x.mean) < 100;
      return Problem<T>(count, {kernel::Select<T>(suits, x.mean, 0), kernel::Select<T>(suits, x.variance, 1)})
          .SumInLanes(suits, all);
    };
    return kernel::TiltInLanes<T>(TiltOne, in_lanes, sample, log_rate);
  }

  static constexpr Factor kFactor{
      "Poisson", Style::kTilted, {{"Sample"}, {"LogRate", Family::kGaussian, Use::kProjected, "Exp"}},
      true,      true,           false,
      1};

 private:
  template <typename T>
  MODELC_INLINE static T LogLikelihood(T count, T log_rate) {
    const T rate = kernel::ExpAnywhere(kernel::Max(log_rate, -300.0));
    return kernel::Select<T>(log_rate < -300, count * log_rate - kernel::LogGamma(count + 1),
                             kernel::LogStandardGamma(rate, count + 1));
  }

  /// Integrates over d = x - mode, for a variance above zero.
  template <typename T>
  struct Problem {
    T count;
    T variance;
    T precision;
    T shift;  ///< From the cavity's mean to the mode.
    T mode;
    T rate;
    T from;
    T to;

    MODELC_INLINE Problem(T sample, const Moments<T>& x)
        : count(sample), variance(x.variance), precision(1 / variance) {
      // At the mode, shift = v (count - rate). So w = v rate solves w + log(w) = log(v) + mean + v count.
      const T w = kernel::WrightOmega(kernel::Log(variance) + x.mean + variance * count);
      shift = kernel::Select<T>(w < 1, variance * count - w, kernel::Log(kernel::Max(w, 1) / variance) - x.mean);
      mode = x.mean + shift;
      rate = kernel::ExpAnywhere(kernel::Max(mode, -300.0));
      // From the mode the log density falls by d^2 / (2 v) + rate (exp(d) - 1 - d), and either term bounds the window.
      const T depth = kernel::Min(kernel::kGuessDepth / rate, 1e100);
      from = -kernel::Min(kernel::Sqrt(2 * kernel::kGuessDepth * variance), kernel::GammaReachBelow(depth));
      to = kernel::Min(kernel::Sqrt(2 * kernel::kGuessDepth / (precision + rate)),
                       kernel::Select<T>(mode < -200, 4 - mode, kernel::GammaReachAbove(depth)));
    }

    /// `growth` is rate (exp(d) - 1).
    template <typename U>
    MODELC_INLINE kernel::Tilted<U, 1> Given(U d, U growth) const {
      return {{{d, U{}}}, d * (count - precision * (shift + 0.5 * d)) - growth};
    }

    MODELC_INLINE kernel::Tilted<T, 2> Finish(const kernel::Tilted<T, 1>& mixed) const {
      return {{{count, T{}}, {mode + mixed.of[0].mean, mixed.of[0].variance}},
              mixed.log_average + LogLikelihood(count, mode) + kernel::LogDensity(shift, T{}, variance),
              mixed.proper};
    }

    template <typename Mask>
    MODELC_INLINE T SumInLanes(Mask suits, kernel::Tilted<T, 2>& tilted) const {
      const auto given = [&](T d) __attribute__((always_inline)) { return Given(d, rate * kernel::Expm1(d)); };
      const T spacing = kernel::Select<T>(suits, 0.68 / kernel::Sqrt(precision + rate + 8), 0);
      kernel::Tilted<T, 1> mixed{};
      const T solved = kernel::MixNearGaussian(precision, rate, mixed, given)
                           ? kernel::Select<T>(suits, 1, 0)
                           : kernel::MixInLanes(from, to, spacing, mixed, given);
      tilted = Finish(mixed);
      return solved;
    }
  };

  [[gnu::noinline]] static kernel::Tilted<double, 2> TiltOne(double count, const GaussianMessage<double>& log_rate) {
    const Moments<double> x = MomentsOf(log_rate);
    if (kernel::Unnormalisable(x)) return {.proper = false};
    if (x.variance == 0) {
      const bool finite = kernel::ExpAnywhere(x.mean) < kernel::kInfinity;
      return {{{count, 0}, x}, finite ? LogLikelihood(count, x.mean) : -kernel::kInfinity};
    }
    const Problem<double> problem(count, x);
    const kernel::Line line{.from = problem.from, .to = problem.to, .smoothness = kernel::kSmoothnessOfExp};
    return problem.Finish(kernel::Mix<1>(line, [&](kernel::Block d) {
      return problem.Given(d, kernel::Select<kernel::Block>(d < 1, problem.rate * kernel::Expm1(d),
                                                            kernel::ExpAnywhere(problem.mode + d) - problem.rate));
    }));
  }
};
MODELC_REGISTER(PoissonExp);

}  // namespace modelc::operators
