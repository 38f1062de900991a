#pragma once

// A short cut for the commonest integral of VMP: a plain formula of one Gaussian, which the data has made narrow.

#include <array>
#include <optional>

#include "modelc/runtime/kernel/integration.hpp"

namespace modelc::runtime::quadrature {

/// The expectations of a function g of x ~ N(mean, variance), and of its first two derivatives.
struct Smoothed {
  double value;
  double slope;
  double curvature;
};

/// Those of four statistics of an integrand's value v.
struct SmoothedStatistics {
  enum Which : unsigned char { kStep, kSquare, kLog, kLogRest, kCount };

  int argument;   ///< The one that varies.
  double mean;    ///< Of that argument.
  double centre;  ///< v at that mean.
  /// v - centre, its square, log v and log(1 - v).
  std::array<Smoothed, kCount> of;
};

/// Finds the statistics up to `last` by Gauss-Hermite rules. Returns nothing unless the integrand is plain, one
/// Gaussian is all that varies, and two rules agree.
std::optional<SmoothedStatistics> Smooth(const kernel::Integrand& f, SmoothedStatistics::Which last);

}  // namespace modelc::runtime::quadrature
