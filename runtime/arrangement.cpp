#include "modelc/runtime/arrangement.hpp"

#include <algorithm>
#include <climits>
#include <numeric>
#include <ranges>
#include <span>
#include <tuple>
#include <utility>

#include "modelc/runtime/batching.hpp"
#include "modelc/runtime/islands.hpp"

namespace modelc::runtime {
namespace {

using kernel::Cycle;
using kernel::Format;
using kernel::Index;
using kernel::Rows;
using kernel::Step;

/// Appends a step, or lengthens the last one if this continues it.
void Extend(std::vector<Step>& steps, int kernel, int row) {
  if (!steps.empty() && steps.back().kernel == kernel) {
    Step& last = steps.back();
    if (last.count == 1 && row == last.first - 1) last.stride = -1;
    if (row == last.first + last.count * last.stride) {
      ++last.count;
      return;
    }
  }
  steps.push_back({kernel, row, 1, 1});
}

Step Reversed(const Step& step) {
  return {step.kernel, step.first + (step.count - 1) * step.stride, step.count, -step.stride};
}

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
  int lanes = 1;
  for (int k = group.first; k < group.end; ++k) lanes = std::max(lanes, cycle.kernels[k]->traits.lanes);
  const int size = std::clamp(group.units / kLeastBlocks, 1, kMostBatches * lanes);
  return group.chain || lanes == 1 ? 1 : size - (size > lanes ? size % lanes : 0);
}

}  // namespace

void Arrangement::Arrange(Cycle& cycle) {
  steps_.clear();
  stages_.stages.clear();
  stages_.copied.clear();
  islands_.clear();
  forest_ = CountDegrees(cycle) <= 0 && PeelForest(cycle);
  if (!forest_) OrderCycles(cycle);
  if (steps_.empty() && stages_.stages.empty()) forest_ = true;
  for (const int belief : all_touched_) degree_[belief] = mark_[belief] = 0;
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

// Takes away, level by level, the rows that share at most one belief with the rest. A row whose message to that
// belief would be projected has to wait until it shares none.
bool Arrangement::PeelForest(Cycle& cycle) {
  std::vector<Row> all;
  std::vector<int> shared;
  for (int k = 0; k < cycle.kernels.Size(); ++k) {
    for (int row = 0; row < cycle.kernels[k]->ends.Size(); ++row) {
      int count = 0;
      for (const int belief : TouchedBy(*cycle.kernels[k], row)) {
        mark_[belief] ^= static_cast<int>(all.size());  // Once one row is left, this is its number.
        count += degree_[belief] > 1 ? 1 : 0;
      }
      all.push_back({k, row});
      shared.push_back(count);
    }
  }

  std::vector<int> queue;
  std::vector<bool> queued(all.size());
  const auto offer = [&](int number) {
    if (queued[number] || shared[number] > 1) return;
    const Rows& rows = *cycle.kernels[all[number].kernel];
    const auto projected = [&](int belief) {
      const Format format = cycle.beliefs[cycle.FieldNumberOf(belief)].format;
      return degree_[belief] > 1 &&
             (format == Format::kGaussian || format == Format::kCarefulGaussian || format == Format::kNatural);
    };
    if (shared[number] == 1 && rows.traits.approximate &&
        std::ranges::any_of(TouchedBy(rows, all[number].index), projected)) {
      return;
    }
    all[number].root = shared[number] == 0;
    queued[number] = true;
    queue.push_back(number);
  };
  for (int number = 0; number < static_cast<int>(all.size()); ++number) offer(number);

  std::vector<Row> order;
  std::vector<std::size_t> level_ends;
  while (order.size() < queue.size()) {
    for (const std::size_t end = queue.size(); order.size() < end;) {
      const int number = queue[order.size()];
      order.push_back(all[number]);
      for (const int belief : TouchedBy(*cycle.kernels[all[number].kernel], all[number].index)) {
        mark_[belief] ^= number;
        if (--degree_[belief] == 1 && mark_[belief] != number) {
          --shared[mark_[belief]];
          offer(mark_[belief]);
        }
      }
    }
    level_ends.push_back(order.size());
  }

  for (const int belief : all_touched_) mark_[belief] = 0;
  if (order.size() < all.size()) {
    for (const Row& row : order) {
      for (const int belief : TouchedBy(*cycle.kernels[row.kernel], row.index)) ++degree_[belief];
    }
    return false;
  }
  auto first = order.begin();
  for (const std::size_t end : level_ends) {
    const auto last = order.begin() + static_cast<Index>(end);
    std::ranges::sort(first, last, {}, [&](const Row& row) {
      const std::span<const int> lengths = LengthsOf(*cycle.kernels[row.kernel], row.index);
      return std::tuple(row.root, row.kernel, lengths.empty() ? 0 : lengths[0], row.index);
    });
    first = last;
  }
  OrderForest(cycle, order, level_ends);
  return true;
}

// The rows of one level do not depend on each other, so any of them can share a batch.
void Arrangement::OrderForest(Cycle& cycle, const std::vector<Row>& order, const std::vector<std::size_t>& level_ends) {
  std::vector<std::vector<int>> batched(cycle.kernels.Size());
  for (Rows* rows : cycle.kernels) rows->counts.Resize(0);
  std::vector<Step> back;
  std::size_t i = 0;
  for (const std::size_t end : level_ends) {
    while (i < end) {
      const Row row = order[i];
      Rows& rows = *cycle.kernels[row.kernel];
      int position = row.index;
      if (rows.traits.lanes == 1) {
        ++i;
      } else {
        position = static_cast<int>(rows.counts.Size());
        int count = 0;
        for (; i < end && count < rows.traits.lanes && order[i].kernel == row.kernel && order[i].root == row.root &&
               std::ranges::equal(LengthsOf(rows, order[i].index), LengthsOf(rows, row.index));
             ++i) {
          batched[row.kernel].push_back(order[i].index);
          ++count;
        }
        rows.counts.Append(count);
      }
      Extend(steps_, row.kernel, position);
      if (!row.root) Extend(back, row.kernel, position);
    }
  }
  for (const Step& step : back | std::views::reverse) steps_.push_back(Reversed(step));
  for (Index k = 0; k < cycle.kernels.Size(); ++k) {
    if (cycle.kernels[k]->traits.lanes > 1) Transpose(*cycle.kernels[k], batched[k]);
  }
}

void Arrangement::OrderCycles(Cycle& cycle) {
  std::vector<RowGroup> groups = GroupsOf(cycle);
  Division division = TryToDivide(cycle, groups).value_or(Division());
  division.groups.resize(groups.size());
  if (division.islands) NoteIslands(cycle, groups, division);
  stages_.stages.resize(division.rounds * division.stage_ends.size());
  for (int field = 0; field < std::ssize(division.copied); ++field) {
    if (!division.copied[field]) continue;
    stages_.copied.push_back(field);
    for (const int element : touched_[field]) degree_[cycle.firsts[field] + element] = INT_MAX;  // So it is crowded.
  }

  const Division undivided;
  for (std::size_t g = 0; g < groups.size(); ++g) {
    const RowGroup& group = groups[g];
    const bool divided = !group.chain && !division.stage_ends.empty();
    Division::Sorted sorted = divided ? std::move(division.groups[g]) : AsListed(group.units);
    if (group.IsLone()) {
      OrderLone(cycle, group, std::move(sorted), divided ? division : undivided);
    } else {
      OrderInTurns(cycle, group, sorted, divided ? division : undivided);
    }
  }
  for (Stages::Stage& stage : stages_.stages) std::erase_if(stage.tasks, std::ranges::empty);
  for (std::size_t i = steps_.size(); i-- > 0;) {
    if (cycle.kernels[steps_[i].kernel]->traits.chain) steps_.push_back(Reversed(steps_[i]));
  }
}

std::optional<Division> Arrangement::TryToDivide(const Cycle& cycle, std::span<RowGroup> groups) {
  constexpr double kLeastNanoseconds = 1e5;
  if (cycle.crew == nullptr || NanosecondsOf(groups) < kLeastNanoseconds) return std::nullopt;
  std::vector<int> degrees = degree_;
  for (RowGroup& group : groups) {
    if (!group.chain) group.FindShared(cycle, degrees, mark_);
  }
  std::optional<Division> islands = FindIslands(cycle, groups, degrees);
  return islands ? std::move(islands) : Divide(cycle, groups, degrees, ThreadsOf(cycle));
}

void Arrangement::NoteIslands(const Cycle& cycle, std::span<const RowGroup> groups, const Division& division) {
  islands_.assign(division.stage_ends[0], TouchedBeliefs(touched_.size()));
  for (std::size_t g = 0; g < groups.size(); ++g) {
    const RowGroup& group = groups[g];
    const auto& [order, starts] = division.groups[g];
    for (int island = 0; island < std::ssize(islands_); ++island) {
      for (const int unit : std::span(order).subspan(starts[island], starts[island + 1] - starts[island])) {
        group.ForEachTouch(cycle, unit, [&](int belief) { mark_[belief] = island; });
      }
    }
  }
  for (int field = 0; field < std::ssize(touched_); ++field) {
    for (const int element : touched_[field])
      islands_[std::exchange(mark_[cycle.firsts[field] + element], 0)][field].push_back(element);
  }
}

template <typename Visit>
void Arrangement::ForPieces(const Division& division, std::span<const int> starts, double nanoseconds,
                            const Visit& visit) {
  int task = 0;
  for (std::size_t stage = 0; stage < division.stage_ends.size(); ++stage) {
    const int first = task;
    for (; task < division.stage_ends[stage]; ++task) {
      const auto at = [&](Index round) {
        return starts[task] + static_cast<int>((starts[task + 1] - starts[task]) * round / division.rounds);
      };
      for (int round = 0; round < division.rounds; ++round) {
        Stages::Stage& into = stages_.stages[round * division.stage_ends.size() + stage];
        into.tasks.resize(division.stage_ends[stage] - first);
        into.nanoseconds += (at(round + 1) - at(round)) * nanoseconds;
        visit(at(round), at(round + 1), into.tasks[task - first]);
      }
    }
  }
  visit(starts[task], starts.back(), steps_);
}

void Arrangement::OrderLone(Cycle& cycle, const RowGroup& group, Division::Sorted sorted, const Division& division) {
  Rows& rows = *cycle.kernels[group.first];
  if (group.chain && rows.traits.lanes > 1) sorted = ByIndex(rows);
  const std::vector<int> starts = Batch(rows, std::move(sorted), division.stage_ends, ThreadsOf(cycle));
  ForPieces(division, starts, group.nanoseconds * rows.traits.lanes, [&](int first, int end, std::vector<Step>& steps) {
    AddStep(cycle, {group.first, first, end - first, 1}, steps);
  });
}

// For each block of units, the kernels run in order and back again, so that the variables private to those units settle
// before the next block reads what they share. A chain goes back only once it has reached its end.
void Arrangement::OrderInTurns(Cycle& cycle, const RowGroup& group, const Division::Sorted& sorted,
                               const Division& division) {
  const int size = BlockSize(cycle, group);
  std::vector<int> block_starts;
  std::vector<std::vector<Step>*> lists;  // Where each block's steps go.
  ForPieces(division, sorted.starts, group.nanoseconds, [&](int first, int end, std::vector<Step>& steps) {
    for (; first < end; first += size) {
      block_starts.push_back(first);
      lists.push_back(&steps);
    }
  });
  block_starts.push_back(group.units);

  std::vector<std::vector<int>> starts;
  for (int k = group.first; k < group.end; ++k) {
    Division::Sorted rows{{}, {0}};
    rows.order.reserve(cycle.kernels[k]->ends.Size());
    for (std::size_t block = 0; block < lists.size(); ++block) {
      for (int i = block_starts[block]; i < block_starts[block + 1]; ++i) {
        const int unit = sorted.order[i];
        for (int row = group.FirstRow(k, unit); row < group.FirstRow(k, unit + 1); ++row) rows.order.push_back(row);
      }
      rows.starts.push_back(static_cast<int>(rows.order.size()));
    }
    starts.push_back(Batch(*cycle.kernels[k], std::move(rows), {}, 1));
  }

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

// The tasks of one stage mark different beliefs, so they are batched side by side.
std::vector<int> Arrangement::Batch(Rows& rows, Division::Sorted sorted, std::span<const int> stage_ends, int threads) {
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
  int first = 0;
  for (const int end : stage_ends) {
    RunTasks(threads, end - first, [&](Index task) { batch(first + task); });
    first = end;
  }
  for (; first < std::ssize(counts); ++first) batch(first);
  for (const int belief : all_touched_) mark_[belief] = 0;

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
