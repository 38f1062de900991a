#pragma once

#include <iosfwd>
#include <source_location>
#include <vector>

#include "modelc/runtime/errors.hpp"

namespace modelc {

/// Draws of one number from its posterior. docs/sampling.md says how the error is found.
struct WeightedSample {
  std::vector<double> values;
  std::vector<double> weights;  ///< They sum to one.
  double error = 0;             ///< The Monte Carlo standard error of the mean.
  double effective_samples = 0;

  double Mean() const;
  double Variance() const;
  double Quantile(double level, Location where = std::source_location::current()) const;
  std::vector<double> Quantiles(const std::vector<double>& levels,
                                Location where = std::source_location::current()) const;
  /// The columns `value` and `weight`.
  void WriteCsv(std::ostream& out) const;
};

}  // namespace modelc
