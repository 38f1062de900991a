#pragma once

// The distributions of a Csoft model: those that posteriors have, and some that can only be drawn from and observed.
// The constructors throw ValueError for a parameter outside its domain.

#include <source_location>

#include "modelc/runtime/distributions/bernoulli.hpp"           // IWYU pragma: export
#include "modelc/runtime/distributions/beta.hpp"                // IWYU pragma: export
#include "modelc/runtime/distributions/binomial.hpp"            // IWYU pragma: export
#include "modelc/runtime/distributions/dirichlet.hpp"           // IWYU pragma: export
#include "modelc/runtime/distributions/discrete.hpp"            // IWYU pragma: export
#include "modelc/runtime/distributions/gamma.hpp"               // IWYU pragma: export
#include "modelc/runtime/distributions/gamma_power.hpp"         // IWYU pragma: export
#include "modelc/runtime/distributions/gaussian.hpp"            // IWYU pragma: export
#include "modelc/runtime/distributions/multinomial.hpp"         // IWYU pragma: export
#include "modelc/runtime/distributions/poisson.hpp"             // IWYU pragma: export
#include "modelc/runtime/distributions/truncated_gamma.hpp"     // IWYU pragma: export
#include "modelc/runtime/distributions/truncated_gaussian.hpp"  // IWYU pragma: export
#include "modelc/runtime/distributions/vector_gaussian.hpp"     // IWYU pragma: export
#include "modelc/runtime/distributions/wishart.hpp"             // IWYU pragma: export

namespace modelc {

/// location + scale t, where t has Student's distribution.
class StudentT {
 public:
  using ValueType = double;
  StudentT(double degrees, double location, double scale, Location where = std::source_location::current());
  double Sample(Rng& rng, Location where = {}) const;
  double LogDensity(double x, Location where = {}) const;

 private:
  double degrees_;
  double location_;
  double scale_;
};

/// The density exp(-|x - location| / scale) / (2 scale).
class Laplace {
 public:
  using ValueType = double;
  Laplace(double location, double scale, Location where = std::source_location::current());
  double Sample(Rng& rng, Location where = {}) const;
  double LogDensity(double x, Location where = {}) const;

 private:
  double location_;
  double scale_;
};

class Cauchy {
 public:
  using ValueType = double;
  Cauchy(double location, double scale, Location where = std::source_location::current());
  double Sample(Rng& rng, Location where = {}) const;
  double LogDensity(double x, Location where = {}) const;

 private:
  double location_;
  double scale_;
};

class Uniform {
 public:
  using ValueType = double;
  Uniform(double lower, double upper, Location where = std::source_location::current());
  double Sample(Rng& rng, Location where = {}) const;
  double LogDensity(double x, Location where = {}) const;

 private:
  double lower_;
  double upper_;
};

class Exponential {
 public:
  using ValueType = double;
  explicit Exponential(double rate, Location where = std::source_location::current());
  double Sample(Rng& rng, Location where = {}) const;
  double LogDensity(double x, Location where = {}) const;

 private:
  double rate_;
};

/// The mean and the variance are those of the logarithm.
class LogNormal {
 public:
  using ValueType = double;
  LogNormal(double mean, double variance, Location where = std::source_location::current());
  double Sample(Rng& rng, Location where = {}) const;
  double LogDensity(double x, Location where = {}) const;

 private:
  double mean_;
  double variance_;
};

/// |x|, for x ~ N(0, scale^2).
class HalfNormal {
 public:
  using ValueType = double;
  explicit HalfNormal(double scale, Location where = std::source_location::current());
  double Sample(Rng& rng, Location where = {}) const;
  double LogDensity(double x, Location where = {}) const;

 private:
  double scale_;
};

/// The variance is mean + mean^2 / dispersion.
class NegativeBinomial {
 public:
  using ValueType = int;
  NegativeBinomial(double mean, double dispersion, Location where = std::source_location::current());
  int Sample(Rng& rng, Location where = {}) const;
  double LogDensity(int x, Location where = {}) const;

 private:
  double mean_;
  double dispersion_;
};

}  // namespace modelc
