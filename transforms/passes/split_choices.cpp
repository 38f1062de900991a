#include <algorithm>
#include <map>
#include <optional>

#include "modelc/transforms/ir/dependencies.hpp"
#include "modelc/transforms/ir/guards.hpp"
#include "modelc/transforms/ir/inlining.hpp"
#include "modelc/transforms/ir/matching.hpp"
#include "modelc/transforms/passes/graph_passes.hpp"

namespace modelc::ir {
namespace {

/// Of one draw.
constexpr std::size_t kMostCopies = 64;
constexpr int kMostNodes = 32;

class Splitter {
 public:
  explicit Splitter(FactorGraph& graph) : graph_(graph), definitions_(graph.Definitions()) {
    const Dependencies dependencies(graph);
    for (const int id : dependencies.order) {
      if (!dependencies.recursive[id] && !NoteChoice(id)) NoteFormula(id);
    }
  }

  void Run() {
    if (choices_.empty()) return;
    std::vector<std::vector<Statement>> copies;
    copies.reserve(graph_.statements.size());
    for (const Statement& statement : graph_.statements) copies.push_back(Split(statement));
    std::vector<Statement> statements;
    for (int number = 0; number < std::ssize(copies); ++number) {
      const auto drawn = drawn_.find(number);
      for (Statement& copy : copies[number]) {
        if (drawn != drawn_.end()) copy.target = drawn->second;
        statements.push_back(std::move(copy));
      }
      if (drawn == drawn_.end()) continue;
      const Statement& draw = graph_.statements[number];
      statements.push_back({.target = draw.target,
                            .arguments = {drawn->second},
                            .defines = true,
                            .context = draw.context,
                            .where = draw.where});
    }
    graph_.statements = std::move(statements);
  }

 private:
  /// A real that branches define, if some give it a number or the data picks between its formulas.
  struct Choice {
    Context base;      ///< What lies round the branches.
    bool is_discrete;  ///< They all do.
  };

  bool NoteChoice(int id) {
    const Variable& variable = graph_.variables[id];
    if (variable.type != Type::kReal || definitions_[id].size() < 2) return false;
    std::optional<Context> base;
    std::size_t numbers = 0;
    bool follows_data = true;
    for (const int number : definitions_[id]) {
      Statement outer = graph_.statements[number];
      if (outer.kind == Statement::Kind::kAssign && CountContinuous(graph_.RandomIn(outer.arguments[0])) == 0)
        ++numbers;
      follows_data &= outer.kind == Statement::Kind::kAssign;
      while (outer.context.size() > variable.context.size() && outer.context.back().kind == Region::Kind::kGuard) {
        follows_data &= graph_.IsKnown(outer.context.back().expr);
        outer.context.pop_back();
      }
      if (!IsPlain(graph_, outer) || base.value_or(outer.context) != outer.context) return false;
      base = std::move(outer.context);
    }
    if (numbers == 0 && !follows_data) return false;
    choices_.emplace(graph_.ElementOf(id), Choice{*base, numbers == definitions_[id].size()});
    return true;
  }

  /// Arithmetic on a choice passes its domain on, and a function does not.
  void NoteFormula(int id) {
    if (graph_.variables[id].type != Type::kReal || definitions_[id].size() != 1) return;
    const Statement& definition = graph_.statements[definitions_[id][0]];
    if (definition.kind != Statement::Kind::kAssign || !IsPlain(graph_, definition)) return;
    const Expr value = Substitute(definition.arguments[0], formulas_);
    if (value.Size() <= kMostNodes && ChoiceIn(value)) formulas_.emplace(definition.target, value);
  }

  std::optional<Expr> ChoiceIn(const Expr& expr) const {
    if (expr.Is(Op::kElement)) return choices_.contains(expr) ? std::optional(expr) : std::nullopt;
    for (const Expr& operand : expr.Is(Op::kCall) ? std::span<const Expr>() : expr.Arguments()) {
      if (std::optional<Expr> choice = ChoiceIn(operand)) return choice;
    }
    return std::nullopt;
  }

  /// One in a bounded parameter of a draw, or a discrete one in a test, whose branches can go round the statement.
  std::optional<Expr> ChoiceOf(const Statement& draw) const {
    const auto fits = [&](const Expr& choice) {
      const Context& base = choices_.at(choice).base;
      return CommonPrefix(base, draw.context) == base.size() && (graph_.IsKnown(draw.target) || draw.context == base);
    };
    if (draw.IsDeterministic()) {
      if (draw.kind != Statement::Kind::kAssign || draw.target.ValueType() != Type::kBool) return std::nullopt;
      const std::optional<Expr> choice = ChoiceIn(draw.arguments[0]);
      return choice && choices_.at(*choice).is_discrete && fits(*choice) ? choice : std::nullopt;
    }
    const Application application = ApplicationOf(graph_, draw);
    for (std::size_t i = 1; application.callable != nullptr && i < application.arguments.size(); ++i) {
      const Family family = operators::FamilyOf(application.callable->parameters[i].domain);
      std::optional<Expr> choice = ChoiceIn(application.arguments[i]);
      if (choice && (family == Family::kGamma || family == Family::kBeta) && fits(*choice)) return choice;
    }
    return std::nullopt;
  }

  /// What the definition gives a choice. A draw gets a variable of its own, which then has the family of its law.
  Expr ValueOf(int number) {
    const Statement& definition = graph_.statements[number];
    if (definition.kind == Statement::Kind::kAssign) return Substitute(definition.arguments[0], formulas_);
    const auto [entry, is_new] = drawn_.try_emplace(number);
    if (is_new)
      entry->second = graph_.AddTemporary("drawn", Type::kReal, Family::kKnown, definition.context, definition.where);
    return entry->second;
  }

  std::vector<Statement> Split(const Statement& statement) {
    std::vector<Statement> pending{statement};
    for (Expr& argument : pending[0].arguments) argument = Substitute(argument, formulas_);
    if (!ChoiceOf(pending[0])) return {statement};
    std::vector<Statement> copies;
    while (!pending.empty()) {
      Statement draw = std::move(pending.back());
      pending.pop_back();
      const std::optional<Expr> choice = ChoiceOf(draw);
      if (!choice) {
        copies.push_back(std::move(draw));
        continue;
      }
      const std::span<const Region> inner = std::span(draw.context).subspan(choices_.at(*choice).base.size());
      for (const int number : definitions_[choice->Id()]) {
        Statement copy = draw;
        copy.context = graph_.statements[number].context;
        std::ranges::copy_if(inner, std::back_inserter(copy.context),
                             [&](const Region& region) { return std::ranges::count(copy.context, region) == 0; });
        if (!Possible(ExprsOf(copy.context, Region::Kind::kGuard))) continue;
        const ExprMap<Expr> change{{*choice, ValueOf(number)}};
        for (Expr& argument : copy.arguments) argument = Substitute(argument, change);
        pending.push_back(std::move(copy));
      }
      if (copies.size() + pending.size() > kMostCopies) return {statement};
    }
    return copies;
  }

  FactorGraph& graph_;
  std::vector<std::vector<int>> definitions_;
  ExprMap<Choice> choices_;
  ExprMap<Expr> formulas_;     // In terms of choices.
  std::map<int, Expr> drawn_;  // By statement.
};

}  // namespace

FactorGraph SplitChoices(FactorGraph graph) {
  Splitter(graph).Run();
  return graph;
}

}  // namespace modelc::ir
