#pragma once

#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "modelc/runtime/convergence.hpp"
#include "modelc/runtime/mean_field/sweeper.hpp"

namespace modelc::runtime {

/// Sweeps VMP towards its fixed point. Where that is slow it jumps ahead of each sweep, unless the bound would fall.
///
/// Near a peak, Anderson mixing gives the best jumps. On a plateau or in a bent valley it leads back to a saddle and is
/// refused, so there momentum takes over, and mixing is tried again now and then.
class Ascent {
 public:
  /// The sweeper has made its first sweep.
  Ascent(Sweeper& sweeper, const kernel::Settings& settings);

  /// Makes one sweep. Returns whether there should be another.
  bool Step();
  Ending End();
  int Sweeps() const { return convergence_.Sweeps() + 1; }

  /// All that its path depends on, but for the sweeper's state. With several peaks, another path may end on another.
  std::string Save() const;
  void Restore(std::string_view bytes);

 private:
  bool Jump();
  bool Try(std::span<const double> target, std::span<const double> from);
  /// The continuous beliefs as one vector. It has counts as logarithms, so that no jump makes one negative.
  std::vector<double> Place() const;
  void MoveTo(std::span<const double> place);

  Sweeper& sweeper_;
  const kernel::Settings& settings_;
  kernel::Cycle seen_;
  TouchedBeliefs all_seen_;
  std::vector<int> seen_blocks_;
  bool has_continuous_ = false;
  bool sees_discrete_ = false;
  Sweeper::State saved_;
  Convergence::Verdict verdict_ = Convergence::Verdict::kGoOn;

  Convergence convergence_;
  double bound_ = std::nan("");  // If it is known.
  std::vector<double> before_;   // The place before the latest sweep, while there is momentum.
  int pushes_ = 0;               // The jumps by momentum since it began.
  int sweeps_to_mixing_ = 0;
};

}  // namespace modelc::runtime
