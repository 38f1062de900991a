#pragma once

#include <vector>

#include "modelc/runtime/division.hpp"
#include "modelc/runtime/stages.hpp"

namespace modelc::runtime {

/// Fixes the order in which a sweep visits the rows of a cycle, once for each data set.
///
/// If the data makes the rows a forest, the order runs from the leaves to the roots and back, and one sweep is exact.
/// Otherwise a large cycle is divided into tasks, and SIMD kernels get batches.
class Arrangement {
 public:
  /// Also rewrites the columns of SIMD kernels into batches.
  void Arrange(kernel::Cycle& cycle);

  /// A sweep runs these, and then the steps.
  Stages& Divided() { return stages_; }
  const std::vector<kernel::Step>& Steps() const { return steps_; }
  bool IsForest() const { return forest_; }
  /// For each field of beliefs, the elements that some row touches.
  const std::vector<std::vector<int>>& Touched() const { return touched_; }

 private:
  struct Row {
    int kernel;
    int index;
    bool root = false;
  };

  /// Returns the number of edges between rows and beliefs, less the number of both.
  kernel::Index CountDegrees(const kernel::Cycle& cycle);
  bool PeelForest(kernel::Cycle& cycle);
  void OrderForest(kernel::Cycle& cycle, const std::vector<Row>& order, const std::vector<std::size_t>& level_ends);
  void OrderCycles(kernel::Cycle& cycle);
  void Interleave(const kernel::Cycle& cycle, int first, int last);
  /// Returns where each task starts, in batches.
  std::vector<int> Batch(kernel::Rows& rows, Division::Sorted sorted, std::span<const int> stage_ends, int threads);
  void AddToStages(const kernel::Cycle& cycle, int kernel, const Division& division, const std::vector<int>& starts,
                   double nanoseconds_of_batch);

  Stages stages_;
  std::vector<kernel::Step> steps_;
  bool forest_ = false;

  std::vector<std::vector<int>> touched_;
  // These two have an entry for every belief, and are zero between calls, so that a call costs only what it touches.
  std::vector<int> degree_;
  std::vector<int> mark_;
  std::vector<int> all_touched_;
};

}  // namespace modelc::runtime
