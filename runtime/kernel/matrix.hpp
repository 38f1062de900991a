#pragma once

// Small square matrices. Factorising any but the smallest is left to the precompiled runtime.

#include "modelc/runtime/kernel/natural.hpp"

namespace modelc::kernel {

template <int kSize>
struct Column {
  double of[kSize];

  MODELC_INLINE double& operator[](Index i) { return of[i]; }
  MODELC_INLINE const double& operator[](Index i) const { return of[i]; }
};

template <int kSize>
struct Square {
  Column<kSize> rows[kSize];

  MODELC_INLINE Column<kSize>& operator[](Index i) { return rows[i]; }
  MODELC_INLINE const Column<kSize>& operator[](Index i) const { return rows[i]; }
  MODELC_INLINE double* Data() { return reinterpret_cast<double*>(this); }
  MODELC_INLINE const double* Data() const { return reinterpret_cast<const double*>(this); }

  MODELC_INLINE static Square Diagonal(double value) {
    Square result{};
    for (int i = 0; i < kSize; ++i) result[i][i] = value;
    return result;
  }
};

template <typename Array>
MODELC_INLINE Array CopyOf(Entries entries) {
  Array array;
  __builtin_memcpy(&array, entries.data, sizeof array);
  return array;
}

/// a + weight b.
template <typename Array>
MODELC_INLINE Array Combined(Array a, const Array& b, double weight = 1) {
  Accumulate(a, b, weight);
  return a;
}

template <typename Array>
MODELC_INLINE Array Multiple(Array a, double weight) {
  Raise(a, weight);
  return a;
}

/// The sum of the products of corresponding entries: for symmetric matrices, the trace of their product.
template <typename Array>
MODELC_INLINE double Inner(const Array& a, const Array& b) {
  double sum = 0;
  for (int i = 0; i < kNumbers<Array>; ++i)
    sum += reinterpret_cast<const double*>(&a)[i] * reinterpret_cast<const double*>(&b)[i];
  return sum;
}

/// x' a, which for a symmetric matrix is a x.
template <int kSize>
MODELC_INLINE Column<kSize> Times(const Column<kSize>& x, const Square<kSize>& a) {
  Column<kSize> result{};
  for (int i = 0; i < kSize; ++i) Accumulate(result, a[i], x[i]);
  return result;
}

template <int kSize>
Square<kSize> Times(const Square<kSize>& a, const Square<kSize>& b) {
  Square<kSize> result;
  for (int i = 0; i < kSize; ++i) result[i] = Times(a[i], b);
  return result;
}

/// Adds weight x x'.
template <int kSize>
MODELC_INLINE void AddOuter(Square<kSize>& into, const Column<kSize>& x, double weight = 1) {
  for (int i = 0; i < kSize; ++i) Accumulate(into[i], x, weight * x[i]);
}

inline constexpr int kMostEliminated = 4;

/// Inverts a matrix of at most that size in place, by Gauss-Jordan elimination with no pivoting. Returns its
/// determinant. Where a pivot is not safely positive it returns zero instead, and `a` is spoilt. A positive definite
/// matrix is safe unless it is nearly singular, and any other only while its pivots are not small in their rows.
template <bool kSymmetric, int kSize>
MODELC_INLINE double Eliminate(Square<kSize>& a) {
  const Square<kSize> given = a;
  double determinant = 1;
#pragma GCC unroll 4
  for (int k = 0; k < kSize; ++k) {
    const double pivot = a[k][k];
    const bool stands_out = kSymmetric ? pivot > 1e-8 * given[k][k] : 1e4 * pivot * pivot > Inner(given[k], given[k]);
    if (!(stands_out && pivot > 1e-70 && pivot < 1e70)) return 0;
    determinant *= pivot;
    a[k][k] = 1;
    Raise(a[k], 1 / pivot);
#pragma GCC unroll 4
    for (int i = 0; i < kSize; ++i) {
      if (i == k) continue;
      const double multiple = a[i][k];
      a[i][k] = 0;
      Accumulate(a[i], a[k], -multiple);
    }
  }
  return determinant;
}

template <int kSize>
struct Inversion {
  Square<kSize> inverse;
  double log_determinant;  ///< NaN unless the matrix is positive definite.
};

/// For a symmetric matrix. A singular one is first moved a little, as Algebra::invert says.
template <int kSize>
[[gnu::noinline]] Inversion<kSize> Invert(const Square<kSize>& a) {
  Inversion<kSize> result;
  result.log_determinant = services->algebra->invert(kSize, a.Data(), result.inverse.Data());
  return result;
}

/// The same without the determinant.
template <int kSize>
MODELC_INLINE Square<kSize> Inverse(const Square<kSize>& a) {
  if constexpr (kSize <= kMostEliminated) {
    if (Square<kSize> inverse = a; Eliminate</*kSymmetric=*/true>(inverse) > 0) return inverse;
  }
  return Invert(a).inverse;
}

/// As a pure function it costs nothing where only the matrix itself is used.
template <int kSize>
[[gnu::pure, gnu::noinline]] double LogDeterminant(const Square<kSize>& a) {
  return Invert(a).log_determinant;
}

/// The upper triangle u with u' u = a.
template <int kSize>
Square<kSize> Root(const Square<kSize>& a) {
  Square<kSize> root;
  services->algebra->root(kSize, a.Data(), root.Data());
  return root;
}

}  // namespace modelc::kernel
