#include "modelc/transforms/ir/known_bounds.hpp"

namespace modelc::ir {

std::optional<Bound> AsBound(const FactorGraph& graph, const Statement& statement) {
  if (statement.kind != Statement::Kind::kAssign || !statement.target.Is(Op::kConstant)) return std::nullopt;
  const Expr& test = statement.arguments[0];
  for (int side = 0; side < 2 && test.Is(Op::kLess); ++side) {
    const Expr& limit = test[1 - side];
    if (test[side].ValueType() != Type::kReal || graph.IsKnown(test[side]) || !graph.IsKnown(limit)) continue;
    return Bound{test[side],
                 limit.ValueType() == Type::kReal ? limit : Expr(Op::kMultiply, Type::kReal, kNone, {Real(1), limit}),
                 (side == 1) == statement.target.IsConstant(1)};
  }
  return std::nullopt;
}

}  // namespace modelc::ir
