#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>

#include "modelc/transforms/ir/dependencies.hpp"
#include "modelc/transforms/ir/matching.hpp"
#include "modelc/transforms/passes/graph_passes.hpp"

namespace modelc::ir {
namespace {

using Definitions = std::vector<std::vector<int>>;

/// Whether the statement can change what is believed of its inputs.
bool Informs(const FactorGraph& graph, const Statement& statement) {
  return !statement.defines || graph.variables[statement.target.Id()].source == Variable::Source::kObserved;
}

/// Marks `pending` and the definitions of all that they read.
void MarkAncestors(const FactorGraph& graph, const Definitions& definitions, std::vector<int> pending,
                   std::vector<bool>& marked) {
  std::vector<bool> visited(graph.variables.size());
  while (!pending.empty()) {
    const int statement = pending.back();
    pending.pop_back();
    if (marked[statement]) continue;
    marked[statement] = true;
    VisitReads(graph.statements[statement], [&](const Expr& element) {
      if (visited[element.Id()]) return;
      visited[element.Id()] = true;
      pending.insert(pending.end(), definitions[element.Id()].begin(), definitions[element.Id()].end());
    });
  }
}

/// Whether the statement will need a gate.
bool Branches(const FactorGraph& graph, const Statement& statement) {
  const std::vector<Expr> random = graph.RandomIn(statement);
  const auto selects = [&](const Expr& element) {
    return !element.IsContinuous() && element != statement.target &&
           !(statement.kind == Statement::Kind::kReduce && element == statement.arguments[0]);
  };
  return std::ranges::any_of(statement.context, [&](const Region& region) { return !graph.IsKnown(region.expr); }) ||
         (!IsTabular(graph, statement) && std::ranges::any_of(random, selects)) ||
         std::ranges::any_of(random, [&](const Expr& element) { return graph.RandomIn(element).size() > 1; }) ||
         NeedsGateOnTarget(graph, statement);
}

/// Whether the statement leaves its continuous variables outside their families.
bool Projects(const FactorGraph& graph, const Statement& statement) {
  if (CountContinuous(graph.RandomIn(statement)) == 0) return false;
  const std::optional<Match> match = MatchForEp(graph, ApplicationOf(graph, statement));
  return !match || match->op->Approximates();
}

/// A prediction multiplies its inputs' marginals, which is exact only if nothing links them, and if the inputs of
/// anything but a linear function truly lie in their families.
void MarkInexactPredictions(FactorGraph& graph) {
  boost::disjoint_sets_with_storage<> linked(graph.variables.size());
  std::vector<bool> gaussian(graph.variables.size(), true);  // For the representatives.
  const auto link = [&](const Statement& statement) {
    std::vector<Expr> random = graph.RandomIn(statement);
    for (const Region& region : statement.context) graph.CollectRandom(region.expr, random);
    bool all_gaussian = !Projects(graph, statement);
    for (const Expr& element : random) {
      all_gaussian &= element.IsContinuous() && gaussian[linked.find_set(element.Id())];
      linked.union_set(random[0].Id(), element.Id());
    }
    if (!random.empty()) gaussian[linked.find_set(random[0].Id())] = all_gaussian;
  };
  for (const Statement& statement : graph.statements) {
    if (statement.prediction) continue;
    link(statement);
    // Evidence on a real function of a Dirichlet tells more of some entries, which its one concentration cannot say.
    for (const Expr& input : graph.RandomIn(statement)) {
      if (graph.FamilyOf(input) == Family::kDirichlet && statement.target.ValueType() == Type::kReal)
        graph.variables[input.Id()].exact = false;
    }
  }
  std::vector<bool> normal(graph.variables.size());
  for (std::size_t id = 0; id < normal.size(); ++id) normal[id] = gaussian[linked.find_set(id)];

  // The posterior parts that each prediction depends on. Two inputs that share one are correlated.
  constexpr std::size_t kMostSources = 64;
  std::vector<std::vector<std::size_t>> sources(graph.variables.size());
  std::vector<bool> predicted(sources.size());
  for (const Statement& statement : graph.statements) {
    if (!statement.prediction) continue;
    const int target = statement.target.Id();
    predicted[target] = true;
    bool& exact = graph.variables[target].exact;
    const bool projects = Projects(graph, statement);
    if (projects) normal[target] = false;
    std::vector<std::size_t> all{static_cast<std::size_t>(target)};
    for (const Expr& input : graph.RandomIn(statement)) {
      const int id = input.Id();
      if (id == target) continue;
      exact &= graph.variables[id].exact && (normal[id] || !input.IsContinuous() || !projects);
      normal[target] = normal[target] && normal[id];
      if (sources[id].empty()) sources[id].push_back(linked.find_set(id));
      all.insert(all.end(), sources[id].begin(), sources[id].end());
      // The terms of a sum are independent only if each is a draw of its own.
      if (statement.kind == Statement::Kind::kReduce)
        exact &= sources[id].size() == 1 && graph.variables[id].kept && predicted[id];
    }
    std::ranges::sort(all);
    exact &= std::ranges::adjacent_find(all) == all.end() && all.size() <= kMostSources;
    if (exact) sources[target].insert(sources[target].end(), all.begin(), all.end());
  }
}

}  // namespace

FactorGraph Prune(FactorGraph graph, bool everything) {
  const Definitions definitions = graph.Definitions();
  const Dependencies dependencies(graph);
  const int count = static_cast<int>(graph.statements.size());

  std::vector<int> roots;
  for (int i = 0; i < count; ++i) {
    const Statement& statement = graph.statements[i];
    if (Informs(graph, statement)) {
      roots.push_back(i);
      continue;
    }
    Variable& variable = graph.variables[statement.target.Id()];
    if (!variable.IsRandom()) variable.kept = variable.queried;
    const bool chosen =
        everything && variable.IsRandom() && variable.type < Type::kReal && !statement.IsDeterministic();
    if (variable.kept || chosen) roots.push_back(i);
  }
  std::vector<bool> needed(count);
  MarkAncestors(graph, definitions, std::move(roots), needed);

  // Chains and gates are scheduled with the rest even when they only predict. So is a missing element with several
  // inputs, which then is exact wherever it would be if it were observed.
  roots.clear();
  for (int i = 0; i < count; ++i) {
    const Statement& statement = graph.statements[i];
    if (!needed[i]) continue;
    if (Informs(graph, statement)) {
      roots.push_back(i);
    } else if (const int id = statement.target.Id();
               everything || dependencies.recursive[id] || Branches(graph, statement) ||
               (!graph.variables[id].exists_if.IsConstant(1) && graph.RandomIn(statement).size() > 2)) {
      roots.insert(roots.end(), definitions[id].begin(), definitions[id].end());
    }
  }
  std::vector<bool> scheduled(count);
  MarkAncestors(graph, definitions, std::move(roots), scheduled);

  std::vector<std::pair<int, int>> order;
  int latest = 0;
  for (int i = 0; i < count; ++i) {
    if (!needed[i]) continue;
    Statement& statement = graph.statements[i];
    statement.prediction = !scheduled[i] && graph.IsRandom(statement.target);
    if (Informs(graph, statement)) {
      VisitReads(statement, [&](const Expr& read) { latest = std::max(latest, dependencies.rank[read.Id()]); });
      order.emplace_back(2 * latest + 1, i);
    } else {
      order.emplace_back(2 * dependencies.rank[statement.target.Id()], i);
    }
  }
  std::ranges::sort(order);
  std::vector<Statement> statements;
  statements.reserve(order.size());
  for (const auto& [key, i] : order) statements.push_back(std::move(graph.statements[i]));
  graph.statements = std::move(statements);
  MarkInexactPredictions(graph);
  return graph;
}

}  // namespace modelc::ir
