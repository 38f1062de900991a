#include "modelc/runtime/arrangement.hpp"

#include <algorithm>
#include <climits>
#include <numeric>
#include <ranges>
#include <span>
#include <tuple>

#include "modelc/runtime/batching.hpp"
#include "modelc/runtime/parallel.hpp"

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

/// All the rows as one task, or those of a chain as one for each index of its plate.
Division::Sorted AsListed(const Rows& rows) {
  const int size = static_cast<int>(rows.ends.Size());
  Division::Sorted sorted{std::vector<int>(size), {0}};
  std::iota(sorted.rows.begin(), sorted.rows.end(), 0);
  const Index columns = rows.traits.columns;
  for (int row = 1; rows.traits.chain && row < size; ++row) {
    if (rows.columns[row * columns] != rows.columns[(row - 1) * columns]) sorted.starts.push_back(row);
  }
  sorted.starts.push_back(size);
  return sorted;
}

}  // namespace

void Arrangement::Arrange(Cycle& cycle) {
  steps_.clear();
  stages_.stages.clear();
  stages_.copied.clear();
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
  const int threads = ThreadsOf(cycle);
  std::optional<Division> division = cycle.crew == nullptr ? std::nullopt : Divide(cycle, degree_, threads);
  if (division) stages_.stages.resize(division->rounds * division->stage_ends.size());
  for (int field = 0; division && field < cycle.beliefs.Size(); ++field) {
    if (!division->copied[field]) continue;
    stages_.copied.push_back(field);
    for (const int element : touched_[field]) degree_[cycle.firsts[field] + element] = INT_MAX;  // So it is crowded.
  }

  const int kernels = static_cast<int>(cycle.kernels.Size());
  for (int first = 0, last = 0; first < kernels; first = last) {
    Rows& rows = *cycle.kernels[first];
    while (last < kernels && cycle.kernels[last]->traits.group == rows.traits.group) ++last;
    if (last - first > 1) {
      for (Rows* member : std::span(&cycle.kernels[first], last - first)) {
        if (member->traits.lanes > 1) Batch(*member, AsListed(*member), {}, 1);
      }
      Interleave(cycle, first, last);
      continue;
    }
    std::vector<int> starts{0, static_cast<int>(rows.ends.Size())};
    const bool divided = division && !division->kernels[first].starts.empty();
    if (divided) {
      starts = Batch(rows, std::move(division->kernels[first]), division->stage_ends, threads);
      AddToStages(cycle, first, *division, starts, NanosecondsOfRow(cycle, rows) * rows.traits.lanes);
    } else if (rows.traits.lanes > 1) {
      starts = Batch(rows, AsListed(rows), {}, 1);
    }
    const int rest = divided ? starts.end()[-2] : 0;
    AddStep(cycle, {first, rest, starts.back() - rest, 1}, steps_);
  }
  for (Stages::Stage& stage : stages_.stages) std::erase_if(stage.tasks, std::ranges::empty);
  for (std::size_t i = steps_.size(); i-- > 0;) {
    if (cycle.kernels[steps_[i].kernel]->traits.chain) steps_.push_back(Reversed(steps_[i]));
  }
}

// For each index of the plate, the kernels run in order and back again, so that the variables private to that index
// settle before the next index reads what they share. A chain goes back only once it has reached its end.
void Arrangement::Interleave(const Cycle& cycle, int first, int last) {
  std::vector<int> next(last - first);
  const auto index_of = [&](int k) {
    const Rows& rows = *cycle.kernels[k];
    const Index row = next[k - first];
    return row < rows.Size() ? rows.columns[row * rows.traits.columns * rows.traits.lanes] : INT_MAX;
  };
  while (true) {
    int index = INT_MAX;
    for (int k = first; k < last; ++k) index = std::min(index, index_of(k));
    if (index == INT_MAX) return;
    const std::size_t start = steps_.size();
    for (int k = first; k < last; ++k) {
      const int begin = next[k - first];
      while (index_of(k) == index) ++next[k - first];
      if (next[k - first] > begin) steps_.push_back({k, begin, next[k - first] - begin, 1});
    }
    if (cycle.kernels[first]->traits.chain) continue;
    for (std::size_t i = steps_.size() - 1; i-- > start;) steps_.push_back(Reversed(steps_[i]));
  }
}

// The tasks of one stage mark different beliefs, so they are batched side by side.
std::vector<int> Arrangement::Batch(Rows& rows, Division::Sorted sorted, std::span<const int> stage_ends, int threads) {
  if (rows.traits.lanes == 1) {
    if (!stage_ends.empty()) Transpose(rows, sorted.rows, threads);
    return std::move(sorted.starts);
  }
  std::vector<std::vector<int>> counts(sorted.starts.size() - 1);
  const auto batch = [&](Index task) {
    const int start = sorted.starts[task];
    counts[task] = BatchWithoutConflicts(rows, std::span(sorted.rows).subspan(start, sorted.starts[task + 1] - start),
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
  Transpose(rows, sorted.rows, threads);
  return starts;
}

void Arrangement::AddToStages(const Cycle& cycle, int kernel, const Division& division, const std::vector<int>& starts,
                              double nanoseconds_of_batch) {
  auto stage = stages_.stages.begin();
  for (Index round = 0; round < division.rounds; ++round) {
    int task = 0;
    for (const int end : division.stage_ends) {
      stage->tasks.resize(end - task);
      for (std::vector<Step>& steps : stage->tasks) {
        const auto at = [&](Index i) {
          return starts[task] + static_cast<int>((starts[task + 1] - starts[task]) * i / division.rounds);
        };
        const int count = at(round + 1) - at(round);
        AddStep(cycle, {kernel, at(round), count, 1}, steps);
        stage->nanoseconds += count * nanoseconds_of_batch;
        ++task;
      }
      ++stage;
    }
  }
}

}  // namespace modelc::runtime
