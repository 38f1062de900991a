#include <algorithm>
#include <optional>

#include "modelc/transforms/passes/graph_passes.hpp"

namespace modelc::ir {
namespace {

class Coalescer {
 public:
  explicit Coalescer(FactorGraph& graph)
      : graph_(graph), definitions_(graph.Definitions()), replacements_(graph.variables.size()) {}

  // Readers come first, so a known result travels up a chain of definitions.
  void Run() {
    for (std::size_t i = graph_.statements.size(); i-- > 0;) {
      Statement statement = graph_.statements[i];
      Resolve(statement);
      Simplify(std::move(statement));
    }
    std::ranges::reverse(kept_);
    for (Statement& statement : kept_) Resolve(statement);
    for (Variable& variable : graph_.variables) {
      ChangeExprs(variable.context, [&](const Expr& expr) { return Resolved(expr); });
    }
    graph_.statements = std::move(kept_);
  }

 private:
  struct Replacement {
    Expr value;
    bool defined;  ///< The temporary's definition becomes that of `value`.
  };

  Expr Resolved(const Expr& expr) const {
    return Rewrite(expr, [&](const Expr& part) {
      if (!part.Is(Op::kElement)) return part;
      const std::optional<Replacement>& replacement = replacements_[part.Id()];
      return replacement ? Resolved(replacement->value) : part;
    });
  }

  void Resolve(Statement& statement) const {
    for (Expr target = statement.target; statement.defines && target.Is(Op::kElement);) {
      const std::optional<Replacement>& replacement = replacements_[target.Id()];
      if (!replacement) break;
      statement.defines = replacement->defined;
      target = replacement->value;
    }
    ChangeExprs(statement, [&](const Expr& expr) { return Resolved(expr); });
  }

  bool IsData(const Expr& expr) const {
    bool data = true;
    Visit(expr, [&](const Expr& part) {
      if (part.Is(Op::kElement)) data &= !graph_.IsRandom(part) && !graph_.variables[part.Id()].masked;
    });
    return data;
  }

  /// Whether `expr` is a nameless scalar whose one definition stands where `statement` does. If `by_cases`, it may
  /// have several there, between which the data chooses.
  bool IsTemporary(const Expr& expr, const Statement& statement, bool by_cases = false) const {
    if (!graph_.IsRandom(expr)) return false;
    const Variable& variable = graph_.variables[expr.Id()];
    const std::vector<int>& definitions = definitions_[expr.Id()];
    if (variable.kept || variable.initialised || variable.rank > 0 || definitions.empty() ||
        (definitions.size() > 1 && !by_cases))
      return false;
    for (const int definition : definitions) {
      const Context& own = graph_.statements[definition].context;
      const auto is_case = [&](const Region& region) {
        return definitions.size() > 1 && region.kind == Region::Kind::kGuard && IsData(region.expr);
      };
      if (CommonPrefix(own, variable.context) < variable.context.size() ||
          !std::ranges::all_of(std::span(own).subspan(variable.context.size()), is_case))
        return false;
    }
    Context context = variable.context;
    ChangeExprs(context, [&](const Expr& each) { return Resolved(each); });
    return context == statement.context;
  }

  void Constrain(const Statement& like, const Expr& target, const Expr& value) {
    Statement statement = like;
    statement.target = target;
    statement.arguments = {value};
    statement.defines = false;
    Resolve(statement);
    Simplify(std::move(statement));
  }

  void Simplify(Statement statement) {
    if (statement.kind != Statement::Kind::kAssign) return kept_.push_back(std::move(statement));
    if (!statement.defines && IsData(statement.arguments[0])) std::swap(statement.target, statement.arguments[0]);
    const Expr target = statement.target;
    const Expr value = statement.arguments[0];
    const bool known = IsData(target);
    if (known && value.Is(Op::kNot)) return Constrain(statement, Not(target), value[0]);
    if ((target.IsConstant(1) && value.Is(Op::kAnd)) || (target.IsConstant(0) && value.Is(Op::kOr))) {
      if (!IsData(value[0])) {  // Or the second part is read only where the first holds.
        Constrain(statement, target, value[1]);
        return Constrain(statement, target, value[0]);
      }
    }
    if (target.IsConstant(1) && value.Is(Op::kEqual)) return Constrain(statement, value[0], value[1]);

    // An array of integers has one range of states, which would grow without end if its elements were computed from
    // those of an array that is computed from it.
    const bool one_of_many = statement.defines && target.ValueType() == Type::kInt &&
                             definitions_[target.Id()].size() > 1 && !target.Arguments().empty() &&
                             target.Arguments().back().Is(Op::kConstant);
    if (one_of_many && IsTemporary(value, statement) &&
        graph_.statements[definitions_[value.Id()][0]].IsDeterministic())
      return kept_.push_back(std::move(statement));
    if ((statement.defines || known) && target.ValueType() == value.ValueType() &&
        IsTemporary(value, statement, /*by_cases=*/statement.defines && !known) &&
        !Mentions(target, Op::kElement, value.Id()) &&
        (known || std::ranges::all_of(target.Arguments(), [&](const Expr& index) { return IsData(index); }))) {
      replacements_[value.Id()] = {target, statement.defines};
      return;
    }
    kept_.push_back(std::move(statement));
  }

  FactorGraph& graph_;
  std::vector<std::vector<int>> definitions_;
  std::vector<std::optional<Replacement>> replacements_;
  std::vector<Statement> kept_;
};

}  // namespace

FactorGraph Coalesce(FactorGraph graph) {
  Coalescer(graph).Run();
  return graph;
}

}  // namespace modelc::ir
