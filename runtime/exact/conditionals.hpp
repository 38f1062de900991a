#pragma once

#include <vector>

#include "modelc/runtime/exact/sparse_pattern.hpp"

namespace modelc::runtime {

/// Linear forms in the places of a pattern, each with a weight in the log density.
struct Squares {
  /// For the form f, which includes the constant: pull f - precision f^2 / 2. An infinite precision constrains f to 0.
  struct Weight {
    double constant;
    double precision;
    double pull = 0;
  };

  Lists places;                      ///< Of each form, in order.
  std::vector<double> coefficients;  ///< Laid out as those.
  std::vector<Weight> weights;
};

/// A Gaussian posterior as a chain of conditionals. By place in the pattern's order,
/// x[i] ~ N(offsets[i] + the sum of slopes times x[later[i]], variances[i]).
struct Conditionals {
  std::vector<double> offsets;
  std::vector<double> variances;
  std::vector<double> slopes;  ///< Laid out as the pattern's lists.
  double log_volume = 0;       ///< The log of the integral of the rows' density, over its greatest value.
  std::vector<int> wide;       ///< Places whose variance is vast beside what the rows say of differences from them.
  std::vector<int> culprits;   ///< The rows that contradict each other, if any do.

  /// Eliminates each entry in turn: through a constraint if one holds it, and otherwise by completing the square.
  /// It is out of reach if the posterior is improper, or if rounding leaves too few digits even in quadruple precision.
  Solution Find(const Squares& squares, const SparsePattern& pattern, int threads);
};

}  // namespace modelc::runtime
