#include "modelc/density/gaussian_rows.hpp"

#include <algorithm>
#include <utility>

#include "modelc/density/linear_form.hpp"

namespace modelc::density {
namespace {

using ground::Term;

Term GapOf(ground::Terms& terms, std::span<const int> ids, std::span<const double> row) {
  return row.back() + ground::Sum(static_cast<int>(ids.size()), [&](int i) { return row[i] * terms.At(ids[i]); });
}

}  // namespace

bool IsVariance(const Term& term) {
  return term.IsKnown() ? term.value > 0 && term.value < ground::kInfinity : term.IsDiffuse();
}

// Givens's rotations keep the sum of the squares of the rows, whatever the terms are.
void GaussianRows::Group::Add(std::vector<double> row) {
  for (std::size_t i = 0; i < triangle.size(); ++i) {
    std::vector<double>& kept = triangle[i];
    const double length = std::hypot(kept[i], row[i]);
    if (length == 0) continue;
    const double cosine = kept[i] / length;
    const double sine = row[i] / length;
    for (std::size_t k = i; k < row.size(); ++k)
      row[k] = cosine * row[k] - sine * std::exchange(kept[k], cosine * kept[k] + sine * row[k]);
    row[i] = 0;
  }
  if (triangle.size() < row.size()) triangle.push_back(std::move(row));
}

bool GaussianRows::Add(const ground::Site& site) {
  if (site.kind != ground::Site::Kind::kObserved || !site.Follows("Gaussian") || !site.guard.Is(1) || !site.power.Is(1))
    return false;
  const Term& variance = site.parameters[1][0];
  const std::optional<LinearForm> gap = LinearFormOf(site.value[0] - site.parameters[0][0]);
  if (!gap || !IsVariance(variance)) return false;
  const double scale = variance.IsKnown() ? 1 / std::sqrt(variance.value) : 1;
  constant_ += std::log(scale) - 0.5 * kernel::kLogTwoPi;
  std::vector<int> ids;
  std::vector<double> row;
  for (const bool leading : {true, false}) {
    for (const auto& [id, multiple] : gap->multiples) {
      if ((leads_ && leads_(id)) != leading) continue;
      ids.push_back(id);
      row.push_back(scale * multiple);
    }
  }
  row.push_back(scale * gap->constant);
  Group& group = groups_[{variance.id, ids}];
  ++group.rows;
  group.Add(std::move(row));
  return true;
}

void GaussianRows::TakeLeading(ground::Terms& terms, const std::function<void(const Term&, const Term&)>& take) {
  for (const auto& [key, group] : std::exchange(groups_, {})) {
    const auto& [variance, ids] = key;
    const auto leading = std::ranges::count_if(ids, leads_);
    Group& rest = groups_[{variance, {ids.begin() + leading, ids.end()}}];
    rest.rows += group.rows;
    for (int i = 0; i < std::ssize(group.triangle); ++i) {
      const std::vector<double>& row = group.triangle[i];
      i < leading ? take(GapOf(terms, ids, row), variance < 0 ? 1 : terms.At(variance))
                  : rest.Add({row.begin() + leading, row.end()});
    }
  }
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
      const Term gap = GapOf(terms, ids, row);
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
