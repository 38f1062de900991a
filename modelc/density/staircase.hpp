#pragma once

#include <optional>

#include "modelc/ground/terms.hpp"

namespace modelc::density {

/// The sum of many functions of one integer that each change at a few of its states, as the rows round a change point
/// do. It takes terms in the sum of the functions and the states, where tables would take their product.
class Staircase {
 public:
  explicit Staircase(int states) : below_(states + 1), from_(states), at_(states) {}

  /// The states at which a term may change, if it only compares the integer with a few known values. `reads` says
  /// whether a part holds the integer.
  static std::optional<std::vector<int>> StepsOf(const ground::Term& term, int states,
                                                 const std::function<bool(const ground::Term&)>& reads);
  void Add(std::span<const int> steps, const std::function<ground::Term(int state)>& function);
  /// By state.
  std::vector<ground::Term> Sums() const;

 private:
  // What is added to the states below each, to those from it on, and to it alone. Nothing is subtracted, so minus
  // infinity stays what it is.
  std::vector<ground::Term> below_;
  std::vector<ground::Term> from_;
  std::vector<ground::Term> at_;
};

}  // namespace modelc::density
