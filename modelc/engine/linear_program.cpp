#include "modelc/engine/linear_program.hpp"

#include <algorithm>

namespace modelc::detail {

bool LinearProgram::IsForest(Index members) const {
  return !list_.too_large && list_.terms.Size() >= members &&
         detail::IsForest(
             list_.elements, list_.rows.Size(), [&](Index row) { return list_.rows[row].terms_end; },
             [&](Index i) { return list_.terms[i].entry; });
}

Solution LinearProgram::Marginals(Slice slice) {
  if (Solve() != Solution::kFound) return *outcome_;
  log_weight_ = solver_.LogEvidence();
  if (slice.variable == ir::kNone || !written_.insert(slice.variable).second) return Solution::kFound;
  const int size = WidthOf(slice.variable);
  double* belief = Publish(slice.variable, kernel::Format::kMoments, size + size * size).data();
  for (Index position = 0; position < CountOf(slice.variable); ++position, belief += size + size * size) {
    const int first = NumberOf(slice.variable, position);
    if (!defined_[first]) {
      std::fill_n(std::fill_n(belief, size, 0), size * size, kernel::kInfinity);
      continue;
    }
    for (int i = 0; i < size; ++i) belief[i] = solver_.MeanOf(first + i);
    solver_.CovarianceOf({first, size}, belief + size);
  }
  return Solution::kFound;
}

Solution LinearProgram::Collect(bool /*best*/) {
  if (Solve() == Solution::kFound) log_weight_ = solver_.LogPeak();
  return *outcome_;
}

void LinearProgram::Trace(Rng* rng, Slice slice, double* values) {
  if (rng != nullptr) solver_.Draw(*rng);
  for (int entry = NumberOf(slice.variable, slice.first), end = NumberOf(slice.variable, slice.end); entry < end;
       ++entry, ++values) {
    if (defined_[entry]) *values = rng != nullptr ? solver_.Drawn(entry) : solver_.MeanOf(entry);
  }
}

Solution LinearProgram::Joint(std::span<const Slice> elements, std::vector<int>& sizes, std::vector<double>& numbers) {
  if (Solve() != Solution::kFound) return *outcome_;
  std::vector<int> entries;
  for (const Slice& element : elements) {
    sizes.push_back(WidthOf(element.variable));
    for (int i = 0; i < sizes.back(); ++i) entries.push_back(NumberOf(element.variable, element.first) + i);
  }
  if (static_cast<double>(entries.size()) * static_cast<double>(list_.elements) > budget_.numbers)
    return Solution::kOutOfReach;
  for (const int entry : entries) numbers.push_back(solver_.MeanOf(entry));
  numbers.resize(entries.size() * (1 + entries.size()));
  solver_.CovarianceOf(entries, numbers.data() + entries.size());
  return Solution::kFound;
}

std::vector<Instance> LinearProgram::Blame() {
  std::vector<Instance> culprits;
  for (const int statement : solver_.Culprits()) culprits.push_back({statement, ir::kNone});
  std::ranges::sort(culprits, {}, &Instance::statement);
  return culprits;
}

void LinearProgram::Fill(kernel::Settings settings) {
  list_.most_entries = budget_.numbers;
  settings.list = &list_;
  kernel::Status status;
  program.Run(settings, status);
  outcome_.reset();
  written_.clear();
}

runtime::LinearSolver* LinearProgram::Open(const std::set<int>& borders, bool hasty, std::vector<Site>& sites) {
  constexpr double kQuickWork = 1e8;
  constexpr double kQuickWorkForEachTerm = 100;
  outcome_ = Solution::kOutOfReach;
  if (list_.too_large) return nullptr;
  // An element in no row is a gap, or is observed.
  defined_.assign(list_.elements, false);
  for (const kernel::LinearList::Term& term : list_.terms) defined_[term.entry] = true;
  std::vector<runtime::LinearSolver::Group> groups;
  std::vector<int> entries;
  for (const int variable : program.source.stored) {
    if (!program.source.graph.variables[variable].kept) continue;
    const bool is_border = borders.contains(variable);
    const int first = NumberOf(variable, 0);
    const int width = WidthOf(variable);
    for (int position = 0, count = static_cast<int>(CountOf(variable)); position < count; ++position) {
      if (!defined_[first + position * width]) continue;
      if (is_border) {
        sites.push_back({variable, position});
        entries.push_back(first + position);
      } else {
        groups.push_back({first + position * width, width});
      }
    }
  }
  runtime::Budget budget = budget_;
  budget.hasty = hasty;
  if (hasty)
    budget.work = std::min(budget.work, kQuickWork + kQuickWorkForEachTerm * static_cast<double>(list_.terms.Size()));
  outcome_ = solver_.Plan(list_, groups, entries, budget);
  return outcome_ == Solution::kFound ? &solver_ : nullptr;
}

Solution LinearProgram::Solve() {
  std::vector<Site> none;
  if (!outcome_ && Open({}, false, none) != nullptr) outcome_ = solver_.Solve();
  return *outcome_;
}

std::unique_ptr<ExactProgram> MakeLinearProgram(const BoundData& data, Workshop& workshop, Location where) {
  return std::make_unique<LinearProgram>(data.graph, data, workshop, where);
}

}  // namespace modelc::detail
