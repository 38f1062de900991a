#pragma once

// Divides the rows of a large cycle into tasks that can run side by side. The division follows from the model and its
// data alone, so the answer is the same for any number of threads.
//
// The beliefs are cut into parts. Each pair of parts has a task, of the rows that touch only those two, and the pairs
// meet in stages as in a round-robin tournament. A sweep is then still sequential EP, in another order.
//
// A variable that rows of every part touch, such as the weights of a regression, is copied for each task instead, and
// the changes are summed after each stage. Tasks are then cut into rounds, so that little changes unseen.

#include <optional>
#include <span>
#include <vector>

#include "modelc/runtime/kernel/cycle.hpp"

namespace modelc::runtime {

struct Division {
  /// The rows of one kernel, task by task. Those that no task can take come last.
  struct Sorted {
    std::vector<int> rows;
    std::vector<int> starts;  ///< Of each task, of the rest, and of the end.
  };

  std::vector<int> stage_ends;  ///< Tasks are numbered stage by stage.
  int rounds = 1;
  std::vector<bool> copied;     ///< By field of beliefs.
  std::vector<Sorted> kernels;  ///< Empty for a kernel that is not divided.
};

/// Roughly, for each listed row of the kernel.
double NanosecondsOfRow(const kernel::Cycle& cycle, const kernel::Rows& rows);

/// Returns nothing if the cycle is too small or too tangled to gain. `degrees` counts the sites of each belief.
std::optional<Division> Divide(const kernel::Cycle& cycle, std::span<const int> degrees, int threads);

}  // namespace modelc::runtime
