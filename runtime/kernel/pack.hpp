#pragma once

// SIMD packs, and the few operations that let one formula serve a double and a pack.
//
// Generated code includes the headers of this folder and of operators/. None of them includes a standard header,
// because parsing one takes longer than compiling a whole model.

#define MODELC_INLINE [[gnu::always_inline]] inline

namespace modelc::kernel {

using Index = __INT64_TYPE__;

inline constexpr double kInfinity = __builtin_inf();
inline constexpr double kLogTwoPi = 1.8378770664093455;

template <int kWidth>
struct PackOf {
  // GCC ignores the attribute on an alias whose size depends on a template parameter.
  typedef double Type __attribute__((vector_size(8 * kWidth)));           // NOLINT(modernize-use-using)
  typedef __UINT64_TYPE__ Bits __attribute__((vector_size(8 * kWidth)));  // NOLINT(modernize-use-using)
};
template <>
struct PackOf<1> {
  using Type = double;
  using Bits = __UINT64_TYPE__;
};

/// `kWidth` doubles. The compiler maps it onto the registers that the CPU has.
template <int kWidth>
using Pack = typename PackOf<kWidth>::Type;

template <typename T>
inline constexpr int kLanes = sizeof(T) / sizeof(double);  // NOLINT(bugprone-sizeof-expression)

/// `value` in every lane. A `T` passes through.
template <typename T, typename Value>
MODELC_INLINE T Splat(Value value) {
  if constexpr (kLanes<T> == 1 || sizeof(Value) == sizeof(T)) {
    return static_cast<T>(value);
  } else {
    return static_cast<double>(value) - T{};  // Subtracting zero, unlike adding it, is exact and compiles to nothing.
  }
}

template <typename T>
MODELC_INLINE double Lane(T pack, int lane) {
  if constexpr (kLanes<T> == 1) {
    return pack;
  } else {
    return pack[lane];
  }
}

template <typename T>
MODELC_INLINE T LoadPack(const double* from) {
  T pack;
  __builtin_memcpy(&pack, from, sizeof(T));
  return pack;
}

template <typename T>
MODELC_INLINE void StorePack(double* to, T pack) {
  __builtin_memcpy(to, &pack, sizeof(T));
}

/// The pack of `value(0)`, `value(1)`, ...
template <typename T, typename Function>
MODELC_INLINE T Gather(Function value) {
  if constexpr (kLanes<T> == 1) {
    return value(0);
  } else {
    T pack{};
#pragma GCC unroll 16
    for (int lane = 0; lane < kLanes<T>; ++lane) pack[lane] = value(lane);
    return pack;
  }
}

template <typename T, typename Mask, typename A, typename B>
MODELC_INLINE T Select(Mask mask, A if_true, B if_false) {
  if constexpr (__is_class(Mask)) {
    return mask.Choose(Splat<T>(if_true), Splat<T>(if_false));  // A symbol, which records the formula.
  } else {
    return mask ? Splat<T>(if_true) : Splat<T>(if_false);
  }
}

template <typename Mask>
MODELC_INLINE bool Any(Mask mask) {
  if constexpr (sizeof(Mask) <= sizeof(double)) {
    return mask;
  } else {
#if __has_builtin(__builtin_reduce_or)
    return __builtin_reduce_or(mask) != 0;
#else
    bool any = false;
    for (int lane = 0; lane < kLanes<Mask>; ++lane) any |= mask[lane] != 0;
    return any;
#endif
  }
}

/// The sum of the two halves.
template <typename T>
MODELC_INLINE Pack<kLanes<T> / 2> Folded(T pack) {
  using Half = Pack<kLanes<T> / 2>;
  return Gather<Half>([&](int lane) { return pack[lane]; }) +
         Gather<Half>([&](int lane) { return pack[lane + kLanes<Half>]; });
}

/// The sum of the lanes, added pairwise.
template <typename T>
MODELC_INLINE double SumLanes(T pack) {
  if constexpr (kLanes<T> == 1) {
    return pack;
  } else {
    return SumLanes(Folded(pack));
  }
}

/// True in the first `count` lanes.
template <typename T>
MODELC_INLINE auto FirstLanes(int count) {
  return Gather<T>([](int lane) { return lane; }) < static_cast<double>(count);
}

// NaN in `a` passes through both of these.
template <typename T, typename B>
MODELC_INLINE T Min(T a, B b) {
  return Select<T>(Splat<T>(b) < a, b, a);
}
template <typename T, typename B>
MODELC_INLINE T Max(T a, B b) {
  return Select<T>(Splat<T>(b) > a, b, a);
}

template <typename T>
MODELC_INLINE T Abs(T x) {
#if __has_builtin(__builtin_elementwise_abs)
  return __builtin_elementwise_abs(x);
#else
  return Gather<T>([&](int lane) { return __builtin_fabs(Lane(x, lane)); });
#endif
}

template <typename T>
MODELC_INLINE T Sqrt(T x) {
#if __has_builtin(__builtin_elementwise_sqrt)
  return __builtin_elementwise_sqrt(x);
#else
  return Gather<T>([&](int lane) { return __builtin_sqrt(Lane(x, lane)); });
#endif
}

/// The polynomial with these coefficients, lowest first. Odd and even terms run as two chains, to halve the latency.
template <typename T, int kCount>
MODELC_INLINE T Polynomial(const double (&coefficients)[kCount], T x) {
  const T square = x * x;
  T high = Splat<T>(coefficients[kCount - 1]);
  T low = Splat<T>(coefficients[kCount - 2]);
#pragma GCC unroll 16
  for (int i = kCount - 3; i >= 0; i -= 2) {
    high = high * square + coefficients[i];
    if (i > 0) low = low * square + coefficients[i - 1];
  }
  return kCount % 2 == 1 ? high + low * x : low + high * x;
}

/// exp(x) to a relative 1e-15, for x in [-708, 709]. It is inline because a call would spill every SIMD register.
template <typename T>
MODELC_INLINE T Exp(T x) {
  using Bits = typename PackOf<kLanes<T>>::Bits;
  // A Chebyshev fit on [-log(2) / 2, log(2) / 2].
  constexpr double kFit[] = {1.0,
                             1.0000000000000067,
                             0.5000000000000006,
                             0.16666666666554406,
                             0.04166666666657314,
                             0.008333333385667782,
                             0.0013888888932488599,
                             0.00019841170270440067,
                             2.4801504346997686e-05,
                             2.764018079620985e-06,
                             2.7626357241447223e-07};
  // Adding this rounds x / log(2) to a whole k, and leaves the biased exponent of 2^k in the lowest bits.
  constexpr double kRound = 0x1.8p52 + 1023;
  const T rounded = x * 1.4426950408889634 + kRound;
  const T k = rounded - kRound;
  const T rest = (x - k * 0x1.62e42feep-1) - k * 0x1.a39ef35793c76p-33;  // log(2) in two parts.
  return Polynomial(kFit, rest) * __builtin_bit_cast(T, __builtin_bit_cast(Bits, rounded) << 52);
}

/// log(x) to a relative 1e-15. Zero, infinity, NaN and negative numbers give what the C library gives.
template <typename T>
MODELC_INLINE T Log(T x) {
  if constexpr (kLanes<T> == 1) {
    return __builtin_log(x);
  } else {
    using Bits = typename PackOf<kLanes<T>>::Bits;
    // log(m) = 2 atanh(s) = 2 s + s^3 f(s^2) for s = (m - 1) / (m + 1). This is a Chebyshev fit of f.
    constexpr double kFit[] = {0.666666666666667,   0.39999999999899444, 0.2857142862600327, 0.22222211130259878,
                               0.18182889455674947, 0.15331710618210773, 0.14616585424888623};
    constexpr auto kRootHalf = __builtin_bit_cast(__UINT64_TYPE__, 0.7071067811865476);
    constexpr auto kOne = __builtin_bit_cast(__UINT64_TYPE__, 1.0);
    constexpr auto kWhole = __builtin_bit_cast(__UINT64_TYPE__, 0x1p52);  // Its lowest bits count in ones.
    // x = 2^k m. The offset carries into the exponent just where m would pass sqrt(2).
    const auto subnormal = x < 0x1p-1022;
    const Bits bits = __builtin_bit_cast(Bits, x * Select<T>(subnormal, 0x1p54, 1)) + (kOne - kRootHalf);
    const T k = __builtin_bit_cast(T, (bits >> 52) | kWhole) - Select<T>(subnormal, 0x1p52 + 1077, 0x1p52 + 1023);
    const T m = __builtin_bit_cast(T, (bits << 12 >> 12) + kRootHalf);
    const T s = (m - 1) / (m + 1);
    const T ordinary = k * 0.6931471805599453 + s * (2 + s * s * Polynomial(kFit, s * s));
    return Select<T>(x > 0, Select<T>(x < kInfinity, ordinary, x), Select<T>(x == 0, -kInfinity, __builtin_nan("")));
  }
}

}  // namespace modelc::kernel
