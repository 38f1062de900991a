#pragma once

#include <vector>

#include "modelc/runtime/convergence.hpp"

namespace modelc::runtime {

/// Decides, between the sweeps of a cycle of EP or of one of its islands, whether to stop, damp or extrapolate.
class Course {
 public:
  /// Takes the first look. Both arguments must outlive the course.
  void Start(const kernel::Cycle& cycle, const TouchedBeliefs& touched, int peers = 1);
  /// Goes on from a state that a checkpoint has put in place.
  void Resume() {
    before_.clear();
    convergence_.Resume(*cycle_, *touched_);
  }
  /// Before a sweep, when `sweeps` are done.
  void Prepare(const kernel::Settings& settings, int sweeps);
  /// After it. Returns whether to sweep again.
  bool Judge(const kernel::Settings& common, int sweeps, bool forest, kernel::Status& status);

 private:
  void Damp(double step);
  void Fail(kernel::Status& status) const;

  const kernel::Cycle* cycle_ = nullptr;
  const TouchedBeliefs* touched_ = nullptr;
  Convergence convergence_;
  std::vector<double> before_;
  std::vector<double> after_;
  const kernel::Settings* own_ = nullptr;  // Of an island that has failed with the common ones.
};

}  // namespace modelc::runtime
