#include "modelc/runtime/forest.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <tuple>

#include "modelc/runtime/batching.hpp"

namespace modelc::runtime {
namespace {

using kernel::Cycle;
using kernel::Format;
using kernel::Index;
using kernel::Rows;
using kernel::Step;

struct Row {
  int kernel;
  int index;
  bool root = false;
};

bool IsProjected(const Cycle& cycle, int belief) {
  const Format format = cycle.beliefs[cycle.FieldNumberOf(belief)].format;
  return format == Format::kGaussian || format == Format::kCarefulGaussian || format == Format::kNatural;
}

/// Whether two of a large kernel's first rows each wait for the other, as those of a regression do.
bool IsDeadlocked(const Cycle& cycle) {
  constexpr Index kLooks = 256;
  return std::ranges::any_of(cycle.kernels, [&](const Rows* rows) {
    if (!rows->traits.approximate || rows->touched.Size() < 16 * kLooks) return false;
    std::set<int> seen;
    return std::any_of(rows->touched.begin(), rows->touched.begin() + kLooks,
                       [&](int belief) { return IsProjected(cycle, belief) && !seen.insert(belief).second; });
  });
}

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

// The rows of one level do not depend on each other, so any of them can share a batch.
std::vector<Step> OrderLevels(Cycle& cycle, const std::vector<Row>& order, const std::vector<std::size_t>& level_ends) {
  std::vector<std::vector<int>> batched(cycle.kernels.Size());
  for (Rows* rows : cycle.kernels) rows->counts.Resize(0);
  std::vector<Step> steps;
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
      Extend(steps, row.kernel, position);
      if (!row.root) Extend(back, row.kernel, position);
    }
  }
  for (const Step& step : back | std::views::reverse) steps.push_back(Reversed(step));
  for (Index k = 0; k < cycle.kernels.Size(); ++k) {
    if (cycle.kernels[k]->traits.lanes > 1) Transpose(*cycle.kernels[k], batched[k]);
  }
  return steps;
}

}  // namespace

// Takes away, level by level, the rows that share at most one belief with the rest. A row whose message to that
// belief would be projected has to wait until it shares none.
std::optional<std::vector<Step>> OrderAsForest(Cycle& cycle, std::span<int> degrees, std::span<int> marks) {
  if (IsDeadlocked(cycle)) return std::nullopt;
  std::vector<Row> all;
  std::vector<int> shared;
  for (int k = 0; k < cycle.kernels.Size(); ++k) {
    for (int row = 0; row < cycle.kernels[k]->ends.Size(); ++row) {
      int count = 0;
      for (const int belief : TouchedBy(*cycle.kernels[k], row)) {
        marks[belief] ^= static_cast<int>(all.size());  // Once one row is left, this is its number.
        count += degrees[belief] > 1 ? 1 : 0;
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
    const auto projected = [&](int belief) { return degrees[belief] > 1 && IsProjected(cycle, belief); };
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
        marks[belief] ^= number;
        if (--degrees[belief] == 1 && marks[belief] != number) {
          --shared[marks[belief]];
          offer(marks[belief]);
        }
      }
    }
    level_ends.push_back(order.size());
  }

  if (order.size() < all.size()) {
    for (const Row& row : order) {
      for (const int belief : TouchedBy(*cycle.kernels[row.kernel], row.index)) ++degrees[belief];
    }
    return std::nullopt;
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
  return OrderLevels(cycle, order, level_ends);
}

}  // namespace modelc::runtime
