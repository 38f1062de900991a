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

bool GaussianRows::Add(const ground::Site& site) {
  if (site.kind != ground::Site::Kind::kObserved || !site.Follows("Gaussian") || !site.guard.Is(1) || !site.power.Is(1))
    return false;
  const Term& variance = site.parameters[1][0];
  const std::optional<LinearForm> gap = LinearFormOf(site.value[0] - site.parameters[0][0]);
  if (!gap ||
      (variance.IsKnown() ? !(variance.value > 0 && variance.value < ground::kInfinity) : !variance.IsDiffuse()))
    return false;
  const double scale = variance.IsKnown() ? 1 / std::sqrt(variance.value) : 1;
  constant_ += std::log(scale) - 0.5 * kernel::kLogTwoPi;
  std::vector<int> ids;
  std::vector<double> row;
  for (const auto& [id, multiple] : gap->multiples) {
    ids.push_back(id);
    row.push_back(scale * multiple);
  }
  row.push_back(scale * gap->constant);
  Group& group = groups_[{variance.id, ids}];
  ++group.rows;
  // Givens's rotations keep the sum of the squares of the rows, whatever the terms are.
  for (std::size_t i = 0; i < group.triangle.size(); ++i) {
    std::vector<double>& kept = group.triangle[i];
    const double length = std::hypot(kept[i], row[i]);
    if (length == 0) continue;
    const double cosine = kept[i] / length;
    const double sine = row[i] / length;
    for (std::size_t k = i; k < row.size(); ++k)
      row[k] = cosine * row[k] - sine * std::exchange(kept[k], cosine * kept[k] + sine * row[k]);
    row[i] = 0;
  }
  if (group.triangle.size() < row.size()) group.triangle.push_back(std::move(row));
  return true;
}

Term GaussianRows::LogDensity(ground::Terms& terms) const {
  constexpr std::size_t kMany = 256;
  std::map<int, std::pair<double, Term>> by_variance;
  Term total = constant_;
  for (const auto& entry : groups_) {
    const std::vector<int>& ids = entry.first.second;
    auto& [rows, squares] = by_variance[entry.first.first];
    rows += entry.second.rows;
    for (const std::vector<double>& row : entry.second.triangle) {
      const Term gap =
          row.back() + ground::Sum(static_cast<int>(ids.size()), [&](int i) { return row[i] * terms.At(ids[i]); });
      // Many are quicker as summands of the whole.
      if (groups_.size() >= kMany && entry.first.first >= 0) {
        total = total + (gap * gap) * (-0.5 / terms.At(entry.first.first));
      } else {
        squares = squares + gap * gap;
      }
    }
  }
  for (const auto& [id, sums] : by_variance) {
    const Term variance = id < 0 ? 1 : terms.At(id);
    total = total - 0.5 * (sums.first * Log(variance) + sums.second / variance);
  }
  return total;
}

}  // namespace modelc::density
