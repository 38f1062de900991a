#pragma once

#include <vector>

#include "modelc/runtime/crew.hpp"
#include "modelc/runtime/kernel/gaussian_message.hpp"

namespace modelc::runtime {

/// The part of a sweep that has been divided into tasks, as division.hpp describes.
class Stages {
 public:
  /// The steps of runs that can go side by side.
  struct Work {
    std::vector<std::vector<kernel::Step>> tasks;
    double nanoseconds = 0;
    bool overlaps = false;  ///< They all touch the fields that are `copied`.
  };

  /// With `in_turn`, no belief is copied: that is slower to run, but surer to converge.
  void Sweep(const kernel::Cycle& cycle, bool in_turn, kernel::Status& status);

  std::vector<Work> stages;
  std::vector<int> copied;  ///< Fields of beliefs.

 private:
  /// What one task of a stage works on.
  struct alignas(64) Desk {
    std::vector<void*> beliefs;
    std::vector<double> copies;
    kernel::Status status;
  };

  void Lay(const kernel::Cycle& cycle, bool copies, Desk& desk) const;
  void SumChanges(const kernel::Cycle& cycle, std::size_t tasks);

  std::vector<Desk> desks_;
  std::vector<kernel::Moments<double>> entries_;
};

}  // namespace modelc::runtime
