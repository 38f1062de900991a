#include "modelc/csoft/patterns.hpp"

#include <string_view>
#include <unordered_set>

namespace modelc::csoft {
namespace {

Claim Plain(Claim claim) { return claim.condition->Is(Op::kNot) ? Claim{(*claim.condition)[0], !claim.holds} : claim; }

/// The lesser and the greater side of a comparison of which one is continuous, so that they are never equal.
std::optional<std::pair<Ref, Ref>> AsOrder(Claim claim) {
  const auto [condition, holds] = Plain(claim);
  if (!condition->Is(Op::kLess) || std::ranges::none_of(condition->arguments, &Expr::continuous)) return std::nullopt;
  return std::pair((*condition)[holds ? 0 : 1], (*condition)[holds ? 1 : 0]);
}

/// Whether it compares a continuous value, by scalar operations alone.
bool Tests(Ref expr) {
  if (!expr->random || expr->Is(Op::kElement) || !std::ranges::all_of(expr->arguments, &Expr::IsScalar)) return false;
  if (expr->Is(Op::kLess) && std::ranges::any_of(expr->arguments, &Expr::continuous)) return true;
  return std::ranges::any_of(expr->arguments, Tests);
}

/// Whether an arm in it reads something that may exist only where that arm is taken.
bool NeedsBranch(Ref expr) {
  if (!expr->random || expr->Is(Op::kElement)) return false;
  if (expr->Is(Op::kSelect) && (!(*expr)[0]->random || expr->IsGate())) return true;
  return std::ranges::any_of(expr->arguments, NeedsBranch);
}

bool IsNegationOf(Ref negation, Ref value) {
  return negation->Is(Op::kMultiply) && (*negation)[0] == value && (*negation)[1]->IsLiteral(-1);
}

}  // namespace

std::optional<std::pair<Claim, Claim>> AsConjunction(Claim claim) {
  const auto [condition, holds] = Plain(claim);
  if (!condition->Is(Op::kSelect)) return std::nullopt;
  for (const bool taken : {true, false}) {
    const Ref other = (*condition)[taken ? 2 : 1];
    if (other->Is(Op::kConstant) && (other->value != 0) != holds)
      return std::pair(Claim{(*condition)[0], taken}, Plain({(*condition)[taken ? 1 : 2], holds}));
  }
  return std::nullopt;
}

std::optional<Between> AsBetween(Claim claim) {
  if (const auto order = AsOrder(claim)) {
    const auto extreme = AsExtreme(order->first);
    if (!extreme || extreme->first != std::string_view("Abs") || order->second->random) return std::nullopt;
    return Between{extreme->second[0], nullptr, order->second};
  }
  const auto both = AsConjunction(claim);
  if (!both || both->second.condition->Needs(both->first.condition) || both->second.condition->partial)
    return std::nullopt;
  const auto first = AsOrder(both->first);
  const auto second = AsOrder(both->second);
  if (!first || !second) return std::nullopt;
  if (first->second == second->first && first->second->continuous)
    return Between{first->second, first->first, second->second};
  if (first->first == second->second && first->first->continuous)
    return Between{first->first, second->first, first->second};
  return std::nullopt;
}

void JoinBounds(Graph& graph) {
  std::vector<Event> joined;
  for (Event& event : graph.events) {
    const Statement& second = event.statement;
    Statement* first = joined.empty() ? nullptr : &joined.back().statement;
    const auto is_bound = [](const Statement& each) {
      return each.act == Statement::Act::kConstrain && !each.subject->Is(Op::kSelect);
    };
    if (first != nullptr && is_bound(*first) && is_bound(second) && first->context == second.context &&
        first->subject->random && joined.back().turns == event.turns) {
      const auto there = graph.Visit(second.context);
      const Ref both = graph.And(first->subject, second.subject);
      if (both->Is(Op::kSelect) && AsBetween({both, true})) {
        first->subject = both;
        continue;
      }
    }
    joined.push_back(std::move(event));
  }
  graph.events = std::move(joined);
}

Refs AsFormula(Ref expr) {
  constexpr int kLargest = 400;
  constexpr int kMostContinuous = 2;
  constexpr std::size_t kMostLeaves = 4;
  if (expr->hosted || expr->size > kLargest || !Tests(expr) || NeedsBranch(expr)) return {};
  Refs leaves;
  bool repeats = false;
  std::unordered_set<Ref> seen;
  for (Refs pending{expr}; !pending.empty();) {
    const Ref each = pending.back();
    pending.pop_back();
    if (!each->random) continue;
    const bool unary = each->Is(Op::kReal) || (each->continuous && !each->Is(Op::kElement) &&
                                               std::ranges::count_if(each->arguments, &Expr::random) == 1 &&
                                               std::ranges::all_of(each->arguments, &Expr::IsScalar));
    if (unary || Tests(each)) {
      pending.insert(pending.end(), each->arguments.begin(), each->arguments.end());
    } else if (seen.insert(each).second) {
      leaves.push_back(each);
    } else {
      repeats |= each->continuous;
    }
  }
  const bool few = leaves.size() <= kMostLeaves && std::ranges::count_if(leaves, &Expr::continuous) <= kMostContinuous;
  return repeats && few ? leaves : Refs();
}

std::optional<std::pair<const char*, Refs>> AsExtreme(Ref select) {
  const auto order = select->Is(Op::kSelect) && select->continuous ? AsOrder({(*select)[0], true}) : std::nullopt;
  if (!order) return std::nullopt;
  const auto [less, greater] = *order;
  const Ref then = (*select)[1];
  const Ref otherwise = (*select)[2];
  if (then == greater && otherwise == less) return {{"Max", {less, greater}}};
  if (then == less && otherwise == greater) return {{"Min", {less, greater}}};
  if (greater->IsLiteral(0) && otherwise == less && IsNegationOf(then, less)) return {{"Abs", {less}}};
  if (less->IsLiteral(0) && then == greater && IsNegationOf(otherwise, greater)) return {{"Abs", {greater}}};
  return std::nullopt;
}

}  // namespace modelc::csoft
