#include "modelc/density/linear_form.hpp"

#include <utility>

namespace modelc::density {

using ground::Op;
using ground::Term;

std::optional<LinearForm> LinearFormOf(const Term& term) {
  constexpr int kMostParts = 1024;
  LinearForm form;
  std::vector<std::pair<Term, double>> pending{{term, 1}};
  for (int parts = 0; !pending.empty(); ++parts) {
    if (parts == kMostParts) return std::nullopt;
    const auto [part, factor] = pending.back();
    pending.pop_back();
    const Op op = part.Kind();
    if (part.IsKnown()) {
      form.constant += factor * part.value;
    } else if (op == Op::kAdd || op == Op::kSubtract) {
      pending.emplace_back(part[0], factor);
      pending.emplace_back(part[1], op == Op::kAdd ? factor : -factor);
    } else if (op == Op::kMultiply && part[0].IsKnown()) {
      pending.emplace_back(part[1], factor * part[0].value);
    } else if (op == Op::kDivide && part[1].IsKnown()) {
      pending.emplace_back(part[0], factor / part[1].value);
    } else {
      form.multiples[part.id] += factor;
    }
  }
  return form;
}

std::optional<LinearForm> PositiveWhere(const Term& condition) {
  const bool negated = condition.Kind() == Op::kSubtract && condition[0].Is(1);
  const Term test = negated ? condition[1] : condition;
  if (test.Kind() != Op::kLess) return std::nullopt;
  return LinearFormOf(negated ? test[0] - test[1] : test[1] - test[0]);
}

std::vector<Term> ConjunctsOf(const Term& condition) {
  std::vector<Term> conjuncts;
  for (std::vector<Term> pending{condition}; !pending.empty();) {
    const Term each = pending.back();
    pending.pop_back();
    if (each.Kind() == Op::kSelect && (each[1].Is(0) || each[2].Is(0))) {
      pending.insert(pending.end(), {each[each[2].Is(0) ? 1 : 2], each[2].Is(0) ? each[0] : !each[0]});
    } else if (!each.Is(1)) {
      conjuncts.push_back(each);
    }
  }
  return conjuncts;
}

}  // namespace modelc::density
