#pragma once

#include <span>
#include <vector>

#include "modelc/runtime/exact/linear_solver.hpp"

namespace modelc::runtime {

/// EP between a linear Gaussian block, which is solved exactly, and the rest of a model. All sites move at once.
class JointSites {
 public:
  using Moments = kernel::Moments<double>;

  /// The solver has a plan.
  explicit JointSites(LinearSolver& solver);

  /// Finds the first cavities. Returns false if the block has no proper posterior.
  bool Start(bool concave);
  /// What the block says of a site's entry, without the site.
  Moments CavityOf(Index site) const {
    return {cavities_[site].mean, cavities_[site].variance + solver_.NoiseOf(site)};
  }
  /// Takes what the rest has made of that.
  void Hear(Index site, Moments posterior);
  /// Moves the sites towards what they heard, and solves the block again. Returns false if no step keeps it proper.
  bool Advance();

  /// To the fixed point, estimated in the units of EngineOptions::tolerance.
  double Distance() const { return distance_; }
  /// Whether the changes have stopped shrinking, at a size that only rounding explains.
  bool IsStalled() const { return stalls_ >= 6 && change_ < 3e-3; }
  /// What the block adds to the log evidence of the rest.
  double LogEvidence() const;
  /// The greatest ratio of a cavity's variance to its site's noise, given this much more noise.
  double Sharpness(double bend) const;
  /// Roughly the greatest skewness that many weak sites could give one entry, by forming a wall. EP misses that.
  double Skew(double bend) const;

 private:
  struct Site {
    double precision;
    double pull;
  };

  bool Solve();

  LinearSolver& solver_;
  std::span<Squares::Weight> weights_;
  std::vector<Site> heard_;
  std::vector<Moments> posteriors_;
  std::vector<Moments> earlier_;
  std::vector<Moments> moves_;
  std::vector<Moments> cavities_;
  double step_ = 1;
  double last_step_ = 1;
  double length_ = 0;
  double least_change_ = kernel::kInfinity;
  double change_ = kernel::kInfinity;
  double distance_ = kernel::kInfinity;
  int sweeps_ = 0;
  int stalls_ = 0;
};

}  // namespace modelc::runtime
