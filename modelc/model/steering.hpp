#pragma once

#include <limits>
#include <span>
#include <vector>

#include "modelc/ranks.hpp"
#include "modelc/runtime/anderson.hpp"

namespace modelc::detail {

/// The greatest magnitude among the moves of all the ranks.
double LargestOf(std::span<const double> moves, const Ranks& ranks);

/// Follows the rounds of a training: says when they are near their fixed point, and damps and extrapolates them.
///
/// If steps shrink by `rate` in each round, the latest and all those to come add up to step / (1 - rate). It decides
/// only from numbers that all the ranks have, so they decide alike.
class Steering {
 public:
  /// `size` is that of this rank's messages.
  Steering(const Ranks& ranks, std::size_t size);

  /// Takes the moves of each batch in a round, its largest step, and the most that a mode's gain could be. Returns
  /// whether the fixed point is near.
  bool IsNear(std::vector<double> moves, double step, double worst_gain, double tolerance);
  double Distance() const { return distance_; }

  /// Before a round: keeps the messages, if they will be needed.
  void Mark(std::span<const double> messages);
  /// After it: moves the new messages on or back. Returns false if it has left them alone.
  bool Adjust(std::span<double> messages);
  /// Takes the largest move of the posteriors over the round and the adjustment.
  void NoteJump(double jump);
  /// The adjusted messages were improper. Forgets the history, and tries `plain` again with a shorter step.
  void Retreat(std::span<double> plain);

  /// What a checkpoint keeps.
  struct Lessons {
    double share = 1;  ///< Of each round's change that is kept.
    double gain = 1;   ///< The largest 1 / (1 - rate) since extrapolation began.
  };
  Lessons lessons;

 private:
  void Damp(std::span<double> messages) const;

  Ranks ranks_;
  int depth_;
  runtime::Anderson anderson_;
  std::vector<double> before_;
  std::vector<double> moves_;
  bool extrapolates_ = false;
  bool has_history_ = false;
  int rounds_ = 0;
  double step_ = 0;
  double norm_ = 0;
  double rate_ = 1;
  double least_norm_ = std::numeric_limits<double>::infinity();
  int least_round_ = 0;
  double distance_ = std::numeric_limits<double>::infinity();
};

}  // namespace modelc::detail
