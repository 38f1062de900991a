#pragma once

#include <span>
#include <tuple>
#include <vector>

namespace modelc::runtime {

/// A linear map under which the posterior is near a standard normal.
class Metric {
 public:
  /// A first guess, from the gradient at one point.
  explicit Metric(std::span<const double> gradient);

  /// Takes the geometric mean of the points' covariance and the inverse of the gradients', which for a Gaussian is its
  /// covariance wherever the points lie. Both come one after the other.
  void Learn(std::span<const double> points, std::span<const double> gradients, bool dense);

  /// Takes the inverse of the matrix as the covariance. Returns false unless that is positive definite.
  bool SetPrecision(std::span<const double> precision);

  /// Adds `step` times the image of the momentum to the point.
  void Drift(std::span<const double> momentum, double step, std::span<double> point) const;
  /// Applies the inverse, in place.
  void Whiten(std::span<double> gap) const;
  /// Applies the transpose.
  void Force(std::span<const double> gradient, std::span<double> force) const;
  double LogVolume() const;
  auto Tie() { return std::tie(scales_, lower_); }

 private:
  std::vector<double> scales_;
  std::vector<double> lower_;  // By rows, and applied before the scales. Empty for none.
};

}  // namespace modelc::runtime
