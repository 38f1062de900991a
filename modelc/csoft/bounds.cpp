// What an integer or a condition can be, in the branches that are open.

#include <cmath>

#include "modelc/csoft/graph.hpp"
#include "modelc/csoft/patterns.hpp"

namespace modelc::csoft {
namespace {

Interval Product(Interval a, Interval b) {
  Interval product{kInfinity, -kInfinity};
  for (const double left : {a.low, a.high}) {
    for (const double right : {b.low, b.high}) {
      const double corner = left == 0 || right == 0 ? 0 : left * right;
      product = product.Hull({corner, corner});
    }
  }
  return product;
}

double Magnitude(Interval bounds) { return std::max(-bounds.low, bounds.high); }

/// The most that a known integer can be whatever the data, from the lengths of its plates alone.
double Greatest(Linear linear) {
  while (!linear.terms.empty()) {
    const auto [term, scale] = linear.terms.back();  // The length of a plate is older than its index.
    linear.terms.pop_back();
    const bool closed_binder = term->Is(Op::kBinder) && term->length != nullptr && term->length->free.empty();
    if (scale < 0 && (term->Is(Op::kIndex) || term->Is(Op::kBinder))) continue;
    if (!term->Is(Op::kIndex) && !closed_binder) return kInfinity;
    linear.Add(term->length, scale);
    linear.constant -= scale;
  }
  return linear.origin == 0 ? linear.constant : kInfinity;
}

}  // namespace

std::optional<bool> Graph::Decide(Ref condition) const {
  if (condition->Is(Op::kConstant)) return condition->value != 0;
  const bool negated = condition->Is(Op::kNot);
  const Ref plain = negated ? (*condition)[0] : condition;
  for (const Context* each = context; each->depth > 0; each = each->outer) {
    if (each->subject == plain) return each->holds != negated;
  }
  return std::nullopt;
}

std::optional<bool> Graph::IsLess(Ref a, Ref b) {
  const Linear difference = Difference(a, b);
  if (difference.terms.empty()) return difference.constant < 0;
  if (a->random || b->random) {
    const Interval left = Bounds(a);
    const Interval right = Bounds(b);
    if (left.high < right.low) return true;
    if (left.low >= right.high) return false;
  } else {
    if (Greatest(difference) < 0) return true;
    if (Greatest(Difference(b, a)) <= 0) return false;
  }
  return std::nullopt;
}

Interval Graph::Extremes(const Array& data) {
  const auto [entry, added] = extremes_.try_emplace(&data);
  if (added) entry->second = data.column->Extremes();
  return entry->second;
}

Interval Graph::Narrow(Interval bounds, Ref expr, Ref condition, bool holds) {
  if (const auto both = AsConjunction({condition, holds}))
    return Narrow(Narrow(bounds, expr, both->first.condition, both->first.holds), expr, both->second.condition,
                  both->second.holds);
  if (!condition->Is(Op::kLess) && !condition->Is(Op::kEqual)) return bounds;
  const bool left = (*condition)[0] == expr;
  if (!left && (*condition)[1] != expr) return bounds;
  const auto root = Visit(Root());
  const Interval other = Bounds((*condition)[left ? 1 : 0]);
  if (condition->Is(Op::kEqual)) {
    if (holds) return bounds.Meet(other);
    if (other.low != other.high) return bounds;
    return {bounds.low + (bounds.low == other.low ? 1 : 0), bounds.high - (bounds.high == other.low ? 1 : 0)};
  }
  const double gap = holds ? 1 : 0;
  if (left == holds) return {bounds.low, std::min(bounds.high, other.high - gap)};
  return {std::max(bounds.low, other.low + gap), bounds.high};
}

Interval Graph::Bounds(Ref expr) {
  if (expr->Is(Op::kConstant)) return {expr->value, expr->value};
  if (expr->kind != Kind::kInt) return expr->kind == Kind::kBool ? Interval{0, 1} : Interval{};
  if (const auto found = bounds_.find({expr, context}); found != bounds_.end()) return found->second;
  Interval bounds = Derive(expr);
  for (const Context* each : context->Path()) bounds = Narrow(bounds, expr, each->subject, each->holds);
  if (expr->Is(Op::kElement) && expr->array->random) return bounds;  // A loop may yet narrow its state.
  return bounds_[{expr, context}] = bounds;
}

Interval Graph::Derive(Ref expr) {
  const auto part = [&](std::size_t i) { return Bounds((*expr)[i]); };
  switch (expr->op) {
    case Op::kIndex:
    case Op::kBinder:
      return {0, expr->length != nullptr ? Bounds(expr->length).high - 1 : kInfinity};
    case Op::kElement:
      if (expr->array->random) return expr->array->bounds;
      return expr->array->column ? Extremes(*expr->array) : Interval{};
    case Op::kUndefined:
      return {kInfinity, -kInfinity};
    case Op::kAdd:
      return {part(0).low + part(1).low, part(0).high + part(1).high};
    case Op::kSubtract:
      return {part(0).low - part(1).high, part(0).high - part(1).low};
    case Op::kMultiply:
      return Product(part(0), part(1));
    case Op::kDivide:
    case Op::kModulo: {
      const double least_divisor = std::max({1.0, part(1).low, -part(1).high});
      const double most = expr->Is(Op::kDivide) ? std::trunc(Magnitude(part(0)) / least_divisor)
                                                : std::min(Magnitude(part(0)), Magnitude(part(1)) - 1);
      return {part(0).low >= 0 && (expr->Is(Op::kModulo) || part(1).low >= 0) ? 0 : -most, most};
    }
    case Op::kSelect: {
      const auto arm = [&](bool holds) {
        const Ref value = (*expr)[holds ? 1 : 2];
        // What is tested is often what the arm moves by a constant, or negates.
        const bool moves = (value->Is(Op::kAdd) || value->Is(Op::kSubtract)) && (*value)[1]->Is(Op::kConstant);
        const bool negates = value->Is(Op::kSubtract) && (*value)[0]->IsLiteral(0);
        Interval bounds = Narrow(Bounds(value), value, (*expr)[0], holds);
        if (!moves && !negates) return bounds;
        const Ref tested = (*value)[moves ? 0 : 1];
        const Interval inner = Narrow(Bounds(tested), tested, (*expr)[0], holds);
        const double shift = value->Is(Op::kAdd) ? (*value)[1]->value : -(*value)[1]->value;
        const Interval through =
            moves ? Interval{inner.low + shift, inner.high + shift} : Interval{-inner.high, -inner.low};
        return bounds.Meet(through);
      };
      return arm(true).Hull(arm(false));
    }
    default:
      break;
  }
  if (expr->function->name == "CountTrue") return {0, Bounds((*expr)[0]->length).high};
  if (expr->function->name == "unsigned") return {0, part(0).high};
  if (!expr->random || !expr->free.empty()) {
    if (expr->function->name == "wrap") return {part(1).low, part(1).low + part(2).low - 1};
    if (expr->function->name == "*") return Product(part(0), part(1));
    if (expr->function->name == "&" && part(1).low >= 0) return {0, part(1).high};
  }
  return Enumerate(expr);
}

double Graph::JointStates(const Refs& leaves) {
  double states = 1;
  for (const Ref leaf : leaves) states *= Bounds(leaf).States();
  return states;
}

// Tries every state of a function of a few discrete variables.
Interval Graph::Enumerate(Ref expr) {
  const Leaves all(expr, /*nearest=*/true);
  const Refs& leaves = all.random;
  if (leaves.empty() || leaves[0] == expr || !all.indices.empty() || !(JointStates(leaves) <= kMostTableStates))
    return {};
  Interval bounds{kInfinity, -kInfinity};
  ForEachState(leaves, [&] {
    try {
      const double value = host.Evaluate(expr);
      bounds = bounds.Hull({value, value});
    } catch (const ValueError&) {  // NOLINT(bugprone-empty-catch): reported if a branch lets this state through.
    }
  });
  return bounds;
}

void Graph::ForEachState(std::span<const Ref> leaves, const std::function<void()>& visit) {
  if (leaves.empty()) return visit();
  const Interval range = Bounds(leaves[0]);
  const Host::Pin leaf(host, leaves[0]);
  for (int state = 0; state < range.States(); ++state) {
    leaf.Set(range.low + state);
    ForEachState(leaves.subspan(1), visit);
  }
}

bool Graph::IsImpossible() {
  constexpr double kMostStates = 1 << 14;
  const auto [entry, added] = impossible_.try_emplace(context, false);
  if (!added) return entry->second;
  // A branch that is left out only makes more things possible.
  const bool random = context->subject->random;
  const Refs plates = random ? Refs() : context->Plates();
  Refs leaves;
  std::vector<const Context*> branches;
  for (const Context* each : context->Path()) {
    if (each->IsPlate() && !random && each->subject->length->IsLate()) return false;
    const Leaves own(each->subject);
    if (each->IsPlate() || each->subject->random != random || each->subject->IsLate() ||
        !ContainsAll(plates, own.indices))
      continue;
    branches.push_back(each);
    std::ranges::copy_if(own.random, std::back_inserter(leaves), [&](Ref leaf) { return !Contains(leaves, leaf); });
  }
  if (!(JointStates(leaves) <= kMostStates)) return false;
  bool possible = false;
  host.split.ranks.Together([&] {
    host.ForEach(plates, [&] { ForEachState(leaves, [&] { possible = possible || host.Takes(branches); }); });
  });
  return entry->second = host.split.ranks.Max(possible ? 1 : 0) == 0;
}

}  // namespace modelc::csoft
