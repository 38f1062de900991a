#include <algorithm>
#include <deque>
#include <iterator>
#include <optional>

#include "modelc/transforms/ir/guards.hpp"
#include "modelc/transforms/passes/message_passes.hpp"

namespace modelc::ir {
namespace {

/// A table costs the product of its arguments' states, and a gate only the sum over its cases' factors.
constexpr int kMostIntegers = 3;
constexpr std::size_t kMostArguments = 6;
constexpr std::size_t kMostFactors = 32;

/// One table for the factors of the gate that ends the first `length` regions of their contexts.
std::optional<Factor> Merge(const FactorGraph& graph, const std::vector<const Factor*>& members, std::size_t length) {
  if (members.size() > kMostFactors) return std::nullopt;
  const Context& context = members[0]->context;
  const Expr selector = context[length - 1].expr;
  Factor table{.op = &Factor::Table(), .context = {context.begin(), context.begin() + static_cast<int>(length) - 1}};
  std::optional<Expr> defined;
  std::vector<Expr> inputs;
  std::vector<Guards> defining_cases;
  for (const Factor* member : members) {
    if (!member->IsTable()) return std::nullopt;
    Expr condition;
    for (const Region& region : std::span(member->context).subspan(length)) {
      if (region.kind != Region::Kind::kGuard) return std::nullopt;
      // An argument must exist whatever the data, since the table reads it in every case.
      if (!member->arguments.empty() && !OnlyStates(region.expr)) return std::nullopt;
      condition = And(condition, region.expr);
    }
    if (member->defines) {
      const Expr& target = member->arguments[0];
      if (defined && *defined != target) return std::nullopt;
      defined = target;
      defining_cases.push_back({condition});
    }
    for (const Expr& argument : member->arguments) {
      if (Reads(argument, StateOf(selector))) return std::nullopt;
      if (std::ranges::find(inputs, argument) == inputs.end()) inputs.push_back(argument);
    }
    Expr weight = member->weight;
    if (member->function) weight = Select(Equal(StateOf(member->arguments[0]), *member->function), weight, Real(0));
    table.weight = Times(table.weight, Select(condition, weight, Real(1)));
    table.log_weight = Plus(table.log_weight, Select(condition, member->log_weight, Real(0)));
    table.statements.insert(table.statements.end(), member->statements.begin(), member->statements.end());
  }

  if (defined) {
    // A variable that only some cases define does not exist in the others, which a table cannot express.
    if (!CoversStates(graph, selector, defining_cases)) return std::nullopt;
    table.defines = true;
    table.arguments.push_back(*defined);
    std::erase(inputs, *defined);
  }
  table.arguments.push_back(selector);
  table.arguments.insert(table.arguments.end(), inputs.begin(), inputs.end());
  if (table.arguments.size() > kMostArguments ||
      std::ranges::count(table.arguments, Type::kInt, &Expr::ValueType) > kMostIntegers) {
    return std::nullopt;
  }
  // Two elements of one array may be the same element, which only a gate enters once.
  for (const Expr& a : table.arguments) {
    const auto aliases = [&](const Expr& b) {
      return a != b && a.Id() == b.Id() && (!defined || (a != *defined && b != *defined));
    };
    if (std::ranges::any_of(table.arguments, aliases)) return std::nullopt;
  }
  return table;
}

/// One factor for a gate that only chooses the parameter of a draw, such as "DiscreteOfChosen".
std::optional<Factor> Choose(FactorGraph& graph, const std::vector<const Factor*>& members, std::size_t length) {
  Factor factor = *members[0];
  const Expr selector = factor.context[length - 1].expr;
  const Expr state = StateOf(selector);
  if (members.size() > 1 || factor.context.size() > length || factor.arguments.size() != 2 ||
      factor.external != nullptr || factor.IsSum() || graph.variables[selector.Id()].negative ||
      Reads(factor.arguments[0], state) || std::ranges::count(factor.arguments[1].Arguments(), state) == 0) {
    return std::nullopt;
  }
  // Two elements of one array may be the same element, which only a gate enters once.
  if (graph.IsRandom(factor.arguments[0]) && factor.arguments[0].Id() == selector.Id() && !factor.defines)
    return std::nullopt;
  std::optional<Match> match = MatchForEp(
      graph, {std::string(factor.op->function) + "OfChosen", {factor.arguments[0], factor.arguments[1], selector}});
  if (!match) return std::nullopt;
  factor.op = match->op;
  factor.range = graph.AddRange(graph.EndState(selector));
  factor.arguments = std::move(match->arguments);
  factor.arguments[1] = Substitute(factor.arguments[1], {{state, IndexOf(factor.range)}});
  factor.context.pop_back();
  return factor;
}

class Tabulator {
 public:
  explicit Tabulator(MessageProgram& program)
      : graph_(program.graph), factors_(program.factors), definitions_(graph_.Definitions()) {}

  void Run() {
    std::vector<bool> repeated(graph_.variables.size());
    for (const Statement& statement : graph_.statements) {
      if (statement.kind == Statement::Kind::kRepeat) repeated[statement.target.Id()] = true;
    }
    std::size_t deepest = 0;
    for (const Factor& factor : factors_) deepest = std::max(deepest, ThroughLastGate(factor.context));

    for (std::size_t length = deepest; length > 0; --length) {
      // The factors of each gate at this position, found through its selector.
      ExprMap<std::vector<Members>> gates;
      for (const Factor& factor : factors_) {
        if (factor.context.size() < length || factor.context[length - 1].kind != Region::Kind::kGate) continue;
        auto& alike = gates[factor.context[length - 1].expr];
        const auto same = std::ranges::find_if(
            alike, [&](const Members& members) { return CommonPrefix(members[0]->context, factor.context) >= length; });
        (same == alike.end() ? alike.emplace_back() : *same).push_back(&factor);
      }
      std::vector<std::optional<std::vector<Factor>>> replaced(factors_.size());
      for (const auto& [selector, alike] : gates) {
        for (const Members& members : alike) {
          std::vector<Factor> plain = repeated[selector.Id()] ? std::vector<Factor>() : Replace(members, length);
          if (plain.empty()) continue;
          for (const Factor* member : members) replaced[member - factors_.data()].emplace();
          replaced[members.back() - factors_.data()] = std::move(plain);
        }
      }
      std::vector<Factor> kept;
      for (std::size_t i = 0; i < factors_.size(); ++i)
        std::ranges::move(replaced[i] ? *replaced[i] : std::span(&factors_[i], 1), std::back_inserter(kept));
      factors_ = std::move(kept);
    }
  }

 private:
  using Members = std::vector<const Factor*>;

  /// Whether the factor is a Bernoulli whose random probability exists in every case. It can then be drawn before its
  /// gate, since a draw that nothing reads changes nothing.
  bool CanPrecede(const Factor& factor, std::size_t length) const {
    if (factor.op->function != std::string_view("Bernoulli")) return false;
    const Expr& probability = factor.arguments[1];
    const auto is_gated = [&](int number) { return ThroughLastGate(graph_.statements[number].context) > 0; };
    const auto is_case = [](const Region& region) {
      return region.kind == Region::Kind::kGuard && OnlyStates(region.expr);
    };
    return graph_.IsRandom(probability) && !Reads(probability, StateOf(factor.context[length - 1].expr)) &&
           std::ranges::none_of(definitions_[probability.Id()], is_gated) &&
           std::ranges::all_of(std::span(factor.context).subspan(length), is_case);
  }

  /// Draws a new variable in place of the factor's observed sample. Returns the table that holds it to that sample.
  std::optional<Factor> Unobserve(Factor& factor) {
    const Expr sample = factor.arguments[0];
    const std::vector<Expr> plates = ExprsOf(factor.context, Region::Kind::kPlate);
    if (plates.empty() || !sample.Is(Op::kElement) || sample != graph_.ElementOf(sample.Id()) ||
        sample.Arguments() != plates || !factor.IsConjugate())
      return std::nullopt;
    const Expr drawn = graph_.AddTemporary("drawn", Type::kBool, Family::kBool, factor.context, {});
    graph_.variables[drawn.Id()].twin = graph_.Original(sample.Id());
    factor.op = MatchForEp(graph_, {"Bernoulli", {drawn, factor.arguments[1]}})->op;
    factor.arguments[0] = drawn;
    factor.defines = true;
    return Factor{.op = &Factor::Table(),
                  .arguments = {drawn},
                  .weight = Select(Equal(StateOf(drawn), sample), Real(1), Real(0)),
                  .context = factor.context,
                  .statements = factor.statements};
  }

  /// The factors that take the place of a gate, if any.
  std::vector<Factor> Replace(const Members& members, std::size_t length) {
    std::vector<Factor> plain;
    std::deque<Factor> observations;
    Members rest;
    const std::size_t variables = graph_.variables.size();
    for (const Factor* member : members) {
      // Two draws from one array may be from one element, which only a gate enters once.
      const auto aliases = [&](const Factor& draw) { return draw.arguments[1].Id() == member->arguments[1].Id(); };
      rest.push_back(member);
      if (!CanPrecede(*member, length) || std::ranges::any_of(plain, aliases)) continue;
      Factor draw = *member;
      if (const int id = draw.arguments[0].Id(); draw.defines) {
        if (graph_.variables[id].kept || (id < std::ssize(definitions_) && definitions_[id].size() > 1)) continue;
        rest.pop_back();
      } else if (std::optional<Factor> table = Unobserve(draw)) {
        rest.back() = &observations.emplace_back(std::move(*table));
      } else {
        continue;
      }
      draw.context.resize(length - 1);
      plain.push_back(std::move(draw));
    }
    std::optional<Factor> table = rest.empty() ? std::nullopt : Merge(graph_, rest, length);
    if (!table) {
      graph_.variables.resize(variables);
      plain.clear();
      table = Choose(graph_, members, length);
    }
    if (table) plain.push_back(std::move(*table));
    return plain;
  }

  FactorGraph& graph_;
  std::vector<Factor>& factors_;
  std::vector<std::vector<int>> definitions_;
};

}  // namespace

MessageProgram TabulateGates(MessageProgram program) {
  Tabulator(program).Run();
  return program;
}

}  // namespace modelc::ir
