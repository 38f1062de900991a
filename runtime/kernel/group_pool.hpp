#pragma once

#include "modelc/runtime/kernel/buffer.hpp"
#include "modelc/runtime/kernel/scalar_families.hpp"

namespace modelc::kernel {

/// Gaussian observations whose parameters depend only on their group. A term needs just each group's count and moments.
class GroupPool {
 public:
  [[gnu::noinline]] void Clear(Index groups) { groups_.Assign(groups, {}); }

  /// Sums are measured from the group's first value, so that they do not cancel far from zero.
  MODELC_INLINE void Add(Index number, double x) {
    Group& group = groups_[number];
    if (group.count++ == 0) group.origin = x;
    group.moments.mean += x - group.origin;
    group.moments.variance += (x - group.origin) * (x - group.origin);
  }

  [[gnu::noinline]] void Finish() {
#pragma GCC unroll 1
    for (auto& [count, origin, moments] : groups_) {
      const double shift = moments.mean / Max(count, 1);
      moments = {origin + shift, Max(moments.variance / Max(count, 1) - shift * shift, 0)};
    }
  }

  MODELC_INLINE double Weight(Index group) const { return groups_[group].count; }
  MODELC_INLINE const GaussianMoments& Scalars(Index group) const { return groups_[group].moments; }

 private:
  struct Group {
    double count;
    double origin;
    GaussianMoments moments;
  };

  Buffer<Group> groups_;
};

}  // namespace modelc::kernel
