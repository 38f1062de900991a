#pragma once

#include "modelc/operators/factor.hpp"
#include "modelc/runtime/kernel/cavities.hpp"
#include "modelc/runtime/kernel/truncation.hpp"

namespace modelc::operators {

/// EP for a known sample ~ Bernoulli(logistic(x)).
///
/// The logistic function is a mixture of probits Phi(x / s), and a Gaussian times a probit has closed-form moments. A
/// finite mixture has Gaussian tails where the logistic has exponential ones, so a cavity far on the wrong side is
/// first reflected by logistic(x) = exp(x) logistic(-x). After that its mean is at least -variance / 2, and it can
/// magnify the mixture's error at x by no more than exp(|x| / 2).
struct BernoulliLogistic {
  template <typename T>
  [[gnu::noinline]] static kernel::Tilted<T, 2> Tilt(T sample, const GaussianMessage<T>& log_odds) {
    const Moments<T> x = MomentsOf(log_odds);
    const T v = x.variance;
    const T toward = kernel::Select<T>(sample != 0, x.mean, -x.mean);
    const auto reflected = toward < -0.5 * v;
    const T mean = kernel::Select<T>(reflected, -(toward + v), toward);

    // A positive mean is handled as the complement of its mirror image, so every probit is seen from its lower tail.
    // Moments are about the mean in that case and about 0 in the other, which is near the mass in both.
    const auto complement = mean > 0;
    const T distance = kernel::Abs(mean);
    const T base = kernel::Select<T>(complement, v * distance, 0);
    const T per_width = kernel::Select<T>(complement, 0, -distance);
    const T exponent = kernel::Select<T>(complement, 0, -0.5 * distance * distance / (v + kProbits[kCount - 1].width));
    // x + s e > 0, for a standard normal e. Each probit is one long chain of dependent steps, so the work is cut into
    // short loops, whose turns the CPU overlaps.
    T scales[kCount];
    T weights[kCount];
#pragma GCC unroll 1
    for (int k = 0; k < kCount; ++k) scales[k] = kernel::Sqrt(1 / (v + kProbits[k].width));
#pragma GCC unroll 1
    for (int k = 0; k < kCount; ++k) {
      const T bound = distance * scales[k];
      weights[k] = kProbits[k].weight * kernel::Exp(kernel::Max(-0.5 * bound * bound - exponent, -200.0));
    }
    T mass{};
    T first{};
    T second{};
#pragma GCC unroll 1
    for (int k = 0; k < kCount; ++k) {
      const double width = kProbits[k].width;
      const T precision = scales[k] * scales[k];
      const auto tail = kernel::UpperTail<T>::template Above<true>(distance * scales[k]);
      const T weight = weights[k] * tail.mass;
      const T offset = (base + per_width * width) * precision + v * scales[k] * tail.mean;
      mass += weight;
      first += weight * offset;
      second += weight * (offset * offset + v * precision * (width + v * tail.variance));
    }
    mass = kernel::Select<T>(complement, 1 - mass, mass);
    const T scale = 1 / mass;
    const T shift = first * scale;
    const T centre = kernel::Max(mean, 0) + shift;
    const T sign = kernel::Select<T>(sample != 0, 1, -1) * kernel::Select<T>(reflected, -1, 1);
    return {{{sample, T{}}, {sign * centre, kernel::Select<T>(complement, v - second, second) * scale - shift * shift}},
            kernel::Log(mass) + exponent + kernel::Select<T>(reflected, toward + 0.5 * v, 0),
            !kernel::Any(kernel::Unnormalisable(x))};
  }

  static constexpr Factor kFactor{"Bernoulli",
                                  Style::kTilted,
                                  {{"Sample"}, {"LogOdds", Family::kGaussian, Use::kProjected, "Logistic"}},
                                  true,
                                  true,
                                  false,
                                  1};

 private:
  struct Probit {
    double weight;
    double width;  ///< s^2.
  };
  static constexpr int kCount = 11;
  /// By least squares. The error times exp(|x| / 2) (1 + x^2 / 30) is below 7e-8 for all x.
  static constexpr Probit kProbits[kCount] = {
      {0.007284391336433188, 0.5979074301919359},  {0.07935543243872699, 1.0026752736999385},
      {0.2230489358406187, 1.6187609020589826},    {0.2926514271716178, 2.5619326817135013},
      {0.23022393779100453, 3.9728133043636573},   {0.11908405530549172, 6.006987070261739},
      {0.03974956029554052, 8.841021873800381},    {0.0078037193748744784, 12.708573143056208},
      {0.0007695273604899205, 17.960399001157224}, {2.8801365414088417e-05, 25.2158950163377},
      {2.117197879765574e-07, 35.97053080121065}};
};
MODELC_REGISTER(BernoulliLogistic);

/// The same for a random sample.
struct RandomBernoulliLogistic {
  template <typename W, typename T>
  static kernel::Outcomes<W, T> Tilt(const Weights<2, W>& sample, const GaussianMessage<T>& log_odds) {
    return {sample, [&](T outcome) { return BernoulliLogistic::Tilt(outcome, log_odds); }};
  }

  static constexpr Factor kFactor{
      "Bernoulli",
      Style::kTilted,
      {{"Sample", Family::kBool}, {"LogOdds", Family::kGaussian, Use::kProjected, "Logistic"}},
      false,
      true};
};
MODELC_REGISTER(RandomBernoulliLogistic);

}  // namespace modelc::operators
