#pragma once

#include "modelc/operators/factor.hpp"
#include "modelc/runtime/kernel/cavities.hpp"
#include "modelc/runtime/kernel/integration.hpp"
#include "modelc/runtime/kernel/special.hpp"

namespace modelc::operators {

/// EP for a known sample ~ Poisson(exp(x)). The tilted density is log-concave, and its mode has a closed form.
struct PoissonExp {
  template <typename T>
  static kernel::Tilted<T, 2> Tilt(T sample, const GaussianMessage<T>& log_rate) {
    return kernel::TiltEachLane<T>(TiltOne, sample, log_rate);
  }

  static constexpr Factor kFactor{
      "Poisson", Style::kTilted, {{"Sample"}, {"LogRate", Family::kGaussian, Use::kProjected, "Exp"}},
      true,      false,          false,
      1};

 private:
  [[gnu::noinline]] static kernel::Tilted<double, 2> TiltOne(double count, const GaussianMessage<double>& log_rate) {
    const Moments<double> x = MomentsOf(log_rate);
    if (kernel::Unnormalisable(x)) return {.proper = false};
    const double v = x.variance;
    // At the mode, shift = v (count - rate). So w = v rate solves w + log(w) = log(v) + mean + v count.
    double shift = 0;
    if (v > 0) {
      const double w = kernel::WrightOmega(kernel::Log(v) + x.mean + v * count);
      shift = w < 1 ? v * count - w : kernel::Log(w / v) - x.mean;
    }
    const double mode = x.mean + shift;
    const double rate = kernel::ExpAnywhere(kernel::Max(mode, -300.0));
    const double log_likelihood =
        mode < -300 ? count * mode - kernel::LogGamma(count + 1) : kernel::LogStandardGamma(rate, count + 1);
    if (v == 0) return {{{count, 0}, x}, rate < kernel::kInfinity ? log_likelihood : -kernel::kInfinity};

    // From the mode the log density falls by d^2 / (2 v) + rate (exp(d) - 1 - d), and either term bounds the window.
    const double precision = 1 / v;
    const double depth = kernel::Min(kernel::kGuessDepth / rate, 1e100);
    const kernel::Line line{
        .from = -kernel::Min(kernel::Sqrt(2 * kernel::kGuessDepth * v), kernel::GammaReachBelow(depth)),
        .to = kernel::Min(kernel::Sqrt(2 * kernel::kGuessDepth / (precision + rate)),
                          mode < -200 ? 4 - mode : kernel::GammaReachAbove(depth)),
        .smoothness = kernel::kSmoothnessOfExp};
    const double slope = count - shift * precision;
    const kernel::Tilted<double, 1> mixed =
        kernel::Mix<1>(line, [&](kernel::Block d) -> kernel::Tilted<kernel::Block, 1> {
          const auto growth =
              kernel::Select<kernel::Block>(d < 1, rate * kernel::Expm1(d), kernel::ExpAnywhere(mode + d) - rate);
          return {{{d, kernel::Block{}}}, d * (slope - 0.5 * precision * d) - growth};
        });
    return {{{count, 0}, {mode + mixed.of[0].mean, mixed.of[0].variance}},
            mixed.log_average + log_likelihood + kernel::LogDensity(shift, 0.0, v),
            mixed.proper};
  }
};
MODELC_REGISTER(PoissonExp);

}  // namespace modelc::operators
