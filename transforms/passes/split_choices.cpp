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
        if (drawn != drawn_.end() && copy.target == graph_.statements[number].target) copy.target = drawn->second;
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
    bool is_discrete;  ///< They all give numbers.
    bool is_known;     ///< The data says which of them holds.
  };

  bool NoteChoice(int id) {
    const Variable& variable = graph_.variables[id];
    if (variable.type != Type::kReal || definitions_[id].size() < 2) return false;
    std::optional<Context> base;
    std::vector<Guards> cases;
    std::size_t numbers = 0;
    bool are_assigned = true;
    bool is_known = true;
    for (const int number : definitions_[id]) {
      Statement outer = graph_.statements[number];
      are_assigned &= outer.kind == Statement::Kind::kAssign;
      if (outer.kind == Statement::Kind::kAssign && CountContinuous(graph_.RandomIn(outer.arguments[0])) == 0)
        ++numbers;
      Guards guards;
      for (; outer.context.size() > variable.context.size() && outer.context.back().kind == Region::Kind::kGuard;
           outer.context.pop_back())
        is_known &= graph_.IsKnown(guards.emplace_back(outer.context.back().expr));
      if (!IsPlain(graph_, outer) || base.value_or(outer.context) != outer.context ||
          !std::ranges::all_of(cases, [&](const Guards& other) { return Exclusive(guards, other); }))
        return false;
      base = std::move(outer.context);
      cases.push_back(std::move(guards));
    }
    if ((numbers == 0 && !(is_known && are_assigned)) || !Covered({}, cases)) return false;
    choices_.emplace(graph_.ElementOf(id), Choice{*base, numbers == cases.size(), is_known && are_assigned});
    return true;
  }

  /// Arithmetic on a choice passes its domain on, and a function does not.
  void NoteFormula(int id) {
    const Statement* const definition = PlainFormulaAmong(graph_, definitions_[id]);
    if (definition == nullptr) return;
    const Expr value = Substitute(definition->arguments[0], formulas_);
    if (value.Size() <= kMostNodes && ChoiceIn(value)) formulas_.emplace(definition->target, value);
  }

  std::optional<Expr> ChoiceIn(const Expr& expr) const {
    if (expr.Is(Op::kElement)) return choices_.contains(expr) ? std::optional(expr) : std::nullopt;
    for (const Expr& operand : expr.Is(Op::kCall) ? std::span<const Expr>() : expr.Arguments()) {
      if (std::optional<Expr> choice = ChoiceIn(operand)) return choice;
    }
    return std::nullopt;
  }

  /// Whether the draw can leave the random branches that it has beyond the first `outer` regions, for copies of them.
  bool CanMove(const Statement& draw, std::size_t outer) const {
    bool can = true;
    for (const Region& region : std::span(draw.context).subspan(outer)) {
      if (region.kind == Region::Kind::kPlate || graph_.IsKnown(region.expr)) continue;
      can &= !draw.defines;
      VisitReads(draw, [&](const Expr& element) {
        can &= std::ranges::count(graph_.variables[element.Id()].context, region) == 0;
      });
    }
    return can;
  }

  /// One in a bounded parameter of a draw, or a discrete one in a test, whose branches can go round the statement.
  std::optional<Expr> ChoiceOf(const Statement& draw) const {
    const auto fits = [&](const Expr& choice) {
      const auto& [base, is_discrete, is_known] = choices_.at(choice);
      return CommonPrefix(base, draw.context) == base.size() && (graph_.IsKnown(draw.target) || draw.context == base) &&
             (is_known || CanMove(draw, base.size()));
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

  /// Gives each step of a random formula its variable again, so that operators can take it.
  void AddInSteps(Statement draw, std::vector<Statement>& statements) {
    const auto name = [&](const Expr& part) {
      if (part.Is(Op::kElement) || part.ValueType() != Type::kReal || CountContinuous(graph_.RandomIn(part)) == 0)
        return part;
      return statements.emplace_back(graph_.DefineTemporary("step", Family::kKnown, part, draw.context, draw.where))
          .target;
    };
    if (draw.kind == Statement::Kind::kBernoulli) {
      draw.SetLastParameter(Rewrite(draw.LastParameter(), name));
    } else {
      for (Expr& argument : draw.arguments) argument = Rewrite(argument, name);
    }
    statements.push_back(std::move(draw));
  }

  std::vector<Statement> Split(const Statement& statement) {
    std::vector<Statement> pending{statement};
    for (Expr& argument : pending[0].arguments) argument = Substitute(argument, formulas_);
    if (!ChoiceOf(pending[0])) return {statement};
    std::vector<Statement> copies;
    std::size_t count = 0;
    while (!pending.empty()) {
      Statement draw = std::move(pending.back());
      pending.pop_back();
      const std::optional<Expr> choice = ChoiceOf(draw);
      if (!choice) {
        AddInSteps(std::move(draw), copies);
        ++count;
        continue;
      }
      const auto& [base, is_discrete, is_known] = choices_.at(*choice);
      for (const int number : definitions_[choice->Id()]) {
        // Random branches go round the draw's own regions, and tests of data inside them.
        const Context& branch = graph_.statements[number].context;
        Statement copy = draw;
        if (!is_known) copy.context = branch;
        for (const Region& region : is_known ? branch : draw.context) {
          if (std::ranges::count(copy.context, region) == 0) copy.context.push_back(region);
        }
        if (!Possible(ExprsOf(copy.context, Region::Kind::kGuard))) continue;
        const ExprMap<Expr> change{{*choice, ValueOf(number)}};
        for (Expr& argument : copy.arguments) argument = Substitute(argument, change);
        pending.push_back(std::move(copy));
      }
      if (count + pending.size() > kMostCopies) return {statement};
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
