#pragma once

// Csoft: a model is a C++ function that calls `random`, `constrain`, `observe` and `infer`.
//
// `modelc run` compiles such a function to inference code. This header says what it means, under any C++ compiler:
// `csoft::Sample` runs it many times, drops the runs that break a constraint, and collects each value given to `infer`.

#include <cstdint>
#include <source_location>
#include <type_traits>
#include <vector>

#include "modelc/csoft_distributions.hpp"  // IWYU pragma: export

namespace modelc {
namespace csoft {

/// The weighted moments of one number that a model gives to `infer`.
struct Estimate {
  Location where;
  int occurrence = 0;  ///< How often the run had called this `infer` before.
  int element = 0;     ///< Counts the numbers in the argument, row by row.
  double mean = 0;     ///< For a boolean, the probability of true.
  double variance = 0;
  /// As many independent runs without weights would be as accurate. The mean's error is sqrt(variance / this).
  double effective_runs = 0;

  struct Outcome {
    double value;
    double probability;
  };
  std::vector<Outcome> outcomes;  ///< Of a boolean or an integer: the values that came up, from the least.

  double Probability(double value) const;
};

namespace sampling {

// These act on this thread's run. Outside `Sample` they throw.
Rng& Generator(Location where);
/// Minus infinity ends the run.
void Weigh(double log_weight, Location where);
void BeginInfer(const std::source_location& site);
void Collect(double number, bool whole);

std::vector<Estimate> Sample(void (*run)(void*), void* model, std::int64_t runs, std::uint64_t seed);

template <typename Value>
void CollectAll(const Value& value) {
  if constexpr (std::is_arithmetic_v<Value> || std::is_enum_v<Value> || requires { value.operator bool(); }) {
    Collect(static_cast<double>(value), !std::is_floating_point_v<Value>);
  } else if constexpr (std::is_same_v<Value, Matrix>) {
    for (int i = 0; i < value.Rows() * value.Columns(); ++i) Collect(value.Data()[i], false);
  } else {
    for (const auto& element : value) CollectAll(element);
  }
}

template <typename Value>
constexpr bool IsInferable() {
  if constexpr (requires(const Value& list) { list.begin() + 1; } && !requires { typename Value::traits_type; }) {
    return IsInferable<std::remove_cvref_t<decltype(*std::declval<const Value&>().begin())>>();
  } else if constexpr (std::is_array_v<Value>) {
    return IsInferable<std::remove_extent_t<Value>>();
  } else {
    return std::is_arithmetic_v<Value> || std::is_enum_v<Value> || std::is_same_v<Value, Matrix> ||
           std::is_same_v<Value, std::vector<bool>::reference>;
  }
}

}  // namespace sampling

/// Calls `model()` `runs` times. The estimates are in the order of the calls of `infer`, and each covers the runs that
/// reached it, with the weights that they had then.
template <typename Model>
std::vector<Estimate> Sample(Model model, std::int64_t runs, std::uint64_t seed = 0) {
  const auto run = [](void* erased) { (*static_cast<Model*>(erased))(); };
  return sampling::Sample(run, static_cast<void*>(&model), runs, seed);
}

}  // namespace csoft

// NOLINTBEGIN(readability-identifier-naming): the words of the language.

/// A new draw.
template <typename Distribution>
typename Distribution::ValueType random(const Distribution& distribution,
                                        Location where = std::source_location::current()) {
  return distribution.Sample(csoft::sampling::Generator(where), where);
}

/// Drops the run unless the condition holds.
inline void constrain(bool condition, Location where = std::source_location::current()) {
  csoft::sampling::Weigh(condition ? 0 : -dist::kInfinity, where);
}

/// Weights the run by the density of the value.
template <typename Distribution>
void observe(const Distribution& distribution, const typename Distribution::ValueType& value,
             Location where = std::source_location::current()) {
  csoft::sampling::Weigh(distribution.LogDensity(value, where), where);
}

/// A real would be cut to a whole number without a word.
template <typename Distribution, typename Real>
  requires(std::is_integral_v<typename Distribution::ValueType> && std::is_floating_point_v<Real>)
void observe(const Distribution& /*distribution*/, const Real& /*value*/) {
  static_assert(!std::is_floating_point_v<Real>, "this distribution has no real values: observe an int or a bool");
}

/// Asks for the posterior of a value, given the constraints and observations so far.
template <typename Value>
void infer(const Value& value, std::source_location where = std::source_location::current()) {
  static_assert(csoft::sampling::IsInferable<Value>(),
                "infer takes a number, a Vector, a Matrix or arrays of them: infer the fields of a struct one by one");
  csoft::sampling::BeginInfer(where);
  csoft::sampling::CollectAll(value);
}

// NOLINTEND(readability-identifier-naming)

/// Where inference starts for a value that `random` gave, as to break the symmetry of a mixture. It is no part of what
/// the model means.
template <typename Value, typename Distribution>
void InitialiseTo(const Value& /*value*/, const Distribution& /*distribution*/) {}

/// 1 / (1 + exp(-x)).
double Logistic(double x);
/// Probabilities in proportion to exp(score).
Vector Softmax(const Vector& scores);

// These throw SizeError unless the sizes agree.
double InnerProduct(const Vector& a, const Vector& b);
Vector operator+(const Vector& a, const Vector& b);
Vector operator-(const Vector& a, const Vector& b);
Vector operator*(const Matrix& matrix, const Vector& vector);

Vector operator*(const Vector& vector, double scalar);
Matrix operator*(const Matrix& matrix, double scalar);
inline Vector operator*(double scalar, const Vector& vector) { return vector * scalar; }
inline Matrix operator*(double scalar, const Matrix& matrix) { return matrix * scalar; }

}  // namespace modelc
