#pragma once

#include <vector>

#include "modelc/runtime/convergence.hpp"
#include "modelc/runtime/levels.hpp"

namespace modelc::runtime {

/// Decides, between the sweeps of a cycle of EP or of one of its islands, whether to stop, damp, leap or extrapolate.
class Course {
 public:
  /// Takes the first look. The first two arguments must outlive the course. It `has_levels` to correct only if the
  /// beliefs are still the priors.
  void Start(const kernel::Cycle& cycle, const TouchedBeliefs& touched, bool has_levels, int peers = 1);
  /// Goes on from a state that a checkpoint has put in place.
  void Resume() { convergence_.Resume(*cycle_, *touched_); }
  /// Before a sweep, when `sweeps` are done.
  void Prepare(const kernel::Settings& settings, int sweeps, kernel::Status& status);
  /// Right after it: makes its step as long as was planned.
  void Conclude(kernel::Status& status);
  /// Returns whether to sweep again.
  bool Judge(const kernel::Settings& common, int sweeps, bool forest, kernel::Status& status);

 private:
  /// What the step of the sweep under way has to be scaled in.
  StatePart Part() const { return step_ > 1 && sites_leap_ ? StatePart::kBeliefs : StatePart::kAll; }
  void Fail(kernel::Status& status) const;

  const kernel::Cycle* cycle_ = nullptr;
  const TouchedBeliefs* touched_ = nullptr;
  Convergence convergence_;
  Levels levels_;
  bool sites_leap_ = false;  // They do so by themselves, and so need no copy.
  double step_ = 1;          // Of the sweep under way.
  std::vector<double> before_;
  std::vector<double> after_;
  const kernel::Settings* own_ = nullptr;  // Of an island that has failed with the common ones.
};

}  // namespace modelc::runtime
