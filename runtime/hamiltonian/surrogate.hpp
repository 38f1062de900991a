#pragma once

#include <optional>
#include <span>
#include <vector>

#include "modelc/runtime/distributions/matrix.hpp"

namespace modelc::runtime {

/// A polynomial in place of a smooth function near the origin, less its value there.
///
/// Each slope is fitted by itself, by least squares, and the function is their integral along the ray from the origin.
/// A gradient holds as many numbers as there are variables, so this takes that many times fewer points than values
/// would.
class Surrogate {
 public:
  /// The terms of each slope, if the slopes have that degree.
  static double CountTerms(std::size_t variables, int degree);
  /// The points and their gradients come one after the other. Nothing if they do not determine the polynomial.
  static std::optional<Surrogate> Fit(std::size_t variables, int degree, std::span<const double> points,
                                      std::span<const double> gradients);

  double At(std::span<const double> point) const;

 private:
  /// An earlier monomial times one variable. The first is the constant.
  struct Monomial {
    int earlier = 0;
    int variable = 0;
    int degree = 0;
  };

  Surrogate(std::size_t variables, int degree);
  void Expand(std::span<const double> point, std::span<double> values) const;

  std::vector<Monomial> monomials_;
  Matrix coefficients_;  // Of the integral: a row for each variable, by which it multiplies the monomials.
};

}  // namespace modelc::runtime
