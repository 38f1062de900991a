#pragma once

#include <vector>

#include "modelc/sampling/lazy.hpp"

namespace modelc::sampling {

/// One run of a model, stopped part of the way. A copy goes on by itself.
struct Particle {
  struct Return {
    int to;
    int base;
  };

  std::vector<Value> stack;  ///< The frames, and the values that are being worked on.
  std::vector<Return> returns;
  std::vector<int> asked;  ///< How often it has passed each `infer`.
  std::pair<int, int> last_asked{-1, -1};
  DelayedGraph delayed;
  int next = 0;
  int base = 0;
  int leading = 0;  ///< How many real draws it has begun with. Negative once anything else has been drawn or weighed.
  bool waits = false;  ///< For data that has not arrived.
  std::int64_t steps = 0;
  std::size_t tidy_at = 0;

  bool IsDone() const { return stack.empty(); }
  bool CanGoOn() const { return !IsDone() && !waits; }

  /// Drops the draws and the ancestors that nothing needs any more, once there are enough to pay for the search.
  void Tidy(Ancestry* lanes);
  /// Replaces each number that has lanes.
  void ChangeNumbers(const std::function<Number(const Number&)>& change);
};

}  // namespace modelc::sampling
