// The part of Session for models in which a few unknowns leave many Gaussians linear.

#include "modelc/engine/integrator.hpp"
#include "modelc/runtime/stopwatch.hpp"
#include "modelc/transforms/ir/symmetries.hpp"

namespace modelc::detail {

bool Session::IsLinearGiven(const std::vector<int>& variables) {
  const auto [known, is_new] = is_linear_given_.try_emplace(variables);
  if (!is_new) return known->second;
  ir::FactorGraph graph = snapshot_.graph;
  for (const int id : variables) graph.variables[graph_.variables[id].origin].source = ir::Variable::Source::kObserved;
  try {
    ir::PassRunner run;
    graph = ir::Lower(std::move(graph), run, ir::Inference::kPropagation);
  } catch (const UnsupportedError&) {
    return false;
  }
  return known->second = std::ranges::all_of(graph.statements, [&](const ir::Statement& statement) {
           return statement.prediction || graph.RandomIn(statement).empty() || IsLinear(graph, statement);
         });
}

std::vector<int> Session::FindFewOfLinear() {
  constexpr Index kManyNumbers = 64;
  if (is_inner_ || CanEliminate()) return {};
  const Index numbers = CountNumbers();
  if (numbers <= kTinyNumbers || FindSymmetricSum(graph_) != nullptr) return {};
  const std::set<int> draws = InformedDraws(graph_);
  // Gaussians stay with the rest if they can, where their correlations are exact.
  for (const Index most_gaussians : {Index{0}, Index{16}, kFewNumbers}) {
    std::vector<int> few;
    Index few_numbers = 0;
    Index many_numbers = 0;
    for (const int id : draws) {
      const ir::Variable& variable = graph_.variables[id];
      const bool is_gaussian =
          variable.family == ir::Family::kGaussian || variable.family == ir::Family::kVectorGaussian;
      if (is_gaussian && CountNumbers(id) > most_gaussians) {
        many_numbers += CountNumbers(id);
        continue;
      }
      if (variable.type < ir::Type::kReal || variable.origin == ir::kNone || variable.pinned_to != ir::kNone) return {};
      few_numbers += CountNumbers(id);
      few.push_back(id);
    }
    // Where each has hundreds of numbers to explain, as the weights of a regression do, messages are right.
    if (few_numbers > kFewNumbers || many_numbers < std::max(kManyNumbers, numbers / 100)) return {};
    if (IsLinearGiven(few)) return few;
  }
  return {};
}

// Samples are more accurate, but a large model is slow to unroll.
void Session::FindLocals() {
  const bool may_widen = workshop_.options.widen && target_.inference == ir::Inference::kVariational;
  if (!may_widen && !LeavesChoiceToEngine(workshop_.options)) return;
  few_of_linear_ = FindFewOfLinear();
  const bool had_locals = HasLocals();
  for (ir::Variable& variable : graph_.variables) variable.local = false;
  if (!few_of_linear_.empty() && (may_widen || !IsSmall())) {
    for (const int id : InformedDraws(graph_)) graph_.variables[id].local = CountNumbers(id) > kFewNumbers;
    if (const auto vmp = TryVmp(); !vmp || !CanWiden(vmp->graph, vmp->mean_field)) {
      for (ir::Variable& variable : graph_.variables) variable.local = false;
    }
  }
  if (HasLocals() != had_locals) Discard();
}

std::vector<const Node*> Session::FewOfLinear() const {
  std::vector<const Node*> nodes;
  nodes.reserve(few_of_linear_.size());
  for (const int id : few_of_linear_) nodes.push_back(snapshot_.nodes[graph_.variables[id].origin].get());
  return nodes;
}

bool Session::Average(std::span<const std::vector<double>> points, Location where) {
  if (points.empty()) return false;
  const Stopwatch stopwatch;
  // The points have been weighed already, and elimination takes no densities of matrices.
  Snapshot rest = snapshot_;
  std::erase_if(rest.graph.statements, [&](const ir::Statement& statement) {
    return statement.defines && std::ranges::any_of(few_of_linear_, [&](int id) {
             return graph_.variables[id].origin == statement.target.Id();
           });
  });
  integrator_ = std::make_shared<Integrator>(std::move(rest), data_, few_of_linear_, workshop_.options);
  integrated_ = integrator_->Average(points, where);
  workshop_.report.programs += integrator_->Totals().programs;
  workshop_.report.compilations += integrator_->Totals().compilations;
  if (integrated_) NoteIntegrated(stopwatch.Seconds());
  return integrated_;
}

bool Session::HasAveraged(int variable) const {
  if (!integrated_ || !MixedBeliefs::Holds(graph_.variables[variable])) return false;
  const Session& rest = integrator_->Inner();
  const ir::Variable& given_few = rest.graph_.variables[variable];
  return given_few.IsRandom() && (rest.eliminated_ || given_few.exact);
}

}  // namespace modelc::detail
