#pragma once

// How a factor describes itself to the compiler. docs/extending.md walks through one.
//
// A file of this folder holds a `Function`, which says what a factor means, and any number of operators, each a struct
// of pure functions with a `Factor` that says when it applies. `MODELC_REGISTER` makes each known to the compiler.
// A scalar function needs no operator: what none covers is integrated numerically.

#include "modelc/runtime/kernel/gaussian_message.hpp"
#include "modelc/runtime/kernel/natural.hpp"
#include "modelc/runtime/kernel/weights.hpp"

#ifndef MODELC_REGISTER
#define MODELC_REGISTER(Struct) static_assert(true)  // Only operators/registry/ gives it a meaning.
#endif

namespace modelc::operators {

using kernel::Entries;
using kernel::GaussianMessage;
using kernel::Index;
using kernel::Moments;
using kernel::Weights;

inline constexpr int kMostArguments = 6;

/// The values that an argument may have. Known values are checked against it before inference runs.
enum class Domain : unsigned char {
  kReal,    ///< Finite.
  kNumber,  ///< Finite or infinite.
  kNonNegative,
  kPositive,
  kUnit,  ///< From 0 to 1.
  kBool,
  kInteger,
  kCount,
  kVector,
  kPositiveVector,
  kProbabilities,
  kCounts,
  kMatrix,
  kPositiveSemidefinite,
  kPositiveDefinite,
};

struct Parameter {
  const char* name = nullptr;
  Domain domain = Domain::kReal;
};

/// The size of a vector or a matrix. A scalar has no columns, and an integer's rows are its greatest value.
struct Shape {
  int rows = 0;
  int columns = 0;

  static constexpr Shape Mismatch() { return {-1, -1}; }
  /// This shape, if the arguments `agree`.
  constexpr Shape If(bool agree) const { return agree ? *this : Mismatch(); }
  bool operator==(const Shape&) const = default;
};

/// A distribution, whose struct has `LogDensity(sample, parameters...)`, or a function, whose struct has
/// `Value(parameters...)`. Scalar ones are templates on the number type, so that one formula serves a double and a SIMD
/// pack. Outside its domains a log density is minus infinity, never NaN.
///
/// One with vectors or matrices takes known ones as Entries, and has `ShapeOf(parameters)`, the shape of its result. If
/// that is no scalar, `Value` takes the position of an entry first. Such a distribution needs no `LogDensity`.
struct Function {
  enum class Kind : unsigned char { kDistribution, kDeterministic };

  const char* name;
  Kind kind;
  /// The sample or the result comes first, and its domain decides the family of its belief.
  Parameter parameters[kMostArguments];
  /// For an integer, the parameter that it cannot exceed or whose entries it indexes, if any.
  int bounded_by = 0;
  /// Whether some finite values of the sample's domain have density zero, as beyond the ends of a uniform.
  bool truncated = false;
  /// Whether its one parameter is a row of an array. A known row arrives as Entries.
  bool reduces = false;
};

/// What a random variable's belief is.
enum class Family : unsigned char {
  kKnown,
  kBool,
  kInt,
  kGaussian,
  kGamma,
  kBeta,
  kGammaPower,
  kVectorGaussian,
  kDirichlet,
  kWishart,
};

enum class Use : unsigned char {
  kExact,
  kProjected,  ///< Its message depends on its own cavity.
  kTerms,      ///< A row of an array. Only the second argument can be one.
  kAlong,      ///< A vector of which the operator sees one direction, as a scalar.
  kRow,        ///< The first element of a row of data, which arrives as its address.
};

struct Argument {
  const char* name = nullptr;
  Family family = Family::kKnown;
  Use use = Use::kExact;
  /// The argument is x where the model has `via`(x).
  const char* via = nullptr;
};

enum class Style : unsigned char {
  /// For EP. `ToX` returns the message to the argument X from the other arguments' cavities, in order, and X's own if
  /// it is projected. A known Gaussian or vector arrives as a point mass, and a known boolean as 0 or 1. The log
  /// average is the overlap of the first argument's two messages, unless `has_log_average`.
  ///
  /// The size of a vector or matrix that is sent to, and the weight type of a boolean, come as a template argument.
  kMessages,
  /// For EP. `Tilt` takes every cavity and returns all the messages at once, as kernel::Tilted does.
  kTilted,
  /// For VMP and Gibbs sampling. Every argument arrives as its expectations. A distribution has `AverageLog` and, for
  /// each argument X, `ToX`, which returns the natural parameters of that average as a function of X. A function's
  /// `ToResult` returns expectations, and its `ToX` takes the natural parameters that reach the result. Where only
  /// one argument of a distribution is random, these messages are exact and EP uses them too. A gate then takes its
  /// `LogAverage` of that argument's cavity, if it `has_log_average`.
  kMeanField,
  kLinear,  ///< A linear function of one random argument, whose kMessages and kMeanField operators are the same.
};

/// The arguments are those of the function, in order.
struct Factor {
  const char* function;
  Style style;
  Argument arguments[kMostArguments];
  bool has_log_average = false;
  bool packs = false;              ///< Whether rows gain by running side by side in SIMD lanes.
  bool has_cautious_tilt = false;  ///< Whether `Tilt` takes kernel::Settings::keep_proper last.
  /// If not negative: as a function of one Gaussian it is log-concave, and its edge is as smooth as noise of this
  /// variance.
  double bend = -1;
};

}  // namespace modelc::operators
