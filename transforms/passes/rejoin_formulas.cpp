#include <algorithm>
#include <optional>

#include "modelc/transforms/ir/dependencies.hpp"
#include "modelc/transforms/ir/exactness.hpp"
#include "modelc/transforms/ir/inlining.hpp"
#include "modelc/transforms/ir/matching.hpp"
#include "modelc/transforms/passes/graph_passes.hpp"

namespace modelc::ir {
namespace {

constexpr int kMostNodes = 100;

class Rejoiner {
 public:
  explicit Rejoiner(const FactorGraph& graph) : graph_(graph) {
    const std::vector<std::vector<int>> definitions = graph.Definitions();
    const Dependencies dependencies(graph);
    for (const int id : dependencies.order) {
      const Statement* const formula = PlainFormulaAmong(graph, definitions[id]);
      if (formula == nullptr || dependencies.recursive[id]) continue;
      const Statement& definition = *formula;
      const std::optional<Origin> origin = OriginOf(definition);
      const Expr value = origin ? Substitute(definition.arguments[0], values_) : Expr();
      if (!origin || value.Size() > kMostNodes) continue;
      origins_.emplace(definition.target, *origin);
      values_.emplace(definition.target, value);
    }
  }

  std::vector<Expr> ArgumentsOf(const Statement& statement) const {
    std::vector<Expr> arguments = statement.arguments;
    const std::optional<Origin> origin = TakesFormulas(graph_, statement) ? OriginOf(statement) : std::nullopt;
    if (origin && origin->inputs > 1 && !origin->is_linear) {
      for (Expr& argument : arguments) argument = Substitute(argument, values_);
    }
    return arguments;
  }

 private:
  /// The one real of which all of a statement's inputs are formulas.
  struct Origin {
    Expr root;
    std::size_t inputs;
    bool is_linear;
  };

  std::optional<Origin> OriginOf(const Statement& statement) const {
    std::vector<Expr> inputs = graph_.RandomIn(statement);
    if (statement.defines) std::erase(inputs, statement.target);
    if (inputs.empty()) return std::nullopt;
    std::optional<Origin> all;
    for (const Expr& input : inputs) {
      const auto found = origins_.find(input);
      const Origin own = found == origins_.end() ? Origin{input, 1, true} : found->second;
      if (input.ValueType() != Type::kReal || (all && own.root != all->root)) return std::nullopt;
      all = {own.root, inputs.size(), own.is_linear && (!all || all->is_linear)};
    }
    all->is_linear &= IsLinear(graph_, statement) || ComparesGaussians(graph_, statement);
    return all;
  }

  const FactorGraph& graph_;
  ExprMap<Origin> origins_;
  ExprMap<Expr> values_;  // In terms of their roots.
};

}  // namespace

FactorGraph RejoinFormulas(FactorGraph graph) {
  const Rejoiner rejoiner(graph);
  for (Statement& statement : graph.statements) statement.arguments = rejoiner.ArgumentsOf(statement);
  return graph;
}

}  // namespace modelc::ir
