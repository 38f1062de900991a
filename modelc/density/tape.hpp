#pragma once

#include "modelc/density/step.hpp"

namespace modelc::density {

using ground::Term;

/// Terms in an order in which they can be computed, for several points at once on SIMD lanes, and differentiated.
class Tape {
 public:
  static constexpr int kLanes = runtime::kChains;

  /// The first value of a site is reached after all its `inputs_of`. The `coordinates` are set from outside instead.
  /// Only a tape with no draws has adjoints.
  Tape(const ground::Terms& terms, std::span<const Term> coordinates, std::span<const Term> outputs,
       const std::function<std::vector<Term>(int site)>& inputs_of = {});

  /// Sets the coordinates. The points come one after the other.
  void Load(std::span<const double> points);
  /// `draw` must set the values of the site that it is given.
  void Forward(const std::function<void(int site)>& draw = {});
  /// The same where only the outputs will be read. It reuses the other slots, so that a long tape stays in the cache.
  void ForwardToOutputs();
  /// Passes what has been added to the adjoints on to those of the coordinates.
  void Backward();
  /// Moves those into the layout of the points.
  void Unload(std::span<double> gradients);

  /// The lanes of each slot. The coordinates have the first.
  double* Values() { return values_.data(); }
  double* Adjoints() { return adjoints_.data(); }
  std::size_t Slots() const { return values_.size() / kLanes; }
  int SlotOf(int term) const { return slots_[term]; }
  /// Whether it calls a function with no formula, which may be the user's and must stay on one thread.
  bool Calls() const { return !calls_.empty(); }

  double Value(const Term& term, int lane) const {
    return term.IsKnown() ? term.value : values_[slots_[term.id] * kLanes + lane];
  }
  /// It does nothing for a term that is not needed.
  void Set(const Term& term, int lane, double value);
  /// In units of a plain step.
  std::size_t Size() const { return cost_; }

 private:
  void Call(const Step& step, bool differentiates);
  void Run(std::span<const Step> steps, const std::function<void(int site)>& draw);
  void ReuseSlots();

  std::vector<Step> steps_;
  std::vector<Step> brief_steps_;
  std::vector<int> outputs_;  // Their slots.
  std::vector<ground::Terms::Call> calls_;
  std::vector<int> slots_;  // By term.
  std::size_t coordinates_;
  std::size_t cost_ = 0;
  Packs values_;
  Packs adjoints_;
};

}  // namespace modelc::density
