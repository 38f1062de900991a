#include <algorithm>
#include <optional>

#include "modelc/transforms/ir/inlining.hpp"
#include "modelc/transforms/ir/matching.hpp"
#include "modelc/transforms/passes/graph_passes.hpp"

namespace modelc::ir {
namespace {

/// `scale` times, or over, Exp(`exponent`).
struct ScaledExp {
  Expr scale;
  Expr exponent;
  bool divides;
};

class Linker {
 public:
  explicit Linker(FactorGraph& graph) : graph_(graph), definitions_(graph.Definitions()) {}

  void Run() {
    for (const Statement& statement : graph_.statements) {
      const bool observes =
          !statement.IsDeterministic() && !statement.arguments.empty() && graph_.IsKnown(statement.target);
      if (!observes || !(Link(statement) || Absorb(statement))) statements_.push_back(statement);
    }
    graph_.statements = std::move(statements_);
  }

 private:
  /// What a random element is assigned, if that is one formula in the reader's own plates. Otherwise it is itself.
  Expr ValueOf(const Expr& expr) const {
    const Statement* const definition =
        graph_.IsRandom(expr) ? PlainFormulaAmong(graph_, definitions_[expr.Id()]) : nullptr;
    if (definition == nullptr || definition->target != expr) return expr;
    // A random index would open a gate in each reader.
    const std::vector<Expr> random = graph_.RandomIn(definition->arguments[0]);
    return CountContinuous(random) == std::ssize(random) ? definition->arguments[0] : expr;
  }

  std::optional<ScaledExp> AsScaledExp(const Expr& argument) const {
    const Expr value = ValueOf(argument);
    if (!value.Is(Op::kMultiply) && !value.Is(Op::kDivide)) return std::nullopt;
    const int known = value.Is(Op::kDivide) || graph_.IsKnown(value[0]) ? 0 : 1;
    const Expr power = ValueOf(value[1 - known]);
    if (!graph_.IsKnown(value[known]) || !power.Calls("Exp") || !graph_.IsGaussian(power[0])) return std::nullopt;
    return ScaledExp{value[known], power[0], value.Is(Op::kDivide)};
  }

  /// The x for which it is Logistic(x), if it is spelt 1 - Logistic(-x), 1 / (1 + Exp(-x)) or Exp(x) / (1 + Exp(x)).
  std::optional<Expr> AsLogOdds(const Expr& argument) const {
    const Expr ratio = ValueOf(argument);
    if (ratio.Is(Op::kSubtract) && ratio[0].IsConstant(1)) {
      const Expr opposite = ValueOf(ratio[1]);
      if (opposite.Calls("Logistic") && graph_.IsGaussian(opposite[0])) return Minus(Real(0), opposite[0]);
    }
    const Expr sum = ratio.Is(Op::kDivide) ? ValueOf(ratio[1]) : ratio;
    if (!ratio.Is(Op::kDivide) || !sum.Is(Op::kAdd) || !(sum[0].IsConstant(1) || sum[1].IsConstant(1)))
      return std::nullopt;
    const Expr power = ValueOf(sum[sum[0].IsConstant(1) ? 1 : 0]);
    if (!power.Calls("Exp") || !graph_.IsGaussian(power[0])) return std::nullopt;
    if (ratio[0].IsConstant(1)) return Minus(Real(0), power[0]);
    return ValueOf(ratio[0]) == power ? std::optional(power[0]) : std::nullopt;
  }

  /// Whether an operator takes that function of a Gaussian as the last parameter.
  bool Takes(Statement statement, const Expr& link) const {
    statement.SetLastParameter(link);
    return MatchForEp(graph_, ApplicationOf(graph_, statement)).has_value();
  }

  /// Adds the statement, with a function of a Gaussian or of a linear formula as its last parameter.
  void Add(Statement statement, const char* function, const Expr& value) {
    Expr linked = value;
    if (!value.Is(Op::kElement)) {
      statements_.push_back(
          graph_.DefineTemporary("linked", Family::kGaussian, value, statement.context, statement.where));
      linked = statements_.back().target;
    }
    statement.SetLastParameter(Call(function, {linked}));
    statements_.push_back(std::move(statement));
  }

  bool Link(const Statement& statement) {
    const Expr value = ValueOf(statement.LastParameter());
    if (value.Is(Op::kCall) && value.Arguments().size() == 1 && graph_.IsGaussian(value[0]) &&
        Takes(statement, value)) {
      Add(statement, value.Function().name, value[0]);
      return true;
    }
    const std::optional<Expr> odds = AsLogOdds(statement.LastParameter());
    if (!odds || !Takes(statement, Call("Logistic", {graph_.RandomIn(*odds).back()}))) return false;
    Add(statement, "Logistic", *odds);
    return true;
  }

  bool Absorb(Statement statement) {
    const std::optional<ScaledExp> found = AsScaledExp(statement.LastParameter());
    if (!found || !Takes(statement, Call("Exp", {found->exponent}))) return false;
    const auto& [scale, exponent, divides] = *found;
    // A scale of zero leaves nothing random, and a negative one is the same fault by itself.
    if (const Expr positive = Less(Real(0), scale); !positive.IsConstant(1)) {
      Statement& unscaled = statements_.emplace_back(statement);
      unscaled.SetLastParameter(scale);
      unscaled.context.push_back(Guard(Not(positive)));
      statement.context.push_back(Guard(positive));
    }
    const Expr offset = Call("Log", {scale});
    Add(std::move(statement), "Exp", divides ? Minus(offset, exponent) : Plus(exponent, offset));
    return true;
  }

  FactorGraph& graph_;
  std::vector<std::vector<int>> definitions_;
  std::vector<Statement> statements_;
};

}  // namespace

FactorGraph JoinLinks(FactorGraph graph) {
  Linker(graph).Run();
  return graph;
}

}  // namespace modelc::ir
