#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "modelc/runtime/batching.hpp"

namespace modelc::runtime {

/// Kernels of a cycle that take turns. Their rows are dealt out in units: a lone kernel's one by one, and otherwise all
/// those at one index of the outermost plate together.
class RowGroup {
 public:
  /// The group that starts at the kernel `first_kernel`.
  RowGroup(const kernel::Cycle& cycle, int first_kernel);
  /// Some rows of one kernel, as if they were a lone kernel outside any chain.
  RowGroup(const kernel::Rows& rows, int kernel, int first_row, int count, double nanoseconds_of_row);

  /// Lists the beliefs through which units meet. One that only a single unit touches gets the degree 1.
  /// `counts` has an entry for each belief, and is zero before and after.
  void FindShared(const kernel::Cycle& cycle, std::span<int> degrees, std::span<int> counts);

  bool IsLone() const { return end - first == 1; }
  /// The most of any of its kernels.
  int Lanes(const kernel::Cycle& cycle) const;
  /// A lone kernel's are listed from the start.
  std::span<const int> TouchedBy(int unit) const {
    return {touched_ + (unit == 0 ? start_ : ends_[unit - 1]), touched_ + ends_[unit]};
  }
  /// The first row of a unit in one of several kernels. Its rows end where those of the next unit begin.
  int FirstRow(int kernel, int unit) const { return first_rows_[kernel - first][unit]; }

  /// Calls `visit` on the belief of each site of the unit, shared or not.
  template <typename Visit>
  void ForEachTouch(const kernel::Cycle& cycle, int unit, const Visit& visit) const {
    if (IsLone()) {
      std::ranges::for_each(TouchedBy(unit), visit);
      return;
    }
    for (int k = first; k < end; ++k) {
      for (int row = FirstRow(k, unit); row < FirstRow(k, unit + 1); ++row)
        std::ranges::for_each(runtime::TouchedBy(*cycle.kernels[k], row), visit);
    }
  }

  int first;  ///< Of its kernels.
  int end;
  bool chain;
  int units = 0;
  double nanoseconds = 0;  ///< Roughly, for each unit.

 private:
  void FindUnits(const kernel::Cycle& cycle);

  const int* touched_;
  const int* ends_;
  int start_ = 0;  // Where the first unit's part of `touched_` does.
  std::vector<std::vector<int>> first_rows_;
  std::vector<int> shared_;
  std::vector<int> shared_ends_;
};

std::vector<RowGroup> GroupsOf(const kernel::Cycle& cycle);
double NanosecondsOf(std::span<const RowGroup> groups);
double NanosecondsOfRow(const kernel::Cycle& cycle, const kernel::Rows& rows);

}  // namespace modelc::runtime
