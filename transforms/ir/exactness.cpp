#include "modelc/transforms/ir/exactness.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "modelc/transforms/ir/densities.hpp"
#include "modelc/transforms/ir/matching.hpp"

namespace modelc::ir {
namespace {

using Kind = Statement::Kind;

bool IsTable(const FactorGraph& graph, const Statement& statement) {
  if (statement.kind == Kind::kRepeat) return false;
  if (statement.kind != Kind::kReduce) return IsTabular(graph, statement) && WeightingOf(graph, statement);
  return graph.IsRandom(statement.arguments[0]) && CountContinuous(graph.RandomIn(statement)) == 0 &&
         (statement.IsDeterministic() ? statement.arguments[0].ValueType() == Type::kBool && statement.target.IsScalar()
                                      : MatchForEp(graph, ApplicationOf(graph, statement)).has_value());
}

}  // namespace

bool IsLinear(const FactorGraph& graph, const Statement& statement) {
  const std::vector<Expr> random = graph.RandomIn(statement);
  const auto gaussian = [&](const Expr& element) {
    return graph.IsGaussian(element) || graph.FamilyOf(element) == Family::kVectorGaussian;
  };
  if (ThroughLastGate(statement.context) > 0 || !std::ranges::all_of(random, gaussian)) return false;
  if (random.empty() && IsTable(graph, statement)) return true;
  const Application application = ApplicationOf(graph, statement);
  if (statement.kind == Kind::kReduce)
    return application.function == "Sum" || application.function == "VectorFromArray";
  const bool noise = statement.kind == Kind::kGaussian || statement.kind == Kind::kGaussianPrior ||
                     (statement.kind == Kind::kDraw && application.function.starts_with("VectorGaussian"));
  if (!noise && statement.kind != Kind::kAssign) return false;
  const std::optional<Match> match = MatchForEp(graph, application);
  return match && !match->op->Approximates() && (!noise || graph.IsKnown(statement.arguments[1]));
}

bool IsInformed(const FactorGraph& graph, const Statement& statement, const std::vector<bool>& informed) {
  if (statement.draws) return informed[statement.target[0].Id()];
  return !statement.defines || informed[statement.target.Id()] ||
         graph.variables[statement.target.Id()].source == Variable::Source::kObserved;
}

std::vector<bool> FindInformed(const FactorGraph& graph) {
  std::vector<bool> informed(graph.variables.size());
  for (bool changed = true; std::exchange(changed, false);) {
    for (const Statement& statement : graph.statements | std::views::reverse) {
      if (!IsInformed(graph, statement, informed)) continue;
      VisitReads(statement, [&](const Expr& read) {
        changed |= !informed[read.Id()];
        informed[read.Id()] = true;
      });
    }
  }
  return informed;
}

Exactness ExactnessOf(const FactorGraph& graph) {
  const bool linear = std::ranges::any_of(
      graph.statements, [&](const Statement& statement) { return CountContinuous(graph.RandomIn(statement)) > 0; });
  for (int i = 0; i < std::ssize(graph.statements); ++i) {
    const Statement& statement = graph.statements[i];
    if (!graph.Derives(statement) && !(linear ? IsLinear(graph, statement) : IsTable(graph, statement)))
      return {Exactness::Kind::kNeither, i};
  }
  return {linear ? Exactness::Kind::kLinear : Exactness::Kind::kTables};
}

}  // namespace modelc::ir
