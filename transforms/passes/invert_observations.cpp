#include <algorithm>
#include <optional>

#include "modelc/transforms/passes/graph_passes.hpp"

namespace modelc::ir {
namespace {

struct Inversion {
  Expr argument;
  Expr value;
  Expr log_slope;
};

std::optional<Inversion> Invert(const FactorGraph& graph, const Expr& result, const Expr& value) {
  const auto known = [&](const Expr& expr) { return graph.IsKnown(expr); };
  if (value.Arguments().empty() || std::ranges::count_if(value.Arguments(), known) + 1 != std::ssize(value.Arguments()))
    return std::nullopt;
  const Expr& argument = *std::ranges::find_if_not(value.Arguments(), known);
  if (!graph.IsRandom(argument) || argument.ValueType() != Type::kReal) return std::nullopt;
  if (value.Is(Op::kMultiply) && !graph.IsGaussian(argument)) {
    const Expr& factor = value[known(value[0]) ? 0 : 1];
    return Inversion{argument, Ratio(result, factor), Call("Log", {Call("Abs", {factor})})};
  }
  if (!value.Is(Op::kCall) || !value.Function().Has(Method::kInverse) || argument != value[0]) return std::nullopt;
  if (value.Calls("Pow") && graph.IsGaussian(argument)) return std::nullopt;  // It may have two roots.
  std::vector<Expr> arguments = value.Arguments();
  arguments[0] = result;
  return Inversion{argument, Call(value.Function(), arguments, Method::kInverse),
                   Call(value.Function(), arguments, Method::kLogSlope)};
}

}  // namespace

FactorGraph InvertObservations(FactorGraph graph) {
  for (bool changed = true; changed;) {
    changed = false;
    for (std::size_t i = 0; i < graph.statements.size(); ++i) {
      Statement& statement = graph.statements[i];
      if (statement.kind != Statement::Kind::kAssign || !statement.target.IsContinuous() ||
          !graph.IsKnown(statement.target))
        continue;
      const std::optional<Inversion> inversion = Invert(graph, statement.target, statement.arguments[0]);
      if (!inversion) continue;
      changed = true;
      // Its definitions in other branches would otherwise seem to leave this one out.
      for (Statement& other : graph.statements) {
        if (statement.defines && &other != &statement && other.target == statement.target) other.defines = false;
      }
      statement.target = inversion->value;
      statement.arguments = {inversion->argument};
      statement.defines = false;
      graph.statements.push_back({.kind = Statement::Kind::kWeight,
                                  .arguments = {Times(inversion->log_slope, Real(-1))},
                                  .context = statement.context,
                                  .where = statement.where});
    }
    if (changed) graph = Coalesce(std::move(graph));
  }
  return graph;
}

}  // namespace modelc::ir
