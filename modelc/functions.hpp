#pragma once

// Arithmetic, comparisons and logic on variables, numbers and indices.

#include <cstdint>
#include <source_location>

#include "modelc/variable.hpp"

namespace modelc {
namespace detail {

enum class Function : std::uint8_t { kAdd, kSubtract, kMultiply, kDivide, kModulo, kLess, kEqual, kAnd, kOr };

/// Applies `function`, and negates the result if `invert`.
Handle Apply(Function function, Kind result, const Handle& left, const Handle& right, Location where, bool invert);

template <typename Result, typename T>
Variable<Result> Apply(Function function, const Operand<T>& left, const Operand<T>& right, bool invert = false) {
  return Variable<Result>(Apply(function, KindOf<Result>(), left.handle, right.handle, left.where, invert));
}

}  // namespace detail

// Each operator has an integer and a real form. The real one is a template, so that two integers prefer the other.
#define MODELC_OPERATOR(symbol, IntResult, RealResult, ...)                                  \
  inline Variable<IntResult> operator symbol(const Operand<int>& a, const Operand<int>& b) { \
    return detail::Apply<IntResult>(detail::Function::__VA_ARGS__);                          \
  }                                                                                          \
  template <typename = void>                                                                 \
  Variable<RealResult> operator symbol(const Operand<double>& a, const Operand<double>& b) { \
    return detail::Apply<RealResult>(detail::Function::__VA_ARGS__);                         \
  }
MODELC_OPERATOR(+, int, double, kAdd, a, b)
MODELC_OPERATOR(-, int, double, kSubtract, a, b)
MODELC_OPERATOR(*, int, double, kMultiply, a, b)
MODELC_OPERATOR(/, int, double, kDivide, a, b)
MODELC_OPERATOR(<, bool, bool, kLess, a, b)
MODELC_OPERATOR(>, bool, bool, kLess, b, a)
MODELC_OPERATOR(<=, bool, bool, kLess, b, a, true)
MODELC_OPERATOR(>=, bool, bool, kLess, a, b, true)
MODELC_OPERATOR(==, bool, bool, kEqual, a, b)
MODELC_OPERATOR(!=, bool, bool, kEqual, a, b, true)
#undef MODELC_OPERATOR

Variable<int> operator%(const Operand<int>& a, const Operand<int>& b);
Variable<int> operator-(const Operand<int>& a);
template <typename = void>
Variable<double> operator-(const Operand<double>& a) {
  return a * -1.0;
}

/// An operand of a logical operator. Unlike `Operand<bool>` it takes no element of a std::vector<bool>, which would
/// make the built-in operators on those ambiguous.
struct Logical : Operand<bool> {
  template <typename Value>
    requires std::is_same_v<Value, bool> || std::is_base_of_v<Variable<bool>, Value>
  Logical(const Value& value,  // NOLINT(google-explicit-constructor)
          std::source_location here = std::source_location::current())
      : Operand<bool>(value, here) {}
};

Variable<bool> operator!(const Logical& a);
Variable<bool> operator&(const Logical& a, const Logical& b);
Variable<bool> operator|(const Logical& a, const Logical& b);
Variable<bool> operator^(const Logical& a, const Logical& b);
Variable<bool> operator==(const Logical& a, const Logical& b);
Variable<bool> operator!=(const Logical& a, const Logical& b);
/// On data these read `b` only where `a` leaves the answer open, as in C++.
Variable<bool> operator&&(const Logical& a, const Logical& b);
Variable<bool> operator||(const Logical& a, const Logical& b);

Variable<double> Exp(const Operand<double>& x);
Variable<double> Log(const Operand<double>& x);
Variable<double> Logistic(const Operand<double>& x);
Variable<double> Sqrt(const Operand<double>& x);
Variable<double> Pow(const Operand<double>& base, const Operand<double>& exponent);
/// lower <= value <= upper.
Variable<bool> IsBetween(const Operand<double>& value, const Operand<double>& lower, const Operand<double>& upper);

Variable<int> Max(const Operand<int>& a, const Operand<int>& b);
Variable<int> Min(const Operand<int>& a, const Operand<int>& b);
Variable<int> Abs(const Operand<int>& a);
template <typename = void>
Variable<double> Max(const Operand<double>& a, const Operand<double>& b) {
  return Variable<double>(detail::Call("Max", {a.handle, b.handle}, a.where));
}
template <typename = void>
Variable<double> Min(const Operand<double>& a, const Operand<double>& b) {
  return Variable<double>(detail::Call("Min", {a.handle, b.handle}, a.where));
}
template <typename = void>
Variable<double> Abs(const Operand<double>& a) {
  return Variable<double>(detail::Call("Abs", {a.handle}, a.where));
}

// Each of these takes an array, or one row of an array.
Variable<double> Sum(const VariableArray<double>& terms, Location where = std::source_location::current());
/// The sum of the terms that are `chosen`.
Variable<double> SumWhere(const VariableArray<bool>& chosen, const VariableArray<double>& terms,
                          Location where = std::source_location::current());
Variable<double> InnerProduct(const VariableArray<double>& a, const VariableArray<double>& b,
                              Location where = std::source_location::current());
Variable<int> CountTrue(const VariableArray<bool>& conditions, Location where = std::source_location::current());
Variable<bool> AllTrue(const VariableArray<bool>& conditions, Location where = std::source_location::current());
Variable<Vector> Softmax(const VariableArray<double>& scores, Location where = std::source_location::current());
Variable<Vector> VectorFromArray(const VariableArray<double>& entries,
                                 Location where = std::source_location::current());
/// For a square array, such as the covariance that a kernel gives.
Variable<Matrix> MatrixFromArray(const VariableArray<double, 2>& entries,
                                 Location where = std::source_location::current());
/// The matrix product, over the first range of `a` and the second of `b`.
VariableArray<double, 2> MatrixMultiply(const VariableArray<double, 2>& a, const VariableArray<double, 2>& b,
                                        Location where = std::source_location::current());

// Vectors and matrices. `vector[i]` is one entry.
Variable<double> InnerProduct(const Operand<Vector>& a, const Operand<Vector>& b);
Variable<Vector> Subvector(const Operand<Vector>& vector, int first, int count);
Variable<Vector> Concat(const Operand<Vector>& a, const Operand<Vector>& b);
VariableArray<double> ArrayFromVector(const Operand<Vector>& vector, const Range& range);
Variable<Vector> operator+(const Operand<Vector>& a, const Operand<Vector>& b);
Variable<Vector> operator-(const Operand<Vector>& a, const Operand<Vector>& b);
Variable<Vector> operator*(const Operand<Vector>& vector, const Operand<double>& scalar);
Variable<Vector> operator*(const Operand<double>& scalar, const Operand<Vector>& vector);
/// The matrix must be known.
Variable<Vector> operator*(const Operand<Matrix>& matrix, const Operand<Vector>& vector);
/// For a covariance, a precision or a Wishart, and a positive scalar.
Variable<Matrix> operator*(const Operand<Matrix>& matrix, const Operand<double>& scalar);
Variable<Matrix> operator*(const Operand<double>& scalar, const Operand<Matrix>& matrix);

}  // namespace modelc
