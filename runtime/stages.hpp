#pragma once

#include <vector>

#include "modelc/runtime/crew.hpp"
#include "modelc/runtime/kernel/gaussian_message.hpp"

namespace modelc::runtime {

/// The part of a sweep that has been divided into tasks, as division.hpp describes.
class Stages {
 public:
  /// Tasks that can run side by side.
  struct Stage {
    std::vector<std::vector<kernel::Step>> tasks;
    double nanoseconds = 0;
  };

  /// With `in_turn`, no belief is copied: that is slower to run, but surer to converge.
  void Sweep(const kernel::Cycle& cycle, bool in_turn, kernel::Status& status);

  std::vector<Stage> stages;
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
