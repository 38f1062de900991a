#pragma once

#include <map>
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
  explicit MixedBeliefs(const BoundData& data);

  /// Adds the posteriors of a solved session, whose variables have the same numbers.
  void Add(Session& session, double log_weight, Location where);
  /// Comes once, after all of them. Returns the log of the total weight.
  double Finish();
  const kernel::Field& BeliefsOf(int variable) const { return sums_.at(variable).field; }

 private:
  struct Sums {
    kernel::Field field;
    int size;  ///< Of a real element. Zero for a discrete one.
    std::vector<double> numbers = {};
  };

  std::map<int, Sums> sums_;
  double log_total_ = -kernel::kInfinity;
};

}  // namespace modelc::detail
