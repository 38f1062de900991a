#include "modelc/csoft/patterns.hpp"

#include <string_view>

namespace modelc::csoft {
namespace {

Claim Plain(Claim claim) { return claim.condition->Is(Op::kNot) ? Claim{(*claim.condition)[0], !claim.holds} : claim; }

/// The lesser and the greater side of a comparison of which one is continuous, so that they are never equal.
std::optional<std::pair<Ref, Ref>> AsOrder(Claim claim) {
  const auto [condition, holds] = Plain(claim);
  if (!condition->Is(Op::kLess) || std::ranges::none_of(condition->arguments, &Expr::continuous)) return std::nullopt;
  return std::pair((*condition)[holds ? 0 : 1], (*condition)[holds ? 1 : 0]);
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
  if (!both || both->second.condition->local || both->second.condition->partial) return std::nullopt;
  const auto first = AsOrder(both->first);
  const auto second = AsOrder(both->second);
  if (!first || !second) return std::nullopt;
  if (first->second == second->first && first->second->continuous) return Between{first->second, first->first, second->second};
  if (first->first == second->second && first->first->continuous) return Between{first->first, second->first, first->second};
  return std::nullopt;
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
