#include <algorithm>
#include <optional>

#include "modelc/transforms/ir/guards.hpp"
#include "modelc/transforms/passes/message_passes.hpp"

namespace modelc::ir {
namespace {

/// A table costs the product of its arguments' states, and a gate only the sum over its cases' factors.
constexpr int kMostIntegers = 3;
constexpr std::size_t kMostArguments = 6;
constexpr std::size_t kMostFactors = 32;

bool OnlyStates(const Expr& guard) {
  bool only = true;
  Visit(
      guard,
      [&](const Expr& part) {
        only &= !part.Is(Op::kIndex) && !part.Is(Op::kElement) && !part.Is(Op::kPresent) && !part.Is(Op::kSize);
      },
      /*into_states=*/false);
  return only;
}

bool ReadsState(const Expr& expr, const Expr& state) {
  bool reads = false;
  Visit(expr, [&](const Expr& part) { reads |= part == state; });
  return reads;
}

/// Whether some case holds for each state of the selector. A variable that only some cases define
/// does not exist in the others, which a table cannot express.
bool CoversStates(const FactorGraph& graph, const Expr& selector, const std::vector<Guards>& cases) {
  const Variable& variable = graph.variables[selector.Id()];
  if (selector.ValueType() == Type::kBool || variable.negative) return Covered({}, cases);
  return Covered({Not(Less(StateOf(selector), Int(0)))}, cases);
}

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
      if (ReadsState(argument, StateOf(selector))) return std::nullopt;
      if (std::ranges::find(inputs, argument) == inputs.end()) inputs.push_back(argument);
    }
    Expr weight = member->weight;
    if (member->function) weight = Select(Equal(StateOf(member->arguments[0]), *member->function), weight, Real(0));
    table.weight = Apply(Op::kMultiply, Type::kReal, {table.weight, Select(condition, weight, Real(1))});
    table.log_weight = Apply(Op::kAdd, Type::kReal, {table.log_weight, Select(condition, member->log_weight, Real(0))});
    table.statements.insert(table.statements.end(), member->statements.begin(), member->statements.end());
  }

  if (defined) {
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

/// Whether the factor draws a discrete value from parameters that exist in every case. It can then stand before its
/// gate, since a draw that nothing reads changes nothing.
bool CanPrecede(const FactorGraph& graph, const std::vector<bool>& gated, const Factor& factor, std::size_t length) {
  const Expr& selector = factor.context[length - 1].expr;
  const auto is_outside = [&](const Expr& argument) {
    return graph.IsRandom(argument) && !gated[argument.Id()] && !ReadsState(argument, StateOf(selector));
  };
  const auto is_case = [](const Region& region) {
    return region.kind == Region::Kind::kGuard && OnlyStates(region.expr);
  };
  return !factor.IsTable() && factor.defines && factor.arguments[0].ValueType() == Type::kBool && !factor.IsSum() &&
         factor.op->function == std::string_view("Bernoulli") && !graph.variables[factor.arguments[0].Id()].kept &&
         std::ranges::all_of(std::span(factor.arguments).subspan(1), is_outside) &&
         std::ranges::all_of(std::span(factor.context).subspan(length), is_case);
}

/// One factor for a gate that only chooses the parameter of a draw, such as "DiscreteOfChosen".
std::optional<Factor> Choose(FactorGraph& graph, const std::vector<const Factor*>& members, std::size_t length) {
  Factor factor = *members[0];
  const Expr selector = factor.context[length - 1].expr;
  const Expr state = StateOf(selector);
  if (members.size() > 1 || factor.context.size() > length || factor.arguments.size() != 2 ||
      factor.external != nullptr || factor.IsSum() || graph.variables[selector.Id()].negative ||
      ReadsState(factor.arguments[0], state) || std::ranges::count(factor.arguments[1].Arguments(), state) == 0) {
    return std::nullopt;
  }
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

}  // namespace

MessageProgram TabulateGates(MessageProgram program) {
  std::vector<Factor>& factors = program.factors;
  std::vector<bool> repeated(program.graph.variables.size());
  for (const Statement& statement : program.graph.statements) {
    if (statement.kind == Statement::Kind::kRepeat) repeated[statement.target.Id()] = true;
  }
  std::size_t deepest = 0;
  std::vector<bool> gated(repeated.size());
  std::vector<int> definitions(repeated.size());
  for (const Factor& factor : factors) {
    deepest = std::max(deepest, ThroughLastGate(factor.context));
    if (!factor.defines) continue;
    ++definitions[factor.arguments[0].Id()];
    if (ThroughLastGate(factor.context) > 0) gated[factor.arguments[0].Id()] = true;
  }

  for (std::size_t length = deepest; length > 0; --length) {
    // The factors of each gate at this position, found through its selector.
    ExprMap<std::vector<std::vector<const Factor*>>> gates;
    for (const Factor& factor : factors) {
      if (factor.context.size() < length || factor.context[length - 1].kind != Region::Kind::kGate) continue;
      auto& alike = gates[factor.context[length - 1].expr];
      const auto same = std::ranges::find_if(
          alike, [&](const auto& members) { return CommonPrefix(members[0]->context, factor.context) >= length; });
      (same == alike.end() ? alike.emplace_back() : *same).push_back(&factor);
    }
    for (const auto& [selector, alike] : gates) {
      for (const std::vector<const Factor*>& members : alike) {
        if (repeated[selector.Id()]) continue;
        std::vector<const Factor*> draws;
        std::vector<const Factor*> rest;
        for (const Factor* member : members) {
          // Two draws from one array may be from one element, which only a gate enters once.
          const auto aliases = [&](const Factor* draw) { return draw->arguments[1].Id() == member->arguments[1].Id(); };
          const bool precedes = CanPrecede(program.graph, gated, *member, length) &&
                                definitions[member->arguments[0].Id()] == 1 && std::ranges::none_of(draws, aliases);
          (precedes ? draws : rest).push_back(member);
        }
        std::optional<Factor> table = rest.empty() ? std::nullopt : Merge(program.graph, rest, length);
        if (!table && draws.empty()) table = Choose(program.graph, members, length);
        if (!table) continue;
        for (const Factor* draw : draws) factors[draw - factors.data()].context.resize(length - 1);
        for (const Factor* member : rest) factors[member - factors.data()].op = nullptr;
        factors[rest.back() - factors.data()] = std::move(*table);
      }
    }
    std::erase_if(factors, [](const Factor& factor) { return factor.op == nullptr; });
  }
  return program;
}

}  // namespace modelc::ir
