#include "modelc/density/staircase.hpp"

#include <algorithm>
#include <set>

namespace modelc::density {

using ground::Op;
using ground::Term;

std::optional<std::vector<int>> Staircase::StepsOf(const Term& term, int states,
                                                   const std::function<bool(const Term&)>& reads) {
  constexpr std::size_t kMostSteps = 16;
  std::set<int> steps;
  std::set<int> seen;
  for (std::vector<Term> pending{term}; !pending.empty();) {
    const Term each = pending.back();
    pending.pop_back();
    if (!reads(each) || !seen.insert(each.id).second) continue;
    if (each.Kind() == Op::kDrawn) return std::nullopt;
    const bool compares = (each.Kind() == Op::kLess || each.Kind() == Op::kEqual) &&
                          std::max(each[0].Kind(), each[1].Kind()) == Op::kDrawn &&
                          (each[0].IsKnown() || each[1].IsKnown());
    if (!compares) {
      for (const int part : each.terms->PartsOf(each.id)) pending.push_back(each.terms->At(part));
      continue;
    }
    const double known = std::floor(each[each[0].IsKnown() ? 0 : 1].value);
    for (const double step : {known, known + 1}) {
      if (step > 0 && step < states) steps.insert(static_cast<int>(step));
    }
    if (steps.size() > kMostSteps) return std::nullopt;
  }
  return std::vector(steps.begin(), steps.end());
}

void Staircase::Add(std::span<const int> steps, const std::function<Term(int)>& function) {
  const auto add = [](Term& sum, const Term& term) { sum = sum + term; };
  add(steps.empty() ? below_.back() : below_[steps.front()], function(0));
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Term value = function(steps[i]);
    if (i + 1 == steps.size()) return add(from_[steps[i]], value);
    for (int state = steps[i]; state < steps[i + 1]; ++state) add(at_[state], value);
  }
}

std::vector<Term> Staircase::Sums() const {
  std::vector<Term> sums = at_;
  Term rising;
  Term falling;
  for (std::size_t state = 0, mirror = sums.size(); state < sums.size(); ++state, --mirror) {
    sums[state] = sums[state] + (rising = rising + from_[state]);
    sums[mirror - 1] = sums[mirror - 1] + (falling = falling + below_[mirror]);
  }
  return sums;
}

}  // namespace modelc::density
