#include <optional>

#include "modelc/transforms/passes/graph_passes.hpp"

namespace modelc::ir {
namespace {

struct Bound {
  Expr value;
  Expr limit;
  bool is_lower;
};

std::optional<Bound> AsBound(const FactorGraph& graph, const Statement& statement) {
  if (statement.kind != Statement::Kind::kAssign || !statement.target.Is(Op::kConstant)) return std::nullopt;
  const Expr& test = statement.arguments[0];
  for (int side = 0; side < 2 && test.Is(Op::kLess); ++side) {
    if (graph.IsGaussian(test[side]) && graph.IsKnown(test[1 - side]))
      return Bound{test[side], test[1 - side], (side == 1) == statement.target.IsConstant(1)};
  }
  return std::nullopt;
}

}  // namespace

FactorGraph JoinBounds(FactorGraph graph) {
  std::vector<Statement> joined;
  ExprMap<std::size_t> open;  // The latest single bound on each value.
  for (Statement& statement : graph.statements) {
    const std::optional<Bound> bound = AsBound(graph, statement);
    if (const auto found = bound ? open.find(bound->value) : open.end(); found != open.end()) {
      Statement& earlier = joined[found->second];
      const Bound other = *AsBound(graph, earlier);
      if (other.is_lower != bound->is_lower && earlier.context == statement.context) {
        const auto real = [](const Expr& limit) {
          return limit.ValueType() == Type::kReal ? limit : Expr(Op::kMultiply, Type::kReal, kNone, {Real(1), limit});
        };
        earlier = {
            .kind = Statement::Kind::kBetween,
            .target = bound->value,
            .arguments = {real((other.is_lower ? other : *bound).limit), real((other.is_lower ? *bound : other).limit)},
            .context = statement.context,
            .where = statement.where};
        open.erase(found);
        continue;
      }
    }
    if (bound) open[bound->value] = joined.size();
    joined.push_back(std::move(statement));
  }
  graph.statements = std::move(joined);
  return graph;
}

}  // namespace modelc::ir
