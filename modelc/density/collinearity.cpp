#include "modelc/density/collinearity.hpp"

#include <algorithm>

#include "modelc/density/linear_form.hpp"
#include "modelc/density/probits.hpp"
#include "modelc/runtime/algebra.hpp"

namespace modelc::density {
namespace {

using ground::Op;
using ground::Term;

/// The largest sums in the sites' inputs, with only their multiples of draws.
std::vector<LinearForm> FindRows(ground::Sites& sites) {
  const Probits probits(sites);
  std::vector<Term> pending = probits.log_weights;
  for (int id = 0; id < std::ssize(sites.all); ++id) {
    if (!probits.Covers(id)) sites.all[id].ForEachInput([&](const Term& input) { pending.push_back(input); });
  }
  std::vector<bool> seen(sites.terms.Size());
  std::vector<LinearForm> rows;
  while (!pending.empty()) {
    const Term term = pending.back();
    pending.pop_back();
    std::optional<LinearForm> form = term.IsKnown() ? std::nullopt : LinearFormOf(term);
    if (!form) continue;
    std::erase_if(form->multiples, [&](const auto& entry) {
      const int id = entry.first;
      for (const int part : seen[id] ? std::span<const int>() : sites.terms.PartsOf(id))
        pending.push_back(sites.terms.At(part));
      seen[id] = true;
      return sites.terms[id].op != Op::kDrawn || !sites.terms[id].diffuse;
    });
    if (!form->multiples.empty()) rows.push_back(std::move(*form));
  }
  return rows;
}

}  // namespace

double VarianceInflation(ground::Sites& sites) {
  constexpr int kCommon = 8;
  constexpr std::size_t kMostShared = 400;
  const std::vector<LinearForm> rows = FindRows(sites);
  std::map<int, int> counts;
  for (const LinearForm& row : rows) {
    for (const auto& [id, multiple] : row.multiples) counts[id] += row.multiples.size() > 1 ? 1 : 0;
  }
  std::vector<int> shared;
  for (const auto& [id, count] : counts) {
    if (count >= kCommon) shared.push_back(id);
  }
  // The entries of one vector keep their correlations.
  if (shared.size() < 2 || shared.size() > kMostShared ||
      sites.terms[shared.front()].latest == sites.terms[shared.back()].latest)
    return 1;

  const std::size_t size = shared.size();
  std::vector<double> gram(size * size);
  double used = 0;
  for (const LinearForm& row : rows) {
    std::vector<std::pair<std::size_t, double>> entries;
    for (const auto& [id, multiple] : row.multiples) {
      if (counts.at(id) >= kCommon)
        entries.emplace_back(std::ranges::lower_bound(shared, id) - shared.begin(), multiple);
    }
    used += entries.empty() ? 0 : 1;
    for (const auto& [i, a] : entries) {
      for (const auto& [j, b] : entries) gram[i * size + j] += a * b * (i == j ? 1 + 1e-9 : 1);
    }
  }
  std::vector<double> inverse(gram.size());
  if (std::isnan(runtime::HostAlgebra().invert(static_cast<int>(size), gram.data(), inverse.data())))
    return ground::kInfinity;
  double inflation = 1;
  // A few rows of independent columns look correlated by chance.
  for (std::size_t i = 0; i < gram.size(); i += size + 1)
    inflation = std::max(inflation, gram[i] * inverse[i] * (1 - static_cast<double>(size) / used));
  return inflation;
}

}  // namespace modelc::density
