#pragma once

#include <vector>

#include "modelc/runtime/cycle_state.hpp"
#include "modelc/runtime/division.hpp"
#include "modelc/runtime/stages.hpp"

namespace modelc::runtime {

/// Fixes the order in which a sweep visits the rows of a cycle, once for each data set.
///
/// If the data makes the rows a forest, the order runs from the leaves to the roots and back, and one sweep is exact.
/// Otherwise a large cycle is divided into islands or tasks, and SIMD kernels get batches.
class Arrangement {
 public:
  /// Also rewrites the columns of SIMD kernels into batches.
  void Arrange(kernel::Cycle& cycle);

  /// A sweep runs these, and then the steps.
  Stages& Divided() { return stages_; }
  const std::vector<kernel::Step>& Steps() const { return steps_; }
  bool IsForest() const { return forest_; }
  const TouchedBeliefs& Touched() const { return touched_; }
  /// If the tasks of the one stage are islands, the beliefs of each.
  std::vector<TouchedBeliefs>& Islands() { return islands_; }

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
  std::optional<Division> TryToDivide(const kernel::Cycle& cycle, std::span<RowGroup> groups);
  void NoteIslands(const kernel::Cycle& cycle, std::span<const RowGroup> groups, const Division& division);
  void OrderLone(kernel::Cycle& cycle, const RowGroup& group, Division::Sorted sorted, const Division& division);
  void OrderInTurns(kernel::Cycle& cycle, const RowGroup& group, const Division::Sorted& sorted,
                    const Division& division);
  /// Batches each stretch of the rows by itself. Returns where each starts, in batches.
  std::vector<int> Batch(kernel::Rows& rows, Division::Sorted sorted, std::span<const int> stage_ends, int threads);
  /// Calls `visit` for each round of each task and then for the rest, with the part of `starts` that it takes and the
  /// list of its steps. `nanoseconds` is the cost of each thing that `starts` counts.
  template <typename Visit>
  void ForPieces(const Division& division, std::span<const int> starts, double nanoseconds, const Visit& visit);

  Stages stages_;
  std::vector<kernel::Step> steps_;
  bool forest_ = false;

  TouchedBeliefs touched_;
  std::vector<TouchedBeliefs> islands_;
  // These two have an entry for every belief, and are zero between calls, so that a call costs only what it touches.
  std::vector<int> degree_;
  std::vector<int> mark_;
  std::vector<int> all_touched_;
};

}  // namespace modelc::runtime
