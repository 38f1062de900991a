#pragma once

// Messages of discrete variables: one weight for each state, up to a common factor.

#include "modelc/runtime/kernel/pack.hpp"

namespace modelc::kernel {

/// A program for max-product defines MODELC_MAXIMISE. The sum of two logarithmic weights is then the greater.
#ifdef MODELC_MAXIMISE
inline constexpr bool kMaximises = true;
#else
inline constexpr bool kMaximises = false;
#endif

/// Stands for log 0 where that is averaged, since zero times it is still zero.
inline constexpr double kImpossible = -1e30;

/// A weight held as its logarithm. Programs are compiled with it in place of double when a double underflows.
struct LogWeight {
  double log = -kInfinity;

  LogWeight() = default;
  explicit LogWeight(double value) : log(__builtin_log(value)) {}
  static LogWeight FromLog(double log) {
    LogWeight weight;
    weight.log = log;
    return weight;
  }

  friend LogWeight operator*(LogWeight a, LogWeight b) { return FromLog(a.log + b.log); }
  friend LogWeight operator/(LogWeight a, LogWeight b) { return FromLog(a.log - b.log); }
  friend LogWeight operator+(LogWeight a, LogWeight b) {
    const double high = a.log > b.log ? a.log : b.log;
    const double gap = (a.log > b.log ? b.log : a.log) - high;
    if (a.log == -kInfinity || b.log == -kInfinity) return a.log == -kInfinity ? b : a;
    // Only the absolute error of a logarithm counts, and log1p takes several times as long.
    return FromLog(kMaximises || gap < -37 ? high : high + __builtin_log(1 + __builtin_exp(gap)));
  }
  void operator+=(LogWeight other) { *this = *this + other; }
  friend bool operator==(LogWeight a, LogWeight b) { return a.log == b.log; }
};

inline double Log(LogWeight weight) { return weight.log; }

/// The weight as a plain number.
inline double Linear(LogWeight weight) { return __builtin_exp(weight.log); }
template <typename T>
MODELC_INLINE T Linear(T weight) {
  return weight;
}

/// exp(log). A result that is too small for a double raises the underflow flag, and only such a result does.
template <typename W, typename T>
MODELC_INLINE W WeightFromLog(T log) {
  if constexpr (__is_same(W, LogWeight)) {
    return LogWeight::FromLog(log);
  } else {
    // Given the factor 1, Clang would multiply every lane by the tiny one under AVX-512, and choose afterwards.
    return 0.5 * Exp(Max(log, -700.0)) * Select<W>(log < -700.0, Select<W>(log == -kInfinity, 0, 1e-300), 2);
  }
}

/// `kStates` is 2 for a boolean. For an integer it is a power of two, at least 8, and unused states have weight zero.
template <int kStates, typename W>
struct Weights {
  W of[kStates];

  MODELC_INLINE W& operator[](Index state) { return of[state]; }
  MODELC_INLINE const W& operator[](Index state) const { return of[state]; }

  MODELC_INLINE static Weights All(W weight) {
    Weights result;
    for (W& each : result.of) each = weight;
    return result;
  }
  MODELC_INLINE static Weights Uniform() { return All(Splat<W>(1.0)); }
  MODELC_INLINE static Weights Point(Index state) {
    Weights result{};
    result[state] = Splat<W>(1.0);
    return result;
  }
};

template <int kStates, typename W>
MODELC_INLINE Weights<kStates, W> Product(const Weights<kStates, W>& a, const Weights<kStates, W>& b) {
  Weights<kStates, W> result;
  for (int i = 0; i < kStates; ++i) result[i] = a[i] * b[i];
  return result;
}

template <int kStates>
MODELC_INLINE Pack<8> EightAt(const Weights<kStates, double>& a, int first) {
  return LoadPack<Pack<8>>(&a[first]);
}
template <int kStates>
MODELC_INLINE void SetEight(Weights<kStates, double>& a, int first, Pack<8> eight) {
  __builtin_memcpy(&a[first], &eight, sizeof eight);
}

/// A weight of zero stays zero.
template <int kStates, typename W>
Weights<kStates, W> Power(Weights<kStates, W> a, double power) {
  const W scale = Splat<W>(1.0) / Total(a);
  for (W& each : a.of) each = each == W{} ? each : WeightFromLog<W>(power * Log(each * scale));
  return a;
}

/// a / b, with 0 / 0 = 0. A state that one message rules out stays ruled out, so its true cavity is never needed.
template <int kStates, typename W>
MODELC_INLINE Weights<kStates, W> Quotient(const Weights<kStates, W>& a, const Weights<kStates, W>& b) {
  Weights<kStates, W> result;
  const auto divide = []<typename T>(T x, T y)
                          __attribute__((always_inline)) { return x / Select<T>(y == T{}, 1.0, y); };
  if constexpr (__is_same(W, double) && kStates >= 8) {
    for (int i = 0; i < kStates; i += 8) SetEight(result, i, divide(EightAt(a, i), EightAt(b, i)));
  } else {
    for (int i = 0; i < kStates; ++i) result[i] = divide(a[i], b[i]);
  }
  return result;
}

template <int kStates, typename W>
MODELC_INLINE Weights<kStates, W> Scaled(const Weights<kStates, W>& a, W factor) {
  return Product(a, Weights<kStates, W>::All(factor));
}

/// Adds the halves, then their halves: each level is a SIMD addition.
template <int kStates, typename W>
MODELC_INLINE W Total(const Weights<kStates, W>& a) {
  if constexpr (kStates == 1) {
    return a[0];
  } else if constexpr (kStates > 64) {
    Weights<32, W> sums{};
#pragma GCC unroll 1
    for (int first = 0; first < kStates; first += 32) {
      for (int i = 0; i < 32; ++i) sums[i] += a[first + i];
    }
    return Total(sums);
  } else {
    Weights<kStates / 2, W> half;
    for (int i = 0; i < kStates / 2; ++i) half[i] = a[i] + a[i + kStates / 2];
    return Total(half);
  }
}

template <int kStates, typename W>
MODELC_INLINE Weights<kStates, W> Normalised(const Weights<kStates, W>& a) {
  return Scaled(a, Splat<W>(1.0) / Total(a));
}

/// The greatest lane.
template <typename T>
MODELC_INLINE double MaxLanes(T pack) {
  if constexpr (kLanes<T> == 1) {
    return pack;
  } else {
    using Half = Pack<kLanes<T> / 2>;
    return MaxLanes(Max(Gather<Half>([&](int lane) { return pack[lane]; }),
                        Gather<Half>([&](int lane) { return pack[lane + kLanes<Half>]; })));
  }
}

/// The log of the sum of a times b.
template <int kStates, typename W>
auto LogOverlap(const Weights<kStates, W>& a, const Weights<kStates, W>& b) {
  return Log(Total(Product(a, b)));
}

/// The expectation of log `weights` under `belief`, or under max-product its value at the best state.
template <int kStates, typename W>
auto ExpectedLog(const Weights<kStates, W>& weights, const Weights<kStates, W>& belief) {
  using T = decltype(Log(W{}));
  const W total = Total(belief);
  T sum{};
  for (int i = 0; i < kStates; ++i) {
    if constexpr (kMaximises) {
      if (belief[i] == total) return Log(weights[i]);
    }
    if (Any(belief[i] != W{})) sum += Select<T>(belief[i] == W{}, 0, Linear(belief[i] / total) * Log(weights[i]));
  }
  return sum;
}

// The terms of the evidence, as for Gaussians. Here a factor's log average is always added by itself, over cavities
// of any scale.

template <int kStates, typename W>
auto UseTerm(const Weights<kStates, W>& cavity, const Weights<kStates, W>& belief) {
  return ExpectedLog(Normalised(belief), belief) - ExpectedLog(cavity, belief);
}

template <int kStates, typename W>
auto DefinitionTerm(const Weights<kStates, W>& cavity, const Weights<kStates, W>& belief) {
  return -ExpectedLog(cavity, belief);
}

template <int kStates, typename W>
auto LogRatio(const Weights<kStates, W>& cavity, const Weights<kStates, W>& belief,
              const Weights<kStates, W>& reference) {
  return ExpectedLog(cavity, belief) - ExpectedLog(cavity, reference);
}

}  // namespace modelc::kernel
