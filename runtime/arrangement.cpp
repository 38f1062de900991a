#include "modelc/runtime/arrangement.hpp"

#include <algorithm>
#include <climits>
#include <numeric>
#include <span>
#include <utility>

#include "modelc/runtime/batching.hpp"
#include "modelc/runtime/forest.hpp"
#include "modelc/runtime/islands.hpp"

namespace modelc::runtime {
namespace {

using kernel::Cycle;
using kernel::Index;
using kernel::Rows;
using kernel::Step;

void AddStep(const Cycle& cycle, const Step& step, std::vector<Step>& steps) {
  if (step.count == 0) return;
  steps.push_back(step);
  if (cycle.kernels[step.kernel]->traits.returns) steps.push_back(Reversed(step));
}

/// Everything as the rest, which no task takes.
Division::Sorted AsListed(int size) {
  Division::Sorted sorted{std::vector<int>(size), {0, size}};
  std::iota(sorted.order.begin(), sorted.order.end(), 0);
  return sorted;
}

/// The rows of a chain, with a stretch for each index of its plate.
Division::Sorted ByIndex(const Rows& rows) {
  Division::Sorted sorted = AsListed(static_cast<int>(rows.ends.Size()));
  const Index columns = rows.traits.columns;
  for (int row = 1; row < rows.ends.Size(); ++row) {
    if (rows.columns[row * columns] != rows.columns[(row - 1) * columns])
      sorted.starts.insert(sorted.starts.end() - 1, row);
  }
  return sorted;
}

/// How many units of a group take their turn together. They do not see each other's changes to what they share, so
/// they must be a small share of all.
int BlockSize(const Cycle& cycle, const RowGroup& group) {
  constexpr int kLeastBlocks = 64;
  constexpr int kMostBatches = 16;
  const int lanes = group.Lanes(cycle);
  const int size = std::clamp(group.units / kLeastBlocks, 1, kMostBatches * lanes);
  return group.chain || lanes == 1 ? 1 : size - (size > lanes ? size % lanes : 0);
}

}  // namespace

/// The steps of each task of a division in each round.
class Arrangement::Plan {
 public:
  Plan(const Division& divided, std::vector<Step>& rest)
      : division(divided), rest_(rest), pieces_(divided.rounds * divided.tasks) {}

  /// Calls `visit` for each round of each task and then for the rest, with the part of `starts` that it takes and the
  /// list of its steps. `nanoseconds` is the cost of each thing that `starts` counts.
  template <typename Visit>
  void ForPieces(std::span<const int> starts, double nanoseconds, const Visit& visit) {
    for (int task = 0; task < division.tasks; ++task) {
      const auto at = [&](Index round) {
        return starts[task] + static_cast<int>((starts[task + 1] - starts[task]) * round / division.rounds);
      };
      for (int round = 0; round < division.rounds; ++round) {
        Piece& piece = pieces_[round * division.tasks + task];
        piece.nanoseconds += (at(round + 1) - at(round)) * nanoseconds;
        visit(at(round), at(round + 1), piece.steps);
      }
    }
    visit(starts[division.tasks], starts.back(), rest_);
  }

  /// Adds the steps of one kernel, whose tasks begin at the batches `starts`.
  void AddKernel(const Cycle& cycle, int number, std::span<const int> starts) {
    const Rows& rows = *cycle.kernels[number];
    ForPieces(
        starts, NanosecondsOfRow(cycle, rows) * rows.traits.lanes,
        [&](int first, int end, std::vector<Step>& steps) { AddStep(cycle, {number, first, end - first, 1}, steps); });
  }

  StageList Assemble() const {
    StageList stages;
    for (int round = 0; round < division.rounds; ++round) {
      for (const Stage& stage : division.stages) {
        Stages::Work& work = stages.emplace_back();
        work.overlaps = std::ranges::count(division.copied, true) > 0;
        for (const auto& [first, end] : stage) {
          std::vector<Step>& steps = work.tasks.emplace_back();
          for (const Piece& piece : std::span(pieces_).subspan(round * division.tasks + first, end - first)) {
            steps.insert(steps.end(), piece.steps.begin(), piece.steps.end());
            work.nanoseconds += piece.nanoseconds;
          }
        }
      }
    }
    return stages;
  }

  const Division& division;

 private:
  struct Piece {
    std::vector<Step> steps;
    double nanoseconds = 0;
  };

  std::vector<Step>& rest_;
  std::vector<Piece> pieces_;
};

void Arrangement::Arrange(Cycle& cycle) {
  steps_.clear();
  stages_.stages.clear();
  stages_.copied.clear();
  islands_.clear();
  forest_ = false;
  if (CountDegrees(cycle) <= 0) {
    std::optional<std::vector<Step>> exact = OrderAsForest(cycle, degree_, mark_);
    ClearMarks();
    forest_ = exact.has_value();
    if (exact) steps_ = std::move(*exact);
  }
  if (!forest_) OrderCycles(cycle);
  if (steps_.empty() && stages_.stages.empty()) forest_ = true;
  for (const int belief : all_touched_) degree_[belief] = mark_[belief] = 0;
}

void Arrangement::ClearMarks() {
  for (const int belief : all_touched_) mark_[belief] = 0;
}

Index Arrangement::CountDegrees(const Cycle& cycle) {
  degree_.resize(std::max<std::size_t>(degree_.size(), cycle.belief_count));
  mark_.resize(degree_.size());
  all_touched_.clear();
  Index excess = 0;

  for (const Rows* rows : cycle.kernels) {
    excess += rows->touched.Size();
    for (int row = 0; row < rows->ends.Size(); ++row) excess -= TouchedBy(*rows, row).empty() ? 0 : 1;
    for (const int belief : rows->touched) {
      if (degree_[belief]++ == 0) all_touched_.push_back(belief);
    }
  }

  touched_.resize(cycle.beliefs.Size());
  for (std::vector<int>& elements : touched_) elements.clear();
  // Where most beliefs are touched, listing them in order is as quick, and they are then read in order.
  if (4 * std::ssize(all_touched_) > cycle.belief_count) {
    all_touched_.clear();
    for (int belief = 0; belief < cycle.belief_count; ++belief) {
      if (degree_[belief] > 0) all_touched_.push_back(belief);
    }
  }
  for (const int belief : all_touched_) {
    const Index field = cycle.FieldNumberOf(belief);
    touched_[field].push_back(static_cast<int>(belief - cycle.firsts[field]));
  }
  return excess - static_cast<Index>(all_touched_.size());
}

void Arrangement::OrderCycles(Cycle& cycle) {
  std::vector<RowGroup> groups = GroupsOf(cycle);
  Links links;
  Division division = TryToDivide(cycle, groups, links).value_or(Division());
  if (division.copied.empty() && !links.empty()) division.copied = links.begin()->second.copied;
  division.groups.resize(groups.size());
  if (!division.islands.empty()) NoteIslands(cycle, division);
  for (int field = 0; field < std::ssize(division.copied); ++field) {
    if (!division.copied[field]) continue;
    stages_.copied.push_back(field);
    for (const int element : touched_[field]) degree_[cycle.firsts[field] + element] = INT_MAX;  // So it is crowded.
  }

  const Division whole;
  Plan plan(division, steps_);
  Plan undivided(whole, steps_);
  for (std::size_t g = 0; g < groups.size(); ++g) {
    const RowGroup& group = groups[g];
    const bool divided = !group.chain && division.tasks > 0;
    Division::Sorted sorted = divided ? std::move(division.groups[g]) : AsListed(group.units);
    if (group.IsLone()) {
      OrderLone(cycle, group, std::move(sorted), divided ? plan : undivided);
    } else {
      OrderInTurns(cycle, group, sorted, divided ? plan : undivided, links);
    }
  }
  stages_.stages = plan.Assemble();
  for (std::size_t i = steps_.size(); i-- > 0;) {
    if (cycle.kernels[steps_[i].kernel]->traits.chain) steps_.push_back(Reversed(steps_[i]));
  }
  if (!detours_.empty()) TakeDetours();
  for (Stages::Work& stage : stages_.stages) std::erase_if(stage.tasks, std::ranges::empty);
}

void Arrangement::TakeDetours() {
  StageList& stages = stages_.stages;
  stages.push_back({{{}}});
  for (const Step& step : std::exchange(steps_, {})) {
    const auto detour = detours_.find({step.kernel, (step.stride > 0 ? step : Reversed(step)).first});
    if (detour == detours_.end()) {
      stages.back().tasks[0].push_back(step);
      continue;
    }
    StageList own = detour->second;
    if (step.stride < 0) {
      std::ranges::reverse(own);
      for (Stages::Work& stage : own) {
        for (std::vector<Step>& task : stage.tasks) {
          std::ranges::reverse(task);
          std::ranges::transform(task, task.begin(), Reversed);
        }
      }
    }
    std::ranges::move(own, std::back_inserter(stages));
    stages.push_back({{{}}});
  }
  detours_.clear();
}

std::optional<Division> Arrangement::TryToDivide(const Cycle& cycle, std::span<RowGroup> groups, Links& links) {
  constexpr double kLeastNanoseconds = 1e5;
  if (cycle.crew == nullptr || NanosecondsOf(groups) < kLeastNanoseconds) return std::nullopt;
  std::vector<int> degrees = degree_;
  for (RowGroup& group : groups) {
    if (!group.chain) group.FindShared(cycle, degrees, mark_);
  }
  for (const RowGroup& group : groups) {
    if (group.chain && !group.IsLone()) links.merge(DivideLinks(cycle, group, degrees, ThreadsOf(cycle)));
  }
  std::optional<Division> islands = FindIslands(cycle, groups, degrees);
  return islands ? std::move(islands) : Divide(cycle, groups, degrees, ThreadsOf(cycle));
}

void Arrangement::NoteIslands(const Cycle& cycle, const Division& division) {
  islands_.assign(division.tasks, TouchedBeliefs(touched_.size()));
  for (int field = 0; field < std::ssize(touched_); ++field) {
    for (const int element : touched_[field])
      islands_[division.islands[cycle.firsts[field] + element]][field].push_back(element);
  }
}

void Arrangement::OrderLone(Cycle& cycle, const RowGroup& group, Division::Sorted sorted, Plan& plan) {
  Rows& rows = *cycle.kernels[group.first];
  if (group.chain && rows.traits.lanes > 1) sorted = ByIndex(rows);
  plan.AddKernel(cycle, group.first, Batch(rows, std::move(sorted), plan.division.stages, ThreadsOf(cycle)));
}

// For each block of units, the kernels run in order and back again, so that the variables private to those units settle
// before the next block reads what they share. A chain goes back only once it has reached its end.
void Arrangement::OrderInTurns(Cycle& cycle, const RowGroup& group, const Division::Sorted& sorted, Plan& plan,
                               const Links& links) {
  const int size = BlockSize(cycle, group);
  std::vector<int> block_starts;
  std::vector<std::vector<Step>*> lists;  // Where each block's steps go.
  plan.ForPieces(sorted.starts, group.nanoseconds, [&](int first, int end, std::vector<Step>& steps) {
    for (; first < end; first += size) {
      block_starts.push_back(first);
      lists.push_back(&steps);
    }
  });
  block_starts.push_back(group.units);

  std::vector<std::vector<int>> starts;
  for (int k = group.first; k < group.end; ++k)
    starts.push_back(BatchBlocks(cycle, group, k, sorted.order, block_starts, links));

  for (std::size_t block = 0; block < lists.size(); ++block) {
    std::vector<Step>& steps = *lists[block];
    const std::size_t start = steps.size();
    for (int k = group.first; k < group.end; ++k) {
      const std::vector<int>& of_kernel = starts[k - group.first];
      const int count = of_kernel[block + 1] - of_kernel[block];
      if (count > 0) steps.push_back({k, of_kernel[block], count, 1});
    }
    for (std::size_t i = steps.size() - 1; !group.chain && i-- > start;) steps.push_back(Reversed(steps[i]));
  }
}

std::vector<int> Arrangement::BatchBlocks(Cycle& cycle, const RowGroup& group, int number, std::span<const int> units,
                                          std::span<const int> block_starts, const Links& links) {
  const int blocks = static_cast<int>(block_starts.size()) - 1;
  Division::Sorted rows{{}, {0}};
  rows.order.reserve(cycle.kernels[number]->ends.Size());
  std::vector<Stage> stages;
  std::vector<int> first_stretches{0};  // Of each block. In a chain, a block is one unit.
  for (int block = 0; block < blocks; ++block) {
    if (const auto link = links.find({number, block}); link != links.end()) {
      const auto& [order, starts] = link->second.groups[0];
      const int first = group.FirstRow(number, block);
      for (const int row : order) rows.order.push_back(first + row);
      for (const int start : std::span(starts).subspan(1)) rows.starts.push_back(first + start);
      for (const Stage& stage : link->second.stages) {
        for (Run& run : stages.emplace_back(stage))
          run = {first_stretches.back() + run.first, first_stretches.back() + run.end};
      }
    } else {
      for (const int unit : units.subspan(block_starts[block], block_starts[block + 1] - block_starts[block])) {
        for (int row = group.FirstRow(number, unit); row < group.FirstRow(number, unit + 1); ++row)
          rows.order.push_back(row);
      }
      rows.starts.push_back(static_cast<int>(rows.order.size()));
    }
    first_stretches.push_back(static_cast<int>(rows.starts.size()) - 1);
  }
  const std::vector<int> batches = Batch(*cycle.kernels[number], std::move(rows), stages, ThreadsOf(cycle));

  for (const auto& [key, division] : links) {
    if (key.first != number) continue;
    const std::span<const int> starts =
        std::span(batches).subspan(first_stretches[key.second], division.groups[0].starts.size());
    std::vector<Step> rest;
    Plan plan(division, rest);
    plan.AddKernel(cycle, number, starts);
    (detours_[{number, starts[0]}] = plan.Assemble()).push_back({{std::move(rest)}});
  }
  for (int& first : first_stretches) first = batches[first];
  return first_stretches;
}

// The tasks of one stage mark different beliefs, so they are batched side by side.
std::vector<int> Arrangement::Batch(Rows& rows, Division::Sorted sorted, std::span<const Stage> stages, int threads) {
  if (rows.traits.lanes == 1) {
    if (!std::ranges::is_sorted(sorted.order)) Transpose(rows, sorted.order, threads);
    return std::move(sorted.starts);
  }
  std::vector<std::vector<int>> counts(sorted.starts.size() - 1);
  const auto batch = [&](Index task) {
    const int start = sorted.starts[task];
    counts[task] = BatchWithoutConflicts(rows, std::span(sorted.order).subspan(start, sorted.starts[task + 1] - start),
                                         degree_, mark_, start + 1);
  };
  for (const Stage& stage : stages) {
    RunTasks(threads, std::ssize(stage), [&](Index run) {
      for (int task = stage[run].first; task < stage[run].end; ++task) batch(task);
    });
  }
  for (int task = 0; task < std::ssize(counts); ++task) {
    if (counts[task].empty()) batch(task);
  }
  ClearMarks();

  std::vector<int> starts{0};
  rows.counts.Resize(0);
  for (const std::vector<int>& of_task : counts) {
    for (const int count : of_task) rows.counts.Append(count);
    starts.push_back(static_cast<int>(rows.counts.Size()));
  }
  Transpose(rows, sorted.order, threads);
  return starts;
}

}  // namespace modelc::runtime
