#include "modelc/transforms/ir/hyperparameters.hpp"

#include <algorithm>
#include <ranges>

#include "modelc/transforms/ir/dependencies.hpp"
#include "modelc/transforms/ir/exactness.hpp"
#include "modelc/transforms/ir/matching.hpp"

namespace modelc::ir {

Hyperparameters FindHyperparameters(const FactorGraph& graph) {
  const std::vector<std::vector<int>> definitions = graph.Definitions();
  const auto is_single = [&](int id) { return graph.variables[id].dimensions.empty(); };
  std::vector<bool> awkward(graph.variables.size());
  std::vector<bool> governs(graph.variables.size());
  const std::vector<bool> informed = FindInformed(graph);
  std::vector<bool> computed(graph.variables.size());  // Although a gate tries their states.
  for (const Statement& statement : graph.statements) {
    if (!IsInformed(graph, statement, informed) || graph.Derives(statement) || IsLinear(graph, statement)) continue;
    if (statement.draws && statement.IsDeterministic()) computed[statement.target[0].Id()] = true;
    const bool is_latent = statement.defines && graph.IsRandom(statement.target) && !is_single(statement.target.Id());
    const auto mark = [&](const Expr& element) {
      awkward[element.Id()] = true;
      governs[element.Id()] = governs[element.Id()] || is_latent;
    };
    const std::vector<Expr> selectors = ExprsOf(statement.context, Region::Kind::kGate);
    std::ranges::for_each(selectors, mark);
    // A Gaussian's mean is linear once its variance and its gates are known.
    if (statement.kind == Statement::Kind::kGaussian ||
        (statement.kind == Statement::Kind::kDraw &&
         std::string_view(statement.function->name).starts_with("VectorGaussian"))) {
      std::ranges::for_each(graph.RandomIn(statement.arguments[1]), mark);
    } else if (selectors.empty() && (BendOf(graph, statement) < 0 || statement.defines)) {
      std::ranges::for_each(graph.RandomIn(statement), mark);
    }
  }
  Hyperparameters found;
  const Dependencies dependencies(graph);
  for (const int id : dependencies.order | std::views::reverse) {
    const Variable& variable = graph.variables[id];
    if (!variable.IsRandom() || !awkward[id] || !is_single(id) || computed[id]) continue;
    for (const int number : definitions[id]) {
      const Statement& definition = graph.statements[number];
      if (!definition.IsDeterministic()) {
        if (definitions[id].size() != 1 || !definition.context.empty() || variable.type > Type::kReal ||
            variable.origin == kNone || variable.pinned_to != kNone)
          return {};
        found.draws.push_back(number);
        found.govern_draws |= governs[id];
        continue;
      }
      for (const Expr& input : graph.RandomIn(definition)) {
        awkward[input.Id()] = true;
        governs[input.Id()] = governs[input.Id()] || governs[id];
      }
    }
  }
  return found;
}

double BendOf(const FactorGraph& graph, const Statement& statement) {
  if (graph.RandomIn(statement).size() != 1 || ThroughLastGate(statement.context) > 0) return -1;
  const std::optional<Match> match = MatchForEp(graph, ApplicationOf(graph, statement));
  return match ? match->op->bend : -1;
}

bool IsLatentGaussian(const FactorGraph& graph) {
  return std::ranges::all_of(graph.statements, [&](const Statement& statement) {
    return statement.prediction || graph.Derives(statement) || IsLinear(graph, statement) ||
           BendOf(graph, statement) >= 0;
  });
}

}  // namespace modelc::ir
