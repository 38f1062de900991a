#pragma once

#include <map>
#include <optional>

#include "modelc/ground/sites.hpp"

namespace modelc::density {

/// A constant, and multiples of terms that are no sum or multiple themselves.
struct LinearForm {
  double constant = 0;
  std::map<int, double> multiples;
};

/// Nothing if it is very long.
std::optional<LinearForm> LinearFormOf(const ground::Term& term);

/// The form that is positive where the condition holds, if that is one comparison.
std::optional<LinearForm> PositiveWhere(const ground::Term& condition);
/// The conditions that must all hold for this one to.
std::vector<ground::Term> ConjunctsOf(const ground::Term& condition);

/// Sums the log densities of Gaussian observations. Rows with one variance that are linear in the same few terms are
/// rotated into a triangle, so that a regression costs the same for any number of rows.
class GaussianRows {
 public:
  /// Returns false if the site is not of that kind.
  bool Add(const ground::Site& site);
  ground::Term LogDensity(ground::Terms& terms) const;

 private:
  struct Group {
    double rows = 0;
    std::vector<std::vector<double>> triangle;  ///< Each row has the multiples, and then the constant.
  };

  std::map<std::pair<int, std::vector<int>>, Group> groups_;  // By the variance, or -1, and the terms.
  double constant_ = 0;
};

}  // namespace modelc::density
