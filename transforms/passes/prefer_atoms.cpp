#include <algorithm>

#include "modelc/transforms/passes/graph_passes.hpp"

namespace modelc::ir {

FactorGraph PreferAtoms(FactorGraph graph) {
  const auto is_random = [&](const Region& region) { return !graph.IsKnown(region.expr); };
  const auto is_atom = [&](const Statement& each) {
    return each.kind == Statement::Kind::kAssign && graph.IsKnown(each.arguments[0]);
  };
  std::vector<Statement> added;
  for (const std::vector<int>& definitions : graph.Definitions()) {
    for (const int first : definitions) {
      const Statement& atom = graph.statements[first];
      if (atom.target.ValueType() != Type::kReal || !graph.IsKnown(atom.target) || !is_atom(atom) ||
          std::ranges::none_of(atom.context, is_random))
        continue;
      Expr hits;
      for (const Region& region : atom.context) {
        if (region.kind == Region::Kind::kGuard && !is_random(region)) hits = And(hits, region.expr);
      }
      if (graph.variables[atom.target.Id()].masked)
        hits = And(hits, Expr(Op::kPresent, Type::kBool, atom.target.Id(), atom.target.Arguments()));
      hits = And(hits, Equal(atom.target, atom.arguments[0]));
      for (const int second : definitions) {
        const Statement& other = graph.statements[second];
        const bool is_diffuse =
            other.kind != Statement::Kind::kAssign || CountContinuous(graph.RandomIn(other.arguments[0])) > 0;
        if (!is_diffuse || other.target != atom.target ||
            ExprsOf(other.context, Region::Kind::kPlate) != ExprsOf(atom.context, Region::Kind::kPlate))
          continue;
        added.push_back({.kind = Statement::Kind::kWeight,
                         .arguments = {Real(0), Select(hits, Real(0), Real(1))},
                         .context = other.context,
                         .where = other.where});
      }
    }
  }
  // A Gamma's infinite density at zero would outweigh any other branch. With the shape 2 it has none there.
  const Callable* const gamma = operators::FindFunction("Gamma");
  for (Statement& draw : graph.statements) {
    if (draw.function != gamma || !graph.IsKnown(draw.target) || !graph.IsKnown(draw.arguments[0]) ||
        (draw.target.Is(Op::kElement) && graph.variables[draw.target.Id()].masked) ||
        std::ranges::none_of(draw.context, is_random))
      continue;
    Expr& shape = draw.arguments[0];
    shape = Select(And(And(Less(Real(0), shape), Less(shape, Real(1))), Equal(draw.target, Real(0))), Real(2), shape);
  }
  graph.statements.insert(graph.statements.end(), added.begin(), added.end());
  return graph;
}

}  // namespace modelc::ir
