#pragma once

#include "modelc/operators/binomial.hpp"
#include "modelc/operators/density.hpp"
#include "modelc/runtime/kernel/cavities.hpp"

namespace modelc::operators {

/// EP for a known sample ~ Binomial(trials, logistic(x)). The tilted density is log-concave.
struct BinomialLogistic {
  template <typename T>
  [[gnu::noinline]] static kernel::Tilted<T, 3> Tilt(T sample, T trials, const GaussianMessage<T>& log_odds) {
    const T ones = kernel::Max(sample, 0);
    const T zeros = kernel::Max(trials - sample, 0);
    const auto in_lanes = [](auto& all, const auto&... arguments) { return SumInLanes(all, arguments...); };
    const auto powers = kernel::TiltInLanes<T>(TiltOne, in_lanes, ones, zeros, log_odds);
    return {
        {{sample, T{}}, {trials, T{}}, powers.of[0]},
        kernel::OnSupport(sample >= 0 && sample <= trials, powers.log_average + BinomialDensity::LogWays(ones, zeros)),
        powers.proper};
  }

  static constexpr Factor kFactor{
      "Binomial", Style::kTilted, {{"Sample"}, {"Trials"}, {"LogOdds", Family::kGaussian, Use::kProjected, "Logistic"}},
      true,       true,           false,
      1};

 private:
  template <typename T, typename Count>
  MODELC_INLINE static T LogPowers(T x, Count ones, Count zeros) {
    return ones * kernel::Min(x, 0) - zeros * kernel::Max(x, 0) -
           (ones + zeros) * kernel::LogOnePlusExp(-kernel::Abs(x));
  }

  [[gnu::noinline]] static kernel::Tilted<double, 1> TiltOne(double ones, double zeros,
                                                             const GaussianMessage<double>& log_odds) {
    const Moments<double> x = MomentsOf(log_odds);
    if (kernel::Unnormalisable(x)) return {.proper = false};
    if (x.variance == 0) return {{x}, LogPowers(x.mean, ones, zeros)};
    return Density::Tilt<false>([&](kernel::Block at) { return LogPowers(at, ones, zeros); },
                                {kernel::Log((ones + 0.5) / (zeros + 0.5))}, log_odds);
  }

  /// Integrates over the distance from the mode, in the lanes where Newton's method soon finds that.
  template <typename T>
  MODELC_INLINE static T SumInLanes(kernel::Tilted<T, 1>& tilted, T ones, T zeros, const GaussianMessage<T>& log_odds) {
    const Moments<T> x = MomentsOf(log_odds);
    const auto usual = x.variance > 1e-12 && x.variance < 100 && kernel::Abs(x.mean) < 20;
    const T mean = kernel::Select<T>(usual, x.mean, 0);
    const T precision = 1 / kernel::Select<T>(usual, x.variance, 1);
    T shift{};
    T own{};  // The factor's part of the curvature.
    T decrement = kernel::Splat<T>(1);
    for (int step = 0; step < 8 && kernel::Any(decrement > 1e-4); ++step) {
      const T chance = 1 / (1 + kernel::Exp(-mean - shift));
      const T slope = ones - (ones + zeros) * chance - precision * shift;
      own = (ones + zeros) * chance * (1 - chance);
      const T newton = slope / (precision + own);
      shift += kernel::Min(kernel::Max(newton, -1.5), 1.5);
      decrement = slope * newton;
    }
    const T mode = mean + shift;
    const T at_mode = LogPowers(mode, ones, zeros);
    const auto given = [&](T d) __attribute__((always_inline)) {
      return kernel::Tilted<T, 1>{{{d, T{}}},
                                  LogPowers(mode + d, ones, zeros) - at_mode - precision * d * (shift + 0.5 * d)};
    };
    const auto suits = usual && decrement <= 1e-4;
    T solved = kernel::Select<T>(suits, 1, 0);
    if (!kernel::MixNearGaussian(precision, own, tilted, given)) {
      // The factor only narrows the cavity's window, and its curvature is at most a quarter of the trials.
      const T reach = kernel::Sqrt(2 * kernel::kGuessDepth / precision);
      const T spacing = 0.68 / kernel::Sqrt(precision + 0.25 * (ones + zeros) + 2);
      solved = kernel::MixInLanes(-reach, reach, kernel::Select<T>(suits, spacing, 0), tilted, given);
    }
    tilted.of[0].mean += mode;
    tilted.log_average += at_mode + kernel::LogDensity(shift, T{}, 1 / precision);
    return solved;
  }
};
MODELC_REGISTER(BinomialLogistic);

}  // namespace modelc::operators
