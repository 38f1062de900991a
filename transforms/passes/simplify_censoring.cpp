#include <limits>
#include <optional>

#include "modelc/transforms/ir/inlining.hpp"
#include "modelc/transforms/ir/known_bounds.hpp"
#include "modelc/transforms/passes/graph_passes.hpp"

namespace modelc::ir {
namespace {

class Censor {
 public:
  explicit Censor(FactorGraph& graph) : graph_(graph), definitions_(graph.Definitions()), reads_(definitions_.size()) {
    for (const Statement& statement : graph.statements)
      VisitReads(statement, [&](const Expr& element) { ++reads_[element.Id()]; });
    for (const Statement& initial : graph.initials) ++reads_[initial.target.Id()];
  }

  void Run() {
    for (const Statement& statement : graph_.statements) {
      const std::optional<Bound> bound = AsBound(graph_, statement);
      if (!bound || !(TakeLogs(statement, *bound) || Survive(statement, *bound))) statements_.push_back(statement);
    }
    graph_.statements = std::move(statements_);
  }

 private:
  /// Rules out a limit that no positive value meets. Returns the statement for the limits that some meet and some do
  /// not.
  Statement SettleExtremes(Statement statement, const Bound& bound) {
    const Expr is_least = Not(And(Not(Less(bound.limit, Real(0))), Not(Equal(bound.limit, Real(0)))));
    const Expr is_greatest = Equal(bound.limit, Real(std::numeric_limits<double>::infinity()));
    if (const Expr fails = bound.is_lower ? is_greatest : is_least; !fails.IsConstant(0)) {
      statements_.push_back({.kind = Statement::Kind::kWeight,
                             .arguments = {Real(0), Select(fails, Real(0), Real(1))},
                             .context = statement.context,
                             .where = statement.where});
    }
    if (const Expr inside = And(Not(is_least), Not(is_greatest)); !inside.IsConstant(1))
      statement.context.push_back(Guard(inside));
    return statement;
  }

  bool TakeLogs(const Statement& statement, const Bound& bound) {
    const Statement* const formula =
        graph_.IsRandom(bound.value) ? PlainFormulaAmong(graph_, definitions_[bound.value.Id()]) : nullptr;
    const Expr power = formula != nullptr && formula->target == bound.value ? formula->arguments[0] : bound.value;
    if (!power.Calls("Exp") || !graph_.IsRandom(power[0])) return false;
    const Expr limit = Call("Log", {bound.limit});
    Statement inside = SettleExtremes(statement, bound);
    inside.arguments = {bound.is_lower == statement.target.IsConstant(1) ? Less(limit, power[0])
                                                                         : Less(power[0], limit)};
    statements_.push_back(std::move(inside));
    return true;
  }

  bool Survive(const Statement& statement, const Bound& bound) {
    if (!bound.is_lower || !graph_.IsRandom(bound.value)) return false;
    const int id = bound.value.Id();
    const Variable& variable = graph_.variables[id];
    if (variable.kept || variable.pinned_to != kNone || reads_[id] != 1 || definitions_[id].size() != 1) return false;
    const Statement& draw = graph_.statements[definitions_[id][0]];
    if (draw.function != operators::FindFunction("Gamma") || !draw.arguments[0].IsConstant(1) ||
        !graph_.IsRandom(draw.arguments[1]) || draw.target != bound.value || draw.context != statement.context)
      return false;
    const Statement inside = SettleExtremes(statement, bound);
    statements_.push_back(graph_.DefineTemporary("exposure", Family::kGamma, Times(bound.limit, draw.arguments[1]),
                                                 inside.context, inside.where));
    statements_.push_back({.kind = Statement::Kind::kDraw,
                           .target = Int(0),
                           .arguments = {statements_.back().target},
                           .context = inside.context,
                           .where = inside.where,
                           .function = operators::FindFunction("Poisson")});
    return true;
  }

  FactorGraph& graph_;
  std::vector<std::vector<int>> definitions_;
  std::vector<int> reads_;
  std::vector<Statement> statements_;
};

}  // namespace

FactorGraph SimplifyCensoring(FactorGraph graph) {
  Censor(graph).Run();
  return graph;
}

}  // namespace modelc::ir
