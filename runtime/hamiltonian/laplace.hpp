#pragma once

// With much data and few unknowns the posterior is nearly the Gaussian at its mode. Metropolis chains that propose from
// that are still exact, and need one pass over the data for each draw, with no gradient.

#include <array>
#include <optional>

#include "modelc/runtime/hamiltonian/metric.hpp"
#include "modelc/runtime/hamiltonian/no_u_turn.hpp"

namespace modelc::runtime {

class LaplaceChains {
 public:
  /// Nothing if Newton's method finds no mode.
  static std::optional<LaplaceChains> Fit(LogDensity density, std::span<const double> start, Rng rng);

  /// Appends that many draws to those of each chain. Returns the share of the proposals that were taken.
  double Draw(int count, std::span<std::vector<double>> draws);

 private:
  LaplaceChains(LogDensity density, std::span<const double> start, Rng rng);

  /// Sets the metric from differences of the gradient, damped until it is positive definite. Returns the damping.
  double MeasureCurvature(std::span<const double> gradient);

  LogDensity density_;
  std::vector<double> mode_;
  std::vector<double> gaps_;
  Metric metric_;
  Rng rng_;
  std::vector<double> points_;  // To work in.
  std::vector<double> current_;
  std::array<double, kChains> log_ratios_{};
};

}  // namespace modelc::runtime
