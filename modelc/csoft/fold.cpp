// Makes expressions in their simplest form.

#include <cmath>

#include "modelc/csoft/graph.hpp"
#include "modelc/csoft/patterns.hpp"

namespace modelc::csoft {
namespace {

bool IsConstant(Ref expr) { return expr->Is(Op::kConstant); }

/// What a claim says of a condition that is one of its conjuncts.
std::optional<bool> Implies(Claim claim, Ref condition) {
  if (claim.condition == condition) return claim.holds;
  const auto both = AsConjunction(claim);
  if (!both) return std::nullopt;
  const std::optional<bool> first = Implies(both->first, condition);
  return first ? first : Implies(both->second, condition);
}

/// The x of 1 + exp(-x), or null.
Ref LogOdds(Graph& graph, Ref sum) {
  if (!sum->Is(Op::kAdd)) return nullptr;
  const Ref other = (*sum)[(*sum)[0]->IsLiteral(1) ? 1 : 0];
  if (!(*sum)[0]->IsLiteral(1) && !(*sum)[1]->IsLiteral(1)) return nullptr;
  if (!other->Is(Op::kCall) || other->function->name != "exp") return nullptr;
  const Ref power = (*other)[0];
  if (power->Is(Op::kSubtract)) return graph.Subtract((*power)[1], (*power)[0]);
  return graph.Make(Op::kMultiply, {power, graph.Constant(Kind::kReal, -1)});
}

}  // namespace

void Linear::Add(Ref expr, double scale) {
  constexpr int kLargestOpened = 64;
  const Expr& each = *expr;
  if (IsConstant(expr)) {
    constant += scale * each.value;
    origin += static_cast<Origin>(static_cast<std::int64_t>(scale)) * each.origin;
  } else if (each.size <= kLargestOpened && (each.Is(Op::kAdd) || each.Is(Op::kSubtract))) {
    Add(each[0], scale);
    Add(each[1], each.Is(Op::kAdd) ? scale : -scale);
  } else if (each.Is(Op::kMultiply) && IsConstant(each[1]) && each[1]->origin == 0) {
    Add(each[0], scale * each[1]->value);
  } else if (const double total = Take(expr) + scale; total != 0) {
    terms.emplace(std::ranges::lower_bound(terms, each.serial, {}, [](const auto& term) { return term.first->serial; }),
                  expr, total);
  }
}

double Linear::Take(Ref term) {
  const auto found = std::ranges::find(terms, term, &std::pair<Ref, double>::first);
  if (found == terms.end()) return 0;
  const double scale = found->second;
  terms.erase(found);
  return scale;
}

Linear Difference(Ref a, Ref b) {
  Linear difference;
  difference.Add(a, 1);
  difference.Add(b, -1);
  return difference;
}

Ref Graph::Sum(const Linear& linear) {
  const Ref constant = Constant(Kind::kInt, linear.constant, linear.origin);
  Ref total = nullptr;
  for (const auto& [term, scale] : linear.terms) {
    const Ref part = scale == 1 ? term : Intern({Op::kMultiply, Kind::kInt, {term, Integer(scale)}});
    total = total == nullptr ? part : Intern({Op::kAdd, Kind::kInt, {total, part}});
  }
  if (total == nullptr) return constant;
  if (constant->IsLiteral(0)) return total;
  if (linear.origin == 0 && linear.constant < 0)
    return Intern({Op::kSubtract, Kind::kInt, {total, Integer(-linear.constant)}});
  return Intern({Op::kAdd, Kind::kInt, {total, constant}});
}

Ref Graph::Finish(Expr expr) {
  const Ref made = Intern(std::move(expr));
  const auto is_value = [](Ref argument) {
    return IsConstant(argument) || (argument->Is(Op::kEach) && !argument->random && argument->free.empty());
  };
  if (!made->IsScalar() || made->random || !std::ranges::all_of(made->arguments, is_value)) return made;
  if (made->IsLate()) return made;
  return Constant(made->kind, host.Evaluate(made), made->origin);
}

Ref Graph::Make(Op op, Refs arguments) {
  const Ref first = arguments[0];
  switch (op) {
    case Op::kSelect:
      return FoldSelect(first, arguments[1], arguments[2]);
    case Op::kNot:
      return first->Is(Op::kNot) ? (*first)[0] : Finish({op, Kind::kBool, {first}});
    case Op::kReal:
      if (first->Is(Op::kSelect) && IsConstant((*first)[1]) && IsConstant((*first)[2]))
        return Select((*first)[0], Make(op, {(*first)[1]}), Make(op, {(*first)[2]}));
      return Finish({op, Kind::kReal, {first}});
    case Op::kLess:
    case Op::kEqual:
      return FoldComparison(op, first, arguments[1]);
    default:
      return FoldArithmetic(op, first, arguments[1]);
  }
}

Ref Graph::FoldArithmetic(Op op, Ref a, Ref b) {
  if (op == Op::kMultiply && IsConstant(a) && (!IsConstant(b) || b->origin != 0)) std::swap(a, b);
  if (b->IsLiteral(op == Op::kAdd || op == Op::kSubtract ? 0 : 1) && op != Op::kModulo) return a;
  if (op == Op::kAdd && a->IsLiteral(0)) return b;
  if (a->kind == Kind::kInt && !a->random && !b->random) {
    Linear linear;
    if (op == Op::kAdd || op == Op::kSubtract) {
      linear.Add(a, 1);
      linear.Add(b, op == Op::kAdd ? 1 : -1);
      return Sum(linear);
    }
    if (op == Op::kMultiply && IsConstant(b) && b->origin == 0) {
      linear.Add(a, b->value);
      return Sum(linear);
    }
  }
  if (a->continuous && op == Op::kSubtract && a == b) return Constant(Kind::kReal, 0);
  if (a->continuous && op == Op::kMultiply && b->IsLiteral(0)) return b;
  if (a->continuous && op == Op::kMultiply && b->IsLiteral(-1) && a->Is(op) && (*a)[1] == b) return (*a)[0];
  if (a->continuous && op == Op::kAdd && a == b) return Make(Op::kMultiply, {a, Constant(Kind::kReal, 2)});
  if (op == Op::kDivide && b->continuous && a->IsLiteral(1)) {
    if (const Ref log_odds = LogOdds(*this, b)) return Call("Logistic", {log_odds});
  }
  return Finish({op, a->kind, {a, b}});
}

Ref Graph::FoldComparison(Op op, Ref a, Ref b) {
  if (IsConstant(a) && IsConstant(b)) return Finish({op, Kind::kBool, {a, b}});
  if (op == Op::kEqual && IsConstant(a)) std::swap(a, b);
  if (a->kind == Kind::kBool && b->IsLiteral(b->value)) return b->value != 0 ? a : Not(a);
  if (a == b && (a->IsDiscrete() || a->continuous)) return Truth(op == Op::kEqual);

  // Comparing case by case keeps ties exact, and turns the number of a condition back into the condition.
  for (const bool left : {true, false}) {
    const Ref side = left ? a : b;
    if (!side->Is(Op::kSelect)) continue;
    const bool numbered = IsConstant(left ? b : a) && IsConstant((*side)[1]) && IsConstant((*side)[2]);
    if (!numbered && !(side->continuous && side->HasAtom())) continue;
    const auto arm = [&](bool holds) {
      const auto branch = VisitBranch((*side)[0], holds);
      const Ref value = (*side)[holds ? 1 : 2];
      if (value->Is(Op::kUndefined)) return Undefined(Kind::kBool);
      if (op == Op::kEqual && value->IsDiffuse() && !(left ? b : a)->continuous) return Truth(false);
      return Make(op, {left ? value : a, left ? b : value});
    };
    const Ref then = arm(true);
    return Select((*side)[0], then, arm(false));
  }

  if (a->kind == Kind::kInt) {
    const std::optional<bool> below = IsLess(a, b);
    if (op == Op::kLess && below) return Truth(*below);
    if (op == Op::kEqual) {
      const std::optional<bool> above = IsLess(b, a);
      if (below == true || above == true) return Truth(false);
      if (below && above) return Truth(true);
    }
  }
  if (op == Op::kLess && context->depth > 0 && (a->continuous || b->continuous)) {
    // Of a < b and b < a at most one holds, and exactly one if they are never equal.
    const std::optional<bool> reverse = Decide(Intern({op, Kind::kBool, {b, a}}));
    const bool may_tie = a->continuous == b->continuous || !(a->IsDiffuse() || b->IsDiffuse());
    if (reverse && (*reverse || !may_tie)) return Truth(!*reverse);
  }
  const Ref comparison = Intern({op, Kind::kBool, {a, b}});
  const std::optional<bool> decided = Decide(comparison);
  return decided ? Truth(*decided) : comparison;
}

Ref Graph::FoldSelect(Ref condition, Ref then, Ref otherwise) {
  if (condition->Is(Op::kNot)) return FoldSelect((*condition)[0], otherwise, then);
  if (const std::optional<bool> decided = Decide(condition)) return *decided ? then : otherwise;
  if (then->Is(Op::kSelect) && (*then)[0] == condition) then = (*then)[1];
  if (otherwise->Is(Op::kSelect) && (*otherwise)[0] == condition) otherwise = (*otherwise)[2];
  if (then == otherwise) return then;
  if (then->kind == Kind::kBool && IsConstant(then) && IsConstant(otherwise)) {
    if (then->value == otherwise->value) return then;
    return then->value != 0 ? condition : Not(condition);
  }
  const Ref length = then->IsScalar() ? nullptr : (then->length != nullptr ? then : otherwise)->length;
  return Intern({.op = Op::kSelect, .kind = then->kind, .arguments = {condition, then, otherwise}, .length = length});
}

Ref Graph::Call(const Builtin& function, Refs arguments) {
  const Ref length = function.kind > Kind::kReal ? arguments[0]->length : nullptr;
  if (function.name == "Component" && arguments[0]->Is(Op::kEach))
    return Substitute((*arguments[0])[2], (*arguments[0])[0], arguments[1]);
  if (!function.smooth && arguments[0]->continuous)
    RefuseGraph("a continuous random value cannot be rounded or made an integer",
                "compare it with each threshold, using < or >");
  if (function.name == "pow" && arguments[1]->IsLiteral(1)) return arguments[0];
  return Finish({.op = Op::kCall,
                 .kind = function.kind,
                 .arguments = std::move(arguments),
                 .function = &function,
                 .length = length});
}

Ref Graph::Element(Array& array, Refs indices) {
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const Ref index = indices[i];
    if (!index->Is(Op::kElement) || !index->array->categories) continue;
    if (array.labels[i] && array.labels[i] != index->array->categories &&
        *array.labels[i] != *index->array->categories) {
      throw FinalError(where,
                       "'" + index->array->name +
                           "' and another column both index this array, but they number their names separately",
                       "number them together: modelc run does so with --same COLUMN,COLUMN");
    }
    array.labels[i] = index->array->categories;
    // Arrays whose size comes from the data in one way are over the same things, unless by chance there are as many
    // names as the column has rows.
    const Ref length = array.dimensions[i]->length;
    const bool counts_rows = std::ranges::count(index->array->dimensions, length, &Expr::length) > 0;
    if (length->origin != 0 && !counts_rows) labels[array.dimensions[i]] = array.labels[i];
  }
  return Finish({.op = Op::kElement,
                 .kind = array.kind,
                 .arguments = std::move(indices),
                 .array = &array,
                 .length = array.length});
}

Ref Graph::Each(Ref binder, Ref length, Ref entry, bool whole) {
  if (whole && entry->Is(Op::kCall) && entry->function->name == "Component" && (*entry)[1] == binder) {
    const Ref vector = (*entry)[0];
    if (!vector->Mentions(binder) && IsConstant(length) && length->value == vector->length->value) return vector;
  }
  return Intern({.op = Op::kEach,
                 .kind = entry->IsScalar() ? Kind::kVector : Kind::kMatrix,
                 .arguments = {binder, length, entry},
                 .length = length});
}

Ref Graph::Rebuild(Ref expr, Refs arguments) {
  if (arguments == expr->arguments && !expr->Is(Op::kLess) && !expr->Is(Op::kEqual)) return expr;
  if (expr->Is(Op::kElement)) return Element(*expr->array, std::move(arguments));
  if (expr->Is(Op::kCall)) return Call(*expr->function, std::move(arguments));
  if (expr->Is(Op::kEach)) return Each(arguments[0], arguments[1], arguments[2]);
  return Make(expr->op, std::move(arguments));
}

Ref Graph::Substitute(Ref expr, Ref index, Ref value) {
  if (!expr->Mentions(index) || index == value) return expr;
  Substitution substitution{{index, value}};
  return Substitute(expr, substitution);
}

Ref Graph::Substitute(Ref expr, Substitution& substitution, bool of_indices) {
  if (const auto found = substitution.find(expr); found != substitution.end()) return found->second;
  const auto replaced = [&](Ref index) { return substitution.contains(index); };
  if (of_indices ? std::ranges::none_of(expr->free, replaced) : !expr->random || expr->continuous || expr->IsGate())
    return expr;
  Refs arguments;
  for (const Ref argument : expr->arguments) {
    if (!expr->Is(Op::kSelect) || arguments.empty()) {
      arguments.push_back(Substitute(argument, substitution, of_indices));
      continue;
    }
    // An arm that is not taken may have no value.
    if (const std::optional<bool> decided = Decide(arguments[0]))
      return substitution[expr] = Substitute((*expr)[*decided ? 1 : 2], substitution, of_indices);
    const Scoped in_arm(in_arm_, true);
    arguments.push_back(Substitute(argument, substitution, of_indices));
  }
  return substitution[expr] = Rebuild(expr, std::move(arguments));
}

Ref Graph::Refine(Ref expr) {
  while (expr->Is(Op::kSelect) &&
         std::ranges::any_of(expr->arguments, [](Ref arm) { return arm->Is(Op::kUndefined); })) {
    const std::optional<bool> decided = Decide((*expr)[0]);
    if (!decided) break;
    expr = (*expr)[*decided ? 1 : 2];
  }
  if (!expr->random && expr->kind == Kind::kBool) {
    for (const Context* each = context; each->depth > 0; each = each->outer) {
      if (const std::optional<bool> implied = Implies({each->subject, each->holds}, expr)) return Truth(*implied);
    }
  }
  if (!expr->random || expr->continuous || context->depth == 0) return expr;
  const auto [entry, added] = facts_.try_emplace(context);
  Substitution& facts = entry->second;
  for (const Context* each = context; added && each->depth > 0; each = each->outer) {
    const Expr& condition = *each->subject;
    if (!condition.random) continue;
    facts[&condition] = Truth(each->holds);
    if (!condition.Is(Op::kEqual) && !condition.Is(Op::kLess)) continue;
    for (const Ref side : condition.arguments) {
      const Interval left = Bounds(side);
      if (side->random && left.low == left.high) facts[side] = Constant(side->kind, left.low);
    }
  }
  return facts.empty() ? expr : Substitute(expr, facts, /*of_indices=*/false);
}

}  // namespace modelc::csoft
