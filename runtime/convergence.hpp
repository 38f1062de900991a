#pragma once

#include <cstdint>
#include <vector>

#include "modelc/runtime/anderson.hpp"
#include "modelc/runtime/monitor.hpp"

namespace modelc::runtime {

/// Follows a fixed-point iteration: says when it is near enough, and extrapolates it where it is slow.
///
/// A sweep's step understates the distance to the fixed point by the gain 1 / (1 - rate) of the slowest mode. The gain
/// is estimated from the run so far, and iteration stops when step times gain is within the tolerance.
class Convergence {
 public:
  enum class Verdict : std::uint8_t { kGoOn, kNear, kHopeless };

  /// Takes the first look. An iteration that cannot go round in circles is
  /// `monotone`, and is never given up early.
  void Start(const kernel::Cycle& seen, const TouchedBeliefs& touched, bool monotone = false);
  /// Looks at the result of a sweep. It is hopeless if a belief is NaN.
  Verdict Judge(const kernel::Cycle& seen, const TouchedBeliefs& touched, const kernel::Settings& settings);
  /// After a verdict to go on. Where one slow mode is all that is left, its steps are a geometric series, whose rest
  /// the next sweep can leap over. That pays less if the caller `copies` the sites for it.
  void PlanLeap(const kernel::Cycle& seen, const kernel::Settings& settings, bool copies);
  /// The multiple of the next step that the caller must add to it. Zero unless a leap is planned.
  double Leap() const { return progress_.leap; }
  /// After a verdict to go on, and no leap: whether `Mix` is now worth its cost.
  bool WantsExtrapolation(const kernel::Settings& settings);
  /// Has `save` write the state, and returns where to jump from it. The caller then calls `NoteJump`.
  std::span<const double> Mix(std::size_t size, const std::function<void(std::span<double>)>& save, int threads = 1);
  void NoteJump(const kernel::Cycle& seen, const TouchedBeliefs& touched);
  /// The state that it has jumped from.
  std::span<const double> BeforeJump() const { return anderson_.Newest(); }
  /// After a jump has been taken back.
  void LookAgain(const kernel::Cycle& seen, const TouchedBeliefs& touched) { monitor_.Look(seen, touched); }
  /// Follows the iteration afresh from a state that a checkpoint has put in place.
  void Resume(const kernel::Cycle& seen, const TouchedBeliefs& touched) {
    progress_ = {.monotone = progress_.monotone};
    last_moves_.clear();
    LookAgain(seen, touched);
  }
  /// Appends all that it knows.
  void Save(std::string& bytes) const;
  void Restore(std::string_view& bytes);

  /// How many iterations like this one the run has. Their cost counts together.
  int peers = 1;

  const Monitor& Looks() const { return monitor_; }
  int Sweeps() const { return progress_.sweeps; }
  double Distance() const { return progress_.distance; }
  /// The largest move of the latest sweep. It is 0 once they are mixed, which needs all sweeps to be alike.
  double PlainStep() const { return progress_.extrapolating ? 0 : progress_.step.largest; }
  double Gain() const { return progress_.gain; }
  /// The factor by which a plain sweep shrinks the slowest mode that has been seen.
  double Rate() const;
  bool Broken() const { return __builtin_isnan(progress_.step.largest); }

 private:
  struct Progress {
    int sweeps = 0;
    Monitor::Movement step;
    double rate = 1;
    double slower = 1;  ///< Of the latest two rates, since one can be a lucky one.
    double distance = 0;
    double hidden = 0;     ///< The distance that a far slower mode could hide.
    double gain = 1;       ///< The largest seen since extrapolation or leaps began.
    double leap = 0;       ///< Of the sweep that is under way.
    int leapt = 0;         ///< The latest sweep that had one.
    double slow_rate = 1;  ///< What that sweep showed, or the late jumps of extrapolation, or the last clear steps.
    bool may_leap = true;
    double best_norm = kernel::kInfinity;
    int best_sweep = 0;
    bool extrapolating = false;
    bool has_history = false;
    bool monotone = false;
  };

  /// The inner product of the latest two steps.
  double Overlap() const;

  Monitor monitor_;
  Anderson anderson_;
  Progress progress_;
  std::vector<double> last_moves_;
};

}  // namespace modelc::runtime
