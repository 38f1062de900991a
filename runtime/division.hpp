#pragma once

// Divides the rows of a large cycle into tasks that can run side by side. The tasks follow from the model and its
// data alone, so the answer is the same for any number of threads.
//
// The beliefs are cut into parts. Each pair of parts has a task, of the rows that touch only those two, and the pairs
// meet in the stages of a tournament. A sweep is then still sequential EP, in another order.
//
// A variable that rows of every part touch, such as the weights of a regression, is copied for each task instead, and
// the changes are summed after each stage. Tasks are then cut into rounds, so that little changes unseen.
//
// The links of a chain run in turn, but a large one, such as a season of games, has a tournament of its own.

#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "modelc/runtime/parallel.hpp"
#include "modelc/runtime/row_groups.hpp"
#include "modelc/runtime/tournament.hpp"

namespace modelc::runtime {

struct Division {
  /// Units or rows, task by task. Those that no task can take come last.
  struct Sorted {
    std::vector<int> order;
    std::vector<int> starts;  ///< Of each task, of the rest, and of the end.
  };

  int tasks = 0;
  std::vector<Stage> stages = {};
  int rounds = 1;
  std::vector<bool> copied = {};    ///< By field of beliefs.
  std::vector<Sorted> groups = {};  ///< Empty for a chain.
  std::vector<int> islands = {};    ///< If no two tasks share a belief, the task of each.
};

/// A counting sort of the numbers below `size`, whose chunks are counted and then placed side by side. `task_of` gives
/// `tasks` for the rest.
template <typename TaskOf>
Division::Sorted SortByTask(kernel::Index size, int tasks, int threads, const TaskOf& task_of) {
  constexpr int kPadding = 32;  // Keeps the threads' cache lines apart.
  const int chunks = CountThreads(threads);
  const auto for_all = [&](const auto& visit) {
    RunTasks(threads, chunks, [&](kernel::Index chunk) {
      const auto end = static_cast<int>(size * (chunk + 1) / chunks);
      for (auto i = static_cast<int>(size * chunk / chunks); i < end; ++i) visit(chunk, i);
    });
  };
  std::vector<int> found(size);
  std::vector next(chunks, std::vector<int>(tasks + kPadding));
  for_all([&](kernel::Index chunk, int i) { ++next[chunk][found[i] = task_of(i)]; });
  Division::Sorted sorted{std::vector<int>(size), {0}};
  for (int task = 0, placed = 0; task <= tasks; ++task) {
    for (std::vector<int>& counts : next) placed += std::exchange(counts[task], placed);
    sorted.starts.push_back(placed);
  }
  for_all([&](kernel::Index chunk, int i) { sorted.order[next[chunk][found[i]]++] = i; });
  return sorted;
}

/// Returns nothing if the cycle is too small or too tangled to gain. `degrees` counts the sites of each belief that
/// units share.
std::optional<Division> Divide(const kernel::Cycle& cycle, std::span<const RowGroup> groups,
                               std::span<const int> degrees, int threads);

/// By kernel, and by unit of the chain. Each has one group, whose rows count from the link's first.
using Links = std::map<std::pair<int, int>, Division>;
/// Divides those links of a chain of several kernels that gain. They copy no field that `Divide` does not.
Links DivideLinks(const kernel::Cycle& cycle, const RowGroup& chain, std::span<const int> degrees, int threads);

}  // namespace modelc::runtime
