#pragma once

#include <memory>
#include <vector>

#include "modelc/runtime/arrangement.hpp"
#include "modelc/runtime/bookmark.hpp"
#include "modelc/runtime/course.hpp"

namespace modelc::runtime {

/// Takes one cycle of EP from its start to its fixed point.
class FixedPoint {
 public:
  kernel::Steps Arrange(kernel::Cycle& cycle);
  /// See kernel::Services.
  bool Initialise(const kernel::Cycle& cycle);
  /// Returns whether to sweep again, and then runs the part of that sweep which is divided into tasks. Islands run
  /// several sweeps at a time.
  bool Advance(kernel::Cycle& cycle, const kernel::Settings& settings, kernel::Status& status);

 private:
  struct Island {
    kernel::Cycle view;  ///< Has only its own sites.
    Course course;
    bool improper = false;  ///< In its latest sweep.
  };

  void Start(const kernel::Cycle& cycle);
  /// Returns whether some island needs more sweeps.
  bool AdvanceIslands(const kernel::Cycle& cycle, const kernel::Settings& settings, kernel::Status& status);
  /// Adds `sign` times the present state to `nudge_`.
  void AddToNudge(const kernel::Cycle& cycle, double sign);
  bool BreakSymmetry(const kernel::Cycle& cycle);

  Arrangement arrangement_;
  Course course_;
  std::vector<std::unique_ptr<Island>> islands_;  // Null once settled.
  Bookmark bookmark_;
  int sweeps_ = 0;
  bool improper_before_ = false;
  bool nudged_ = false;
  std::vector<double> nudge_;  // What has been multiplied in for one sweep only.
};

}  // namespace modelc::runtime
