#pragma once

#include "modelc/operators/factor.hpp"
#include "modelc/runtime/kernel/integration.hpp"

// Marks an integrand. Once the densities that it calls are inlined, their constants are not worked out at each node.
#define MODELC_FLAT __attribute__((flatten))

namespace modelc::operators {

/// Messages for any scalar factor, by numerical integration. The error is about 1e-8 over one random argument and 1e-6
/// over more, and the cost multiplies by at least 32 with each.
///
/// The first parameter of each function is a callable that takes one kernel::Block for each argument and returns one.
/// It may be called anywhere in the arguments' supports. `landmarks` are values near which it may have a spike, a kink
/// or an edge; the values of the other arguments count as landmarks too.
struct Density {
  /// EP for the factor exp(log_density(arguments...)). `kDefines` says that this is a normalised density of the first
  /// argument, whose cavity may then be flat or improper. An improper one makes most factors diverge far away, and that
  /// is ignored if the tilted density has all but vanished on the way there.
  template <bool kDefines, typename LogDensity, typename... Cavities>
  static kernel::Tilted<double, sizeof...(Cavities)> Tilt(const LogDensity& log_density,
                                                          const kernel::Landmarks& landmarks,
                                                          const Cavities&... cavities) {
    static_assert(sizeof...(Cavities) <= kernel::Nodes::kMostQuantities);
    const kernel::Marginal marginals[] = {MarginalOf(cavities)...};
    return kernel::TiltedOf<sizeof...(Cavities)>(Host().tilt(IntegrandOf(log_density, landmarks, marginals), kDefines));
  }

  /// EP for result = value(inputs...). The result's cavity is treated as a defined one, and must be no point mass.
  template <typename Value, typename Result, typename... Cavities>
  static kernel::Tilted<double, 1 + sizeof...(Cavities)> TiltFunction(const Value& value,
                                                                      const kernel::Landmarks& landmarks,
                                                                      const Result& result, const Cavities&... inputs) {
    static_assert(sizeof...(Cavities) < kernel::Nodes::kMostQuantities);
    const kernel::Marginal marginals[] = {MarginalOf(inputs)...};
    return kernel::TiltedOf<1 + sizeof...(Cavities)>(
        Host().tilt_function(IntegrandOf(value, landmarks, marginals), MarginalOf(result)));
  }

  /// The expectation of f, under independent beliefs with these expectations.
  template <typename F, typename... Beliefs>
  static double Average(const F& f, const kernel::Landmarks& landmarks, const Beliefs&... beliefs) {
    const kernel::Marginal marginals[] = {MarginalOf(beliefs)...};
    const kernel::Integrand integrand = IntegrandOf(f, landmarks, marginals);
    if (!(IsPoint(beliefs) && ...)) return Host().average(integrand);
    const double point[] = {beliefs.mean...};
    return integrand.At(point);
  }

  /// The message of non-conjugate VMP to the argument `kTarget`: the regression of f on its sufficient statistics. It
  /// is NaN if f is infinite where the beliefs have mass.
  template <int kTarget, typename F, typename... Beliefs>
  static auto Gradient(const F& f, const kernel::Landmarks& landmarks, const Beliefs&... beliefs) {
    return Regress<kTarget>(f, landmarks, nullptr, beliefs...);
  }

  /// The expectations of value(inputs...), with a Gamma's shape or a Beta's total matched to the variance.
  template <typename Result, typename Value, typename... Beliefs>
  static Result Push(const Value& value, const kernel::Landmarks& landmarks, const Beliefs&... beliefs) {
    constexpr int kLogs = sizeof(Result) / sizeof(double) - 2;
    const kernel::Marginal marginals[] = {MarginalOf(beliefs)...};
    const kernel::Pushed pushed = Host().push(IntegrandOf(value, landmarks, marginals), kLogs);
    const auto [mean, variance] = pushed.moments;
    if constexpr (kLogs == 0) {
      return {mean, variance};
    } else if constexpr (kLogs == 1) {
      return {mean, pushed.logs[0], variance == 0 ? kernel::kInfinity : mean * mean / variance};
    } else {
      return {mean, pushed.logs[0], pushed.logs[1],
              variance == 0 ? kernel::kInfinity : mean * (1 - mean) / variance - 1};
    }
  }

  /// The gradient of the log of `to_result` at value(inputs...).
  template <int kTarget, typename Value, typename Message, typename... Beliefs>
  static auto Pull(const Value& value, const kernel::Landmarks& landmarks, const Message& to_result,
                   const Beliefs&... beliefs) {
    const kernel::Marginal message = MarginalOf(to_result);
    return Regress<kTarget>(value, landmarks, &message, beliefs...);
  }

 private:
  using Kind = kernel::Marginal::Kind;

  static const kernel::Integration& Host() { return *kernel::services->integration; }

  static bool IsPoint(const kernel::GaussianMoments& x) { return x.variance == 0; }
  static bool IsPoint(const kernel::GammaMoments& x) { return x.shape == kernel::kInfinity; }
  static bool IsPoint(const kernel::BetaMoments& x) { return x.total == kernel::kInfinity; }

  static kernel::Marginal Point(double value) { return {Kind::kGaussian, value, 1, 0}; }
  static kernel::Marginal MarginalOf(const GaussianMessage<double>& x) {
    return {Kind::kGaussian, x.location, x.weight, x.spread};
  }
  static kernel::Marginal MarginalOf(const kernel::GaussianNatural& x) { return MarginalOf(x.Whole()); }
  static kernel::Marginal MarginalOf(const kernel::GammaMessage<double>& x) {
    return {Kind::kGamma, x.power + 1, x.rate};
  }
  static kernel::Marginal MarginalOf(const kernel::BetaMessage<double>& x) {
    return {Kind::kBeta, x.ones + 1, x.zeros + 1};
  }
  static kernel::Marginal MarginalOf(const kernel::GaussianMoments& x) {
    return {Kind::kGaussian, x.mean, 1, x.variance};
  }
  static kernel::Marginal MarginalOf(const kernel::GammaMoments& x) {
    return IsPoint(x) ? Point(x.mean) : kernel::Marginal{Kind::kGamma, x.shape, x.shape / x.mean};
  }
  static kernel::Marginal MarginalOf(const kernel::BetaMoments& x) {
    return IsPoint(x) ? Point(x.mean) : kernel::Marginal{Kind::kBeta, x.mean * x.total, (1 - x.mean) * x.total};
  }

  // The regression at a point is the limit of that on a narrow belief, which acts as a finite difference.
  static constexpr double kNarrow = 1e-7;
  static kernel::GaussianMoments Widened(const kernel::GaussianMoments& x) {
    return {x.mean, kNarrow * kernel::Max(x.mean * x.mean, 1)};
  }
  static kernel::GammaMoments Widened(const kernel::GammaMoments& x) { return {x.mean, x.log, 1 / kNarrow}; }
  static kernel::BetaMoments Widened(const kernel::BetaMoments& x) {
    return {x.mean, x.log, x.log_rest, 1 / (kNarrow * x.mean * (1 - x.mean))};
  }

  static kernel::GaussianNatural MessageTo(const kernel::GaussianMoments& /*target*/, kernel::Natural n) {
    return {n.first, n.second};
  }
  static kernel::GammaMessage<double> MessageTo(const kernel::GammaMoments& /*target*/, kernel::Natural n) {
    return {n.first, n.second};
  }
  static kernel::BetaMessage<double> MessageTo(const kernel::BetaMoments& /*target*/, kernel::Natural n) {
    return {n.first, n.second};
  }

  template <int kIndex, typename First, typename... Rest>
  MODELC_INLINE static const auto& Nth(const First& first, const Rest&... rest) {
    if constexpr (kIndex == 0) {
      return first;
    } else {
      return Nth<kIndex - 1>(rest...);
    }
  }

  template <int kTarget, typename F, typename... Beliefs>
  static auto Regress(const F& f, const kernel::Landmarks& landmarks, const kernel::Marginal* message,
                      const Beliefs&... beliefs) {
    const auto& target = Nth<kTarget>(beliefs...);
    kernel::Marginal marginals[] = {MarginalOf(beliefs)...};
    if (IsPoint(target)) marginals[kTarget] = MarginalOf(Widened(target));
    return MessageTo(target, Host().gradient(IntegrandOf(f, landmarks, marginals), kTarget, message));
  }

  /// f(read(0), ..., read(kCount - 1)).
  template <int kCount, typename F, typename Read, typename... Blocks>
  MODELC_INLINE static kernel::Block Apply(const F& f, const Read& read, const Blocks&... blocks) {
    if constexpr (sizeof...(Blocks) == kCount) {
      return kernel::Splat<kernel::Block>(f(blocks...));
    } else {
      return Apply<kCount>(f, read, blocks..., read(static_cast<int>(sizeof...(Blocks))));
    }
  }

  /// The one place where a callable is compiled.
  template <typename F, int kCount>
  [[gnu::noinline]] static void Evaluate(const void* closure, const double* fixed, int varying, const double* x,
                                         double* values, int count) {
#pragma GCC unroll 1
    for (int i = 0; i < count; i += kernel::kLanes<kernel::Block>) {
      const auto read = [&](int argument) {
        return argument == varying ? kernel::LoadPack<kernel::Block>(x + i)
                                   : kernel::Splat<kernel::Block>(fixed[argument]);
      };
      kernel::StorePack(values + i, Apply<kCount>(*static_cast<const F*>(closure), read));
    }
  }

  template <typename F, int kCount>
  MODELC_INLINE static kernel::Integrand IntegrandOf(const F& f, const kernel::Landmarks& landmarks,
                                                     const kernel::Marginal (&marginals)[kCount]) {
    static_assert(kCount <= kernel::Integrand::kMostArguments);
    return {Evaluate<F, kCount>, &f, &landmarks, marginals, kCount};
  }
};

}  // namespace modelc::operators
