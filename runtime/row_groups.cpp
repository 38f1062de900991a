#include "modelc/runtime/row_groups.hpp"

#include <algorithm>
#include <climits>

namespace modelc::runtime {

using kernel::Cycle;
using kernel::Index;
using kernel::Rows;

double NanosecondsOfRow(const Cycle& cycle, const Rows& rows) {
  const Index listed = std::min<Index>(rows.ends.Size(), Rows::kSharedRows);
  double sites = 0;
  for (Index i = 0; listed > 0 && i < rows.ends[listed - 1]; ++i)
    sites += 1 + cycle.beliefs[cycle.FieldNumberOf(rows.touched[i])].width / 64.0;
  return listed == 0 ? 0 : rows.traits.cost * sites / static_cast<double>(listed);
}

RowGroup::RowGroup(const Rows& rows, int kernel, int first_row, int count, double nanoseconds_of_row)
    : first(kernel),
      end(kernel + 1),
      chain(false),
      units(count),
      nanoseconds(nanoseconds_of_row),
      touched_(rows.touched.Data()),
      ends_(rows.ends.Data() + first_row),
      start_(first_row == 0 ? 0 : rows.ends[first_row - 1]) {}

RowGroup::RowGroup(const Cycle& cycle, int first_kernel) : first(first_kernel), end(first_kernel) {
  const Rows& head = *cycle.kernels[first];
  chain = head.traits.chain;
  touched_ = head.touched.Data();
  ends_ = head.ends.Data();
  for (; end < cycle.kernels.Size() && cycle.kernels[end]->traits.group == head.traits.group; ++end)
    nanoseconds += static_cast<double>(cycle.kernels[end]->ends.Size()) * NanosecondsOfRow(cycle, *cycle.kernels[end]);
  if (IsLone()) {
    units = static_cast<int>(head.ends.Size());
  } else {
    FindUnits(cycle);
  }
  nanoseconds /= std::max(units, 1);
}

int RowGroup::Lanes(const Cycle& cycle) const {
  int lanes = 1;
  for (int k = first; k < end; ++k) lanes = std::max(lanes, cycle.kernels[k]->traits.lanes);
  return lanes;
}

void RowGroup::FindUnits(const Cycle& cycle) {
  first_rows_.assign(end - first, {0});
  const auto index_at = [&](int k, int row) {
    const Rows& rows = *cycle.kernels[k];
    return row < rows.ends.Size() ? rows.columns[Index{row} * rows.traits.columns] : INT_MAX;
  };
  for (;; ++units) {
    int index = INT_MAX;
    for (int k = first; k < end; ++k) index = std::min(index, index_at(k, FirstRow(k, units)));
    if (index == INT_MAX) return;
    for (int k = first; k < end; ++k) {
      int row = FirstRow(k, units);
      while (index_at(k, row) == index) ++row;
      first_rows_[k - first].push_back(row);
    }
  }
}

void RowGroup::FindShared(const Cycle& cycle, std::span<int> degrees, std::span<int> counts) {
  if (IsLone()) return;
  shared_ends_.reserve(units);
  for (int unit = 0; unit < units; ++unit) {
    ForEachTouch(cycle, unit, [&](int belief) { ++counts[belief]; });
    ForEachTouch(cycle, unit, [&](int belief) {
      if (counts[belief] == degrees[belief]) {
        degrees[belief] = 1;
      } else if (counts[belief] > 0) {
        shared_.push_back(belief);
      }
      counts[belief] = 0;
    });
    shared_ends_.push_back(static_cast<int>(shared_.size()));
  }
  touched_ = shared_.data();
  ends_ = shared_ends_.data();
}

std::vector<RowGroup> GroupsOf(const Cycle& cycle) {
  std::vector<RowGroup> groups;
  for (int first = 0; first < cycle.kernels.Size(); first = groups.back().end) groups.emplace_back(cycle, first);
  return groups;
}

double NanosecondsOf(std::span<const RowGroup> groups) {
  double sum = 0;
  for (const RowGroup& group : groups) sum += group.units * group.nanoseconds;
  return sum;
}

}  // namespace modelc::runtime
