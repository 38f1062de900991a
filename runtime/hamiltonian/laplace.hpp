#pragma once

// With much data and few unknowns the posterior is nearly the Gaussian at its mode. Metropolis chains that propose from
// that are still exact, and need one pass over the data for each draw, with no gradient. Each side of each axis has a
// width of its own, as in Geweke's split normal, so that a skewed posterior is covered too. A surrogate saves the
// passes, for an error below that of the draws. Further from a Gaussian they propose from a blend.

#include <array>
#include <optional>

#include "modelc/runtime/hamiltonian/blend.hpp"
#include "modelc/runtime/hamiltonian/metric.hpp"
#include "modelc/runtime/hamiltonian/no_u_turn.hpp"
#include "modelc/runtime/hamiltonian/surrogate.hpp"

namespace modelc::runtime {

class LaplaceChains {
 public:
  /// Nothing if Newton's method finds no mode, or the density round it is far from a Gaussian.
  static std::optional<LaplaceChains> Fit(LogDensity density, std::span<const double> start, Rng rng);
  /// Chains that propose from a blend, which grows from where Newton's method takes each of the kChains starts.
  static std::optional<LaplaceChains> FitBlend(const LogDensity& density, std::span<const double> starts, Rng rng);

  bool IsBlended() const { return blend_.has_value(); }
  /// So much that tails between the axes may go unseen.
  bool IsSkewed() const { return is_skewed_; }
  std::span<const double> Mode() const { return mode_; }
  double Height() const { return height_; }
  /// The log of the mass round the mode, by Laplace's rule, but for a constant.
  double LogMass() const { return height_ + metric_.LogVolume(); }
  /// Appends that many draws to those of each chain. Returns the share of the proposals that were taken.
  double Draw(int count, std::span<std::vector<double>> draws);
  /// From now on it takes the density from a polynomial, if one fits it and that saves much work, which is counted as
  /// for a `pass` over the data with gradients. Returns the work of the polynomial for one draw of each chain, or 0.
  double FitSurrogate(double pass);
  /// An estimate from each chain's proposals so far, by importance sampling.
  std::vector<double> LogEvidences() const;
  auto Tie() { return std::tie(rng_, current_, log_ratios_, log_totals_, proposals_); }

 private:
  LaplaceChains(LogDensity density, std::span<const double> start, Rng rng);

  /// Returns whether it has found a mode.
  bool Climb();
  /// Sets the metric from differences of the gradient, damped until it is positive definite. Returns the damping.
  double MeasureCurvature(std::span<const double> gradient);
  /// Finds the widths that cover the density along each axis. Returns false if it falls away too soon on both sides of
  /// one, as along a curved ridge.
  bool MeasureWidths();
  /// Sets the points, and their `places` along the axes. Returns the log density of each proposal, but for a constant.
  std::array<double, kChains> Propose();
  std::span<const double> PlaceOf(std::size_t lane) const { return {&places_[lane * mode_.size()], mode_.size()}; }
  /// Of the points.
  void Weigh(std::span<double> logs);
  /// Takes or refuses each of the points, given its log density as a proposal. Returns how many it took.
  int Decide(std::array<double, kChains> proposed, bool are_fresh);
  /// The mean and the deviation of the density less the surrogate, at fresh proposals.
  std::pair<double, double> MeasureMisfit(const Surrogate& surrogate);

  LogDensity density_;
  std::vector<double> mode_;
  double height_ = 0;
  std::vector<double> gaps_;
  std::vector<double> widths_;  // Ahead and behind, for each axis.
  bool is_skewed_ = false;
  Metric metric_;
  Rng rng_;
  std::vector<double> points_;  // To work in.
  std::vector<double> places_;
  std::vector<double> current_;
  std::optional<Blend> blend_;
  std::optional<Surrogate> surrogate_;
  double base_ = 0;   // What it must add at the mode,
  double reach_ = 0;  // and the squared distance up to which it is trusted.
  std::array<double, kChains> log_ratios_{};
  std::array<double, kChains> log_totals_{};  // Of the ratios of all the proposals,
  double proposals_ = 0;                      // of which each chain has had so many.
};

}  // namespace modelc::runtime
