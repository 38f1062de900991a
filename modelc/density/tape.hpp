#pragma once

#include <boost/align/aligned_allocator.hpp>

#include "modelc/ground/terms.hpp"
#include "modelc/runtime/hamiltonian/no_u_turn.hpp"

namespace modelc::density {

using ground::Term;

/// Terms in an order in which they can be computed, for several points at once on SIMD lanes, and differentiated.
class Tape {
 public:
  static constexpr int kLanes = runtime::kChains;

  /// The first value of a site is reached after all its `inputs_of`. The `coordinates` are set from outside instead.
  Tape(const ground::Terms& terms, std::span<const Term> coordinates, std::span<const Term> outputs,
       const std::function<std::vector<Term>(int site)>& inputs_of = {});

  /// The points come one after the other. `draw` must set the values of the site that it is given.
  void Forward(std::span<const double> points, const std::function<void(int site)>& draw = {});
  /// Gives the gradients of the first output, in the layout of the points.
  void Backward(std::span<double> gradients);

  double Value(const Term& term, int lane) const {
    return term.IsKnown() ? term.value : values_[slots_[term.id] * kLanes + lane];
  }
  /// It does nothing for a term that is not needed.
  void Set(const Term& term, int lane, double value);
  /// In units of a plain step.
  std::size_t Size() const { return cost_; }

 private:
  struct Step {
    ground::Op op;
    std::uint8_t varying;  ///< One bit for each part that has a derivative.
    int result;
    std::array<int, 3> parts;
  };
  using Values = std::vector<double, boost::alignment::aligned_allocator<double, 64>>;

  void Call(const Step& step, bool differentiates);

  std::vector<Step> steps_;
  std::vector<ground::Terms::Call> calls_;
  std::vector<int> slots_;  // By term. The coordinates have the first.
  std::size_t coordinates_;
  int output_ = -1;
  std::size_t cost_ = 0;
  Values values_;
  Values adjoints_;
};

}  // namespace modelc::density
