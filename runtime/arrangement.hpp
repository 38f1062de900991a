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
  using StageList = std::vector<Stages::Work>;
  class Plan;

  /// Returns the number of edges between rows and beliefs, less the number of both.
  kernel::Index CountDegrees(const kernel::Cycle& cycle);
  void ClearMarks();
  void OrderCycles(kernel::Cycle& cycle);
  /// Also adds the chains' large `links`.
  std::optional<Division> TryToDivide(const kernel::Cycle& cycle, std::span<RowGroup> groups, Links& links);
  void NoteIslands(const kernel::Cycle& cycle, const Division& division);
  void OrderLone(kernel::Cycle& cycle, const RowGroup& group, Division::Sorted sorted, Plan& plan);
  void OrderInTurns(kernel::Cycle& cycle, const RowGroup& group, const Division::Sorted& sorted, Plan& plan,
                    const Links& links);
  /// Batches one kernel of a group, block by block. Returns where each block starts, in batches.
  std::vector<int> BatchBlocks(kernel::Cycle& cycle, const RowGroup& group, int number, std::span<const int> units,
                               std::span<const int> block_starts, const Links& links);
  /// Turns the steps into stages, so that those of the divided links can run between them.
  void TakeDetours();
  /// Batches each stretch of the rows by itself, side by side where `stages` allow. Returns where each starts, in
  /// batches.
  std::vector<int> Batch(kernel::Rows& rows, Division::Sorted sorted, std::span<const Stage> stages, int threads);

  Stages stages_;
  std::vector<kernel::Step> steps_;
  std::map<std::pair<int, int>, StageList> detours_;  // For the step that has this kernel and first batch.
  bool forest_ = false;

  TouchedBeliefs touched_;
  std::vector<TouchedBeliefs> islands_;
  // These two have an entry for every belief, and are zero between calls, so that a call costs only what it touches.
  std::vector<int> degree_;
  std::vector<int> mark_;
  std::vector<int> all_touched_;
};

}  // namespace modelc::runtime
