#pragma once

#include <vector>

#include "modelc/runtime/cycle_state.hpp"

namespace modelc::runtime {

/// Puts right the shifts that no factor of a cycle feels, such as one of all the skills in a league.
///
/// Only the priors hold such a level, so a sweep hardly moves it. But at the fixed point each factor's pulls on its
/// beliefs cancel along the shift, and so those of the priors must too. That gives the level at once.
class Levels {
 public:
  /// Before the first sweep, while the beliefs are the priors.
  void Start(const kernel::Cycle& cycle, const TouchedBeliefs& touched);
  void Clear() { shifts_.clear(); }
  /// Moves the sites to the right level, unless that is less than `least` standard deviations of a typical belief away.
  void Correct(const kernel::Cycle& cycle, const TouchedBeliefs& touched, double least) const;

 private:
  /// Of a field that moves.
  struct Priors {
    std::vector<double> precisions;
    double precision = 0;  ///< These two are sums.
    double mean_times_precision = 0;
  };

  /// Of the priors along two shifts.
  double Stiffness(std::span<const double> a, std::span<const double> b) const;

  std::vector<Priors> priors_;
  std::vector<std::vector<double>> shifts_;  // By field. Their stiffnesses are those of the identity matrix.
};

}  // namespace modelc::runtime
