#include <algorithm>

#include "modelc/transforms/ir/checks.hpp"
#include "modelc/transforms/ir/densities.hpp"
#include "modelc/transforms/ir/guards.hpp"

namespace modelc::ir {
namespace {

using Rule = Requirement::Rule;

bool AlwaysReadable(const FactorGraph& graph, const Expr& expr) {
  bool readable = true;
  Visit(expr, [&](const Expr& part) {
    if (part.Is(Op::kUndefined)) readable = false;
    if ((part.Is(Op::kDivide) || part.Is(Op::kModulo)) && part.ValueType() == Type::kInt) readable = false;
    if (part.Is(Op::kElement) && graph.variables[part.Id()].masked) readable = false;
    if (!part.Is(Op::kElement) && !part.Is(Op::kPresent)) return;
    for (std::size_t i = 0; i < part.Arguments().size(); ++i) {
      const Expr extent = graph.ExtentOf(part, i);
      const bool own_index = part[i].Is(Op::kIndex) && graph.ranges[part[i].Id()].size == extent;
      readable &= own_index || (Less(part[i], extent).IsConstant(1) && part[i].Value() >= 0);
    }
  });
  return readable;
}

/// Adds what the domains of a function ask of its known arguments, from its parameter `first` on.
void RequireDomains(const FactorGraph& graph, const Callable& function, std::span<const Expr> arguments, int first,
                    Check& check, Checks& checks) {
  using operators::Domain;
  constexpr Rule kRules[]{Rule::kFinite,      Rule::kNumber,   Rule::kNonNegative, Rule::kPositive,
                          Rule::kProbability, Rule::kReadable, Rule::kReadable,    Rule::kNonNegative};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const auto [name, domain] = function.parameters[first + i];
    const std::string noun = std::string("the ") + (first + i == 0 ? "observed value" : name) + " of " + function.name;
    const Expr& argument = arguments[i];
    const bool checked =
        argument.IsScalar() && domain < Domain::kVector && CountContinuous(graph.RandomIn(argument)) == 0;
    check.requirements.push_back({checked ? kRules[static_cast<int>(domain)] : Rule::kReadable, argument, {}, noun});
    if (argument.IsScalar() || !argument.Is(Op::kElement) || graph.IsRandom(argument)) continue;
    const auto same = [&](const DomainCheck& each) { return each.variable == argument.Id() && each.domain == domain; };
    if (std::ranges::none_of(checks.domains, same))
      checks.domains.push_back({argument.Id(), domain, noun, check.statement});
  }
}

/// Inside a gate, a value that one case cannot produce only rules that case out.
void RequireDraw(const FactorGraph& graph, const Statement& statement, Check& check, Checks& checks) {
  const Expr& target = statement.target;
  const bool observed = graph.IsKnown(target) && !target.Is(Op::kState);
  const bool certain = observed && ThroughLastGate(statement.context) == 0;
  if (statement.kind == Statement::Kind::kDraw)
    RequireDomains(graph, *statement.function,
                   std::span(statement.arguments)
                       .first(statement.arguments.size() - (!observed && IsFlatGamma(statement) ? 1 : 0)),
                   1, check, checks);
  if (certain && statement.function == operators::FindFunction("Gamma") && statement.arguments[0].IsConstant(1)) {
    // Unlike other Gammas it has a density at zero, to which a short time is often rounded.
    check.requirements.push_back({Rule::kNonNegative, target, {}, "the observed value of Exponential"});
  } else if (certain || !target.IsScalar()) {
    RequireDomains(graph, *statement.function, {&target, 1}, 0, check, checks);
  } else {
    check.requirements.push_back({target.IsContinuous() ? Rule::kFinite : Rule::kReadable, target});
  }
  if (!observed || statement.function->bounded_by == 0) return;
  if (!target.IsScalar()) {
    check.requirements.push_back(
        {Rule::kTrials, Minus(statement.arguments[statement.function->bounded_by - 1], Call("Sum", {target}))});
  } else if (const std::optional<Expr> end = EndOf(statement); graph.IsKnown(*end) && (certain || !end->Is(Op::kAdd))) {
    check.requirements.push_back({Rule::kState, target, *end});
  }
}

/// Of the calls within the statement, and of the factors that scale a positive real.
void RequireCalls(const FactorGraph& graph, const Statement& statement, Check& check, Checks& checks) {
  const std::function<void(const Expr&)> scan = [&](const Expr& part) {
    if (part.Is(Op::kSelect) || part.Is(Op::kAnd) || part.Is(Op::kOr)) return;  // They may not be read.
    std::ranges::for_each(part.Arguments(), scan);
    if (!part.Is(Op::kCall)) return;
    const bool inverse = part.Id() != static_cast<int>(Method::kMain);
    RequireDomains(graph, part.Function(), std::span(part.Arguments()).first(inverse ? 1 : part.Arguments().size()),
                   inverse ? 0 : 1, check, checks);
  };
  scan(statement.target);
  if (statement.kind != Statement::Kind::kReduce && statement.kind != Statement::Kind::kDiscrete)
    std::ranges::for_each(statement.arguments, scan);
  if (statement.kind != Statement::Kind::kAssign || graph.FamilyOf(statement.target) != Family::kGamma ||
      statement.arguments[0].Is(Op::kCall) || statement.arguments[0].Is(Op::kElement))
    return;
  for (const Expr& operand : statement.arguments[0].Arguments()) {
    if (graph.IsKnown(operand))
      check.requirements.push_back({Rule::kPositivePart, operand, {}, "a part of a positive parameter"});
  }
}

std::vector<Requirement> RequirementsOf(const FactorGraph& graph, const Statement& statement) {
  const std::vector<Expr>& arguments = statement.arguments;
  const Expr& target = statement.target;
  const bool real = target.ValueType() == Type::kReal;
  switch (statement.kind) {
    case Statement::Kind::kAssign:
      return {{real ? Rule::kFinite : Rule::kReadable, target}, {real ? Rule::kFinite : Rule::kReadable, arguments[0]}};
    case Statement::Kind::kReduce:
      return {{real ? Rule::kFinite : Rule::kReadable, target}};
    case Statement::Kind::kWeight:
      if (arguments.size() > 1) return {{Rule::kNonNegative, arguments[1], {}, "a weight"}};
      return {{Rule::kNumber, arguments[0], {}, "a log weight"}};
    case Statement::Kind::kRepeat:
      return {{Rule::kNonNegative, arguments[0], {}, "the weight of a block"}};
    case Statement::Kind::kDraw:
    case Statement::Kind::kStates:
      return {};
    case Statement::Kind::kGaussian:
      return {{Rule::kFinite, target}, {Rule::kFinite, arguments[0]}, {Rule::kVariance, arguments[1]}};
    case Statement::Kind::kGaussianPrior:
      return {{Rule::kFinite, target}, {Rule::kReadable, arguments[0]}};
    case Statement::Kind::kBernoulli:
      return {{Rule::kReadable, target}, {Rule::kProbability, arguments[0]}};
    case Statement::Kind::kDiscrete: {
      // Inside a gate, a value that one case cannot produce only rules that case out.
      const bool observed = statement.defines && graph.IsKnown(target) && ThroughLastGate(statement.context) == 0 &&
                            graph.IsKnown(arguments[0]);
      return {{Rule::kReadable, arguments[2]},
              {observed ? Rule::kState : Rule::kReadable, target, arguments[2]},
              {Rule::kTotal, arguments[1]}};
    }
    case Statement::Kind::kBetween:
      return {{Rule::kFinite, target}, {Rule::kNumber, arguments[0]}, {Rule::kNumber, arguments[1]}};
  }
  return {};
}

void AddCheck(const FactorGraph& graph, Check check, const ExprMap<Expr>& states, Checks& checks) {
  std::vector<Requirement> needed;
  const auto require = [&](Requirement requirement) {
    const Expr& value = requirement.value;
    const bool finite = value.Is(Op::kConstant) && value.Value() - value.Value() == 0;
    const bool plainly_met = requirement.rule == Rule::kVariance || requirement.rule == Rule::kPositive ||
                             requirement.rule == Rule::kNonNegative;
    if (graph.IsRandom(value) || !value.IsScalar() || (finite && requirement.rule <= Rule::kFinite) ||
        (finite && plainly_met && value.Value() > 0)) {
      requirement.rule = Rule::kReadable;
    }
    if (requirement.rule != Rule::kReadable || !AlwaysReadable(graph, value)) needed.push_back(std::move(requirement));
  };
  // Of an operation on random reals, only the known operands and the indices can be checked.
  const std::function<void(const Requirement&)> descend = [&](const Requirement& requirement) {
    const Expr& value = requirement.value;
    if (value.Is(Op::kElement) || (graph.IsKnown(value) && value.IsScalar())) return require(requirement);
    for (const Expr& operand : value.Arguments())
      descend({value.Is(Op::kCall) ? Rule::kReadable : Rule::kFinite, operand});
    if (value.Is(Op::kDivide) && graph.IsKnown(value[1])) require({Rule::kFinite, Ratio(Real(1), value[1])});
  };
  for (Requirement& requirement : check.requirements) {
    requirement.value = Substitute(requirement.value, states);
    requirement.end = Substitute(requirement.end, states);
    descend(requirement);
  }
  for (const Expr& element : graph.RandomIn(graph.statements[check.statement])) {
    if (!states.contains(element)) continue;
    const auto mentions = [&](const Requirement& each) {
      return Mentions(each.value, Op::kElement, element.Id()) || Mentions(each.end, Op::kElement, element.Id());
    };
    if (std::ranges::any_of(needed, mentions)) check.context.push_back(Gate(element));
  }
  const auto readable = [&](const Region& region) {
    return AlwaysReadable(graph,
                          region.kind == Region::Kind::kPlate ? graph.ranges[region.expr.Id()].size : region.expr);
  };
  if (needed.empty() && std::ranges::all_of(check.context, readable)) return;
  check.requirements = std::move(needed);
  checks.values.push_back(std::move(check));
}

/// The guards of a definition in terms of its variable's own dimensions, if it runs at most once for each element.
std::optional<Guards> CaseOf(const FactorGraph& graph, const Statement& definition, std::size_t regions) {
  const std::vector<int>& dimensions = graph.variables[definition.target.Id()].dimensions;
  const std::vector<Expr> plates = ExprsOf(definition.context, Region::Kind::kPlate);
  Guards guards = ExprsOf(std::span(definition.context).first(regions), Region::Kind::kGuard);
  std::size_t looped = 0;
  for (std::size_t i = 0; i < dimensions.size(); ++i) {
    const Expr index = IndexOf(dimensions[i]);
    if (definition.target[i] == index) {
      ++looped;
    } else if (definition.target[i].Is(Op::kConstant)) {
      guards.push_back(Equal(index, definition.target[i]));
    } else {
      return std::nullopt;
    }
  }
  if (looped != plates.size()) return std::nullopt;
  return guards;
}

bool DefinedExactlyOnce(const FactorGraph& graph, int id, const std::vector<int>& definitions) {
  constexpr std::size_t kMostCases = 32;
  const Variable& variable = graph.variables[id];
  const bool observed = variable.source == Variable::Source::kObserved;
  if (definitions.size() > kMostCases) return false;
  // Whether a variable made in a branch on data exists at all is for the data to say.
  const auto on_data = [](const Expr& guard) { return !Mentions(guard, Op::kState); };
  if (variable.kept && !observed && std::ranges::any_of(ExprsOf(variable.context, Region::Kind::kGuard), on_data)) {
    return false;
  }
  if (observed && variable.dimensions.size() < ExprsOf(variable.context, Region::Kind::kPlate).size() + variable.rank) {
    return true;  // One value for all the indices of the plates that it was made in.
  }
  std::vector<Guards> cases;
  bool gated = false;
  for (const int a : definitions) {
    const Statement& definition = graph.statements[a];
    const std::optional<Guards> guards = CaseOf(graph, definition, definition.context.size());
    if (!guards) return false;
    cases.push_back(*guards);
    gated |= ThroughLastGate(definition.context) > 0;
    for (const int b : definitions) {
      if (b >= a) break;
      // Two cases must part ways before they enter different gates.
      const auto early = [&](const Statement& statement) {
        const auto start =
            statement.context.begin() + static_cast<int>(CommonPrefix(definition.context, graph.statements[b].context));
        const auto gate = std::ranges::find(start, statement.context.end(), Region::Kind::kGate, &Region::kind);
        return CaseOf(graph, statement, gate - statement.context.begin()).value_or(Guards{});
      };
      if (!Exclusive(early(definition), early(graph.statements[b]))) return false;
    }
  }
  Guards given = ExprsOf(variable.context, Region::Kind::kGuard);
  given.push_back(variable.exists_if);
  return (observed && !gated) || Covered(given, cases);
}

}  // namespace

ExprMap<Expr> StatesOf(const FactorGraph& graph, const Statement& statement) {
  ExprMap<Expr> states;
  for (const Expr& element : graph.RandomIn(statement)) {
    const bool term = statement.kind == Statement::Kind::kReduce && element == statement.arguments[0];
    if (!element.IsContinuous() && !term) states.emplace(element, StateOf(element));
  }
  return states;
}

Checks PlanChecks(const FactorGraph& graph) {
  Checks checks;
  std::vector<bool> strays(graph.variables.size());
  for (int i = 0; i < static_cast<int>(graph.statements.size()); ++i) {
    const Statement& statement = graph.statements[i];
    VisitReads(statement, [&](const Expr& element) {
      const Variable& variable = graph.variables[element.Id()];
      const std::size_t gates = ThroughLastGate(variable.context);
      if (variable.IsRandom() && CommonPrefix(variable.context, statement.context) < gates) strays[element.Id()] = true;
    });
    const ExprMap<Expr> states = StatesOf(graph, statement);
    // Computing a derived variable checks its indices, and its readers check its values.
    const bool derived = graph.Derives(statement);
    Check check{statement.context, {}, i, statement.where};
    RequireCalls(graph, statement, check, checks);
    if (statement.function != nullptr && !statement.IsDeterministic()) RequireDraw(graph, statement, check, checks);
    if (!derived) std::ranges::move(RequirementsOf(graph, statement), std::back_inserter(check.requirements));
    if (!derived || !check.requirements.empty()) AddCheck(graph, std::move(check), states, checks);
    if (statement.kind != Statement::Kind::kReduce || (derived && !statement.of_probabilities)) continue;
    Context inside = statement.context;
    inside.push_back(Plate(statement.range));
    const Rule rule = statement.of_probabilities ? Rule::kProbability : Rule::kFinite;
    AddCheck(graph, {std::move(inside), {{rule, statement.arguments[0]}}, i, statement.where}, states, checks);
  }
  for (const Statement& initial : graph.initials) {
    // An array of starts has one for each element. Any of a start's parameters has the same indices.
    const Expr& start = initial.arguments[initial.kind == Statement::Kind::kDiscrete ? 2 : 0];
    if (!AlwaysReadable(graph, start))
      checks.values.push_back({initial.context, {{Rule::kReadable, start}}, kNone, initial.where});
  }
  const std::vector<std::vector<int>> definitions = graph.Definitions();
  for (int id = 0; id < static_cast<int>(definitions.size()); ++id) {
    if (!definitions[id].empty() && (strays[id] || !DefinedExactlyOnce(graph, id, definitions[id]))) {
      checks.definitions.push_back(id);
    }
  }
  return checks;
}

bool IsFlatGamma(const Statement& statement) {
  return statement.kind == Statement::Kind::kDraw && statement.function == operators::FindFunction("Gamma") &&
         statement.arguments[1].IsConstant(0);
}

}  // namespace modelc::ir
