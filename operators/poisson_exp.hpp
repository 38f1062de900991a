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
      const Problem<T> problem(count, {kernel::Select<T>(suits, x.mean, 0), kernel::Select<T>(suits, x.variance, 1)});
      kernel::Tilted<T, 1> mixed{};
      const T solved = problem.IsNearGaussian() ? problem.SumOnNodes(mixed) : problem.SumOnGrid(suits, mixed);
      all = problem.Finish(mixed);
      return solved;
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
    MODELC_INLINE T SumOnGrid(Mask suits, kernel::Tilted<T, 1>& mixed) const {
      return kernel::MixInLanes(from, to, kernel::Select<T>(suits, 0.68 / kernel::Sqrt(precision + rate + 8), 0), mixed,
                                [&](T d) __attribute__((always_inline)) { return Given(d, rate * kernel::Expm1(d)); });
    }

    /// Whether every lane is narrow and has little skewness, as with much data. Gauss and Hermite's rule of eight nodes
    /// is then good to 1e-7.
    MODELC_INLINE bool IsNearGaussian() const {
      const T bend = precision + rate;
      return !kernel::Any(!(bend > 12 && bend < 1e100 && rate < 0.03 * bend * kernel::Sqrt(bend)));
    }
    MODELC_INLINE T SumOnNodes(kernel::Tilted<T, 1>& mixed) const {
      constexpr double kNodes[] = {0.5390798113513751, 1.6365190424351079, 2.802485861287542, 4.144547186125894};
      constexpr double kWeights[] = {0.3730122576790775, 0.11723990766175904, 0.009635220120788267,
                                     0.00011261453837536769};
      const T width = kernel::Sqrt(1 / (precision + rate));
      T sums[3]{};
#pragma GCC unroll 1
      for (int node = 0; node < 8; ++node) {
        const double z = node % 2 == 0 ? kNodes[node / 2] : -kNodes[node / 2];
        const T d = z * width;
        const T weight = kWeights[node / 2] * kernel::Exp(Given(d, rate * kernel::Expm1(d)).log_average + 0.5 * z * z);
        sums[0] += weight;
        sums[1] += weight * d;
        sums[2] += weight * d * d;
      }
      const T mean = sums[1] / sums[0];
      mixed = {{{mean, sums[2] / sums[0] - mean * mean}}, kernel::Log(sums[0] * width) + 0.5 * kernel::kLogTwoPi};
      return kernel::Splat<T>(1);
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
