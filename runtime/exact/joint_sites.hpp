#pragma once

#include <functional>
#include <span>
#include <tuple>
#include <vector>

#include "modelc/runtime/exact/linear_solver.hpp"

namespace modelc::runtime {

/// EP between a linear Gaussian block, which is solved exactly, and the rest of a model. All sites move at once.
class JointSites {
 public:
  using Moments = kernel::Moments<double>;

  /// The solver has a plan.
  explicit JointSites(LinearSolver& solver);

  /// Finds the first cavities. Returns false if the block has no proper posterior. It starts from the sites of a
  /// like block, if there are as many.
  bool Start(const std::function<bool(Index site)>& is_concave, std::span<const Squares::Weight> like);
  /// What the block says of a site's entry, without the site.
  Moments CavityOf(Index site) const {
    return {cavities_[site].mean, cavities_[site].variance + solver_.NoiseOf(site)};
  }
  /// Takes what the rest has made of that.
  void Hear(Index site, Moments posterior);
  /// The same cavity, tilted by a little. What that does to a posterior's variance gives its third cumulant.
  Moments NudgedCavityOf(Index site) const;
  /// Moves the sites towards what they heard, and solves the block again. Returns false if no step keeps it proper.
  bool Advance();

  /// To the fixed point, estimated in the units of EngineOptions::tolerance.
  double Distance() const { return distance_; }
  /// Whether the changes have stopped shrinking, at a size that only rounding explains.
  bool IsStalled() const { return stalls_ >= 6 && change_ < 3e-3; }
  /// What the block adds to the log evidence of the rest.
  double LogEvidence() const;

  /// Signs that EP is off, for factors whose edges are as smooth as noise of the variance `bend`.
  struct Roughness {
    double sharpness = 0;  ///< The greatest ratio of a cavity's variance to its factor's noise.
    double wall = 0;       ///< Roughly the greatest skewness that many weak factors give one entry. EP misses that.
    /// The leading term of what EP misses of the log evidence.
    double shortfall = 0;
    /// The other errors in the evidence of all entries that have several factors, over the root of their number.
    double drift = 0;
  };
  /// A site stands for at least as many factors as `shared` says, or for its own alone if that is zero. With `many`,
  /// shared ones are enough for a wall. The shortfall and the drift need the `growths`, which are what the nudge did to
  /// the variance of each site.
  Roughness Measure(double bend, std::span<const int> shared, bool many, std::span<const double> growths) const;
  /// Before a start: the greatest `wall` that any data could make, against what the rows say.
  double MostWall(double bend) const;
  /// Before a start, for factors that are thresholds or logistic: whether plain messages would do as well.
  bool IsLoose(double bend);

  /// All that the next sweep depends on.
  auto Tie() {
    return std::tie(weights_, posteriors_, moves_, cavities_, step_, last_step_, length_, least_change_, change_,
                    sweeps_, stalls_);
  }

 private:
  struct Site {
    double precision;
    double pull;
  };

  /// For each place, what the squares add to its precision, and the sites to the third derivative.
  struct Curvature {
    int sites = 0;
    double second = 0;
    double third = 0;
    double steepest = 0;
  };

  bool Solve();
  double NudgeOf(Index site) const;
  std::vector<Curvature> Curvatures(double bend) const;

  LinearSolver& solver_;
  std::span<Squares::Weight> weights_;
  std::vector<Site> heard_;
  std::vector<double> heard_variances_;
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
