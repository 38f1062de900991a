#pragma once

#include <vector>

#include "modelc/runtime/arrangement.hpp"
#include "modelc/runtime/bookmark.hpp"
#include "modelc/runtime/convergence.hpp"

namespace modelc::runtime {

/// Decides, between the sweeps of one cycle of EP, whether to stop, damp or extrapolate.
class FixedPoint {
 public:
  kernel::Steps Arrange(kernel::Cycle& cycle);
  /// See kernel::Services.
  bool Initialise(const kernel::Cycle& cycle);
  /// Returns whether to sweep again, and then runs the part of that sweep which is divided into tasks.
  bool Advance(kernel::Cycle& cycle, const kernel::Settings& settings, kernel::Status& status);

 private:
  bool Judge(kernel::Cycle& cycle, const kernel::Settings& settings, kernel::Status& status);
  void Damp(const kernel::Cycle& cycle, double step);
  void Fail(const kernel::Cycle& cycle, kernel::Status& status) const;
  /// Adds `sign` times the present state to `nudge_`.
  void AddToNudge(const kernel::Cycle& cycle, double sign);
  bool BreakSymmetry(const kernel::Cycle& cycle);

  Arrangement arrangement_;
  Convergence convergence_;
  Bookmark bookmark_;
  int sweeps_ = 0;
  bool improper_before_ = false;
  bool nudged_ = false;
  std::vector<double> nudge_;  // What has been multiplied in for one sweep only.
  std::vector<double> before_;
  std::vector<double> after_;
};

}  // namespace modelc::runtime
