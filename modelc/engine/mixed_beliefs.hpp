#pragma once

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "modelc/engine/bound_data.hpp"
#include "modelc/runtime/kernel/interface.hpp"

namespace modelc::detail {

class Session;

/// A weighted average of the posteriors of a model's kept variables, by their moments or probabilities.
class MixedBeliefs {
 public:
  /// Whether every kept variable is of a family that can be averaged.
  static bool Suits(const BoundData& data);
  static bool Holds(const ir::Variable& variable);
  explicit MixedBeliefs(const BoundData& data);

  /// The posteriors of a solved session, whose variables have the same numbers. Any thread may call it.
  std::vector<double> Read(Session& session, Location where) const;
  void Add(std::span<const double> posteriors, double log_weight);
  /// Forgets all that were added.
  void Clear();
  /// Comes once, after all of them. Returns the log of the total weight.
  double Finish();

  const kernel::Field& BeliefsOf(int variable) const {
    return fields_.at(std::ranges::find(variables_, variable) - variables_.begin());
  }
  auto Tie() { return std::tie(variables_, numbers_, log_total_); }

 private:
  std::vector<int> variables_;
  std::vector<kernel::Field> fields_;
  std::vector<int> sizes_;       // Of a real element. Zero for a discrete one.
  std::vector<double> numbers_;  // Of one field after the other.
  double log_total_ = -kernel::kInfinity;
};

}  // namespace modelc::detail
