#pragma once

#include <map>

#include "modelc/ground/sites.hpp"

namespace modelc::density {

/// Whether a Gaussian with this variance has a density.
bool IsVariance(const ground::Term& term);

/// Sums the log densities of Gaussian observations. Rows with one variance that are linear in the same few terms are
/// rotated into a triangle, so that a regression costs the same for any number of rows.
class GaussianRows {
 public:
  /// The terms for which `leads` holds come first in a triangle, so that the fewest rows read them.
  explicit GaussianRows(std::function<bool(int term)> leads = {}) : leads_(std::move(leads)) {}

  /// Returns false if the site is not of that kind.
  bool Add(const ground::Site& site);
  /// Calls `take(gap, variance)` for each of those rows, and leaves their squares out of the log density.
  void TakeLeading(ground::Terms& terms, const std::function<void(const ground::Term&, const ground::Term&)>& take);
  ground::Term LogDensity(ground::Terms& terms) const;

 private:
  struct Group {
    double rows = 0;
    std::vector<std::vector<double>> triangle;  ///< Each row has the multiples, and then the constant.

    void Add(std::vector<double> row);
  };

  std::function<bool(int)> leads_;
  std::map<std::pair<int, std::vector<int>>, Group> groups_;  // By the variance, or -1, and the terms.
  double constant_ = 0;
};

}  // namespace modelc::density
